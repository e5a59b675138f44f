#include "sim/model/interconnect.h"

#include <string>

namespace pimcycle::model {

InterconnectModule::InterconnectModule(const sc_core::sc_module_name& name, const Kernel& kernel,
                                       const Network& network, int64_t cores, const std::vector<int32_t>& ends)
    : sc_module(name), kernel_(kernel), network_(network), ends_(cores + 1) {
  for (int32_t id : ends) {
    const std::string label = id == kGlobalMemory ? "memory" : "core_" + std::to_string(id);
    end(id).socket = std::make_unique<tlm::tlm_target_socket<32, LinkProtocol>>(label.c_str());
    end(id).socket->bind(*this);
  }
  if (network.routed()) links_.emplace(network);
  SC_HAS_PROCESS(InterconnectModule);
  SC_METHOD(wake);
  sensitive << work_;
}

// SystemC looks for a dying port from the newest backwards.
InterconnectModule::~InterconnectModule() {
  while (!ends_.empty()) ends_.pop_back();
}

void InterconnectModule::end_of_elaboration() {
  for (End& each : ends_) each.receiver = each.socket ? each.socket->operator->() : nullptr;
}

tlm::tlm_sync_enum InterconnectModule::nb_transport_fw(Message& message, tlm::tlm_phase& /*phase*/,
                                                       sc_core::sc_time& /*delay*/) {
  accept(message);
  return tlm::TLM_COMPLETED;
}

void InterconnectModule::b_transport(Message& message, sc_core::sc_time& /*delay*/) { accept(message); }

void InterconnectModule::accept(const Message& message) {
  // Handing a message over here would re-enter the core that is posting this one.
  if (!delivering_) work_.notify();
  if (message.kind == Message::Kind::acknowledge) {
    arrivals_.push_back(message);
    return;
  }
  const int64_t bytes = message.carries_data() ? message.bytes : kFlitOnly;
  Cycles& queue_free = end(message.source).queue_free;
  const Cycles leaves = message.source == kGlobalMemory ? message.time : std::max(message.time, queue_free);
  if (links_) {
    Message launched = message;
    launched.time = leaves;
    links_->launch(launched, network_.flits(bytes), arrivals_);
    queue_free = leaves + network_.injection(network_.flits(bytes));
  } else {
    queue_free = arrivals_.emplace_back(message).time =
        leaves + network_.message(message.source, message.target, bytes);
  }
}

// The newest arrival goes first, which keeps to the cores that are in the cache. The order changes no time.
void InterconnectModule::deliver() {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  delivering_ = true;
  do {
    while (!arrivals_.empty()) {
      Message message = arrivals_.back();
      arrivals_.pop_back();
      if (auto* receiver = end(message.target).receiver) receiver->nb_transport_bw(message, phase, delay);
    }
    // Links are handed out ahead of the kernel, up to the next cycle in which anything else could launch a message.
    if (!idle()) links_->advance(kernel_.next_activity(), arrivals_);
  } while (!arrivals_.empty());
  delivering_ = false;
  if (!idle()) work_.notify(kernel_.until(links_->next_time()));
}

void InterconnectModule::record(Snapshot& snapshot) const {
  for (size_t core = 0; core + 1 < ends_.size(); ++core) {
    if (ends_[core].receiver) snapshot.add_free(ends_[core].queue_free);
  }
  if (links_) links_->record(snapshot);
}

}  // namespace pimcycle::model
