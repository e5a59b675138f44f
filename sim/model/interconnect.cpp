#include "sim/model/interconnect.h"

#include <string>

namespace pimcycle::model {

InterconnectModule::InterconnectModule(const sc_core::sc_module_name& name, const Kernel& kernel,
                                       const Network& network, int64_t cores, const std::vector<int32_t>& ends,
                                       bool users_network)
    : sc_module(name), kernel_(kernel), launch_(network.routed() ? network.launch() : 0), ends_(cores - kGlobalMemory) {
  for (int32_t id : ends) {
    const std::string label = id == kGlobalMemory ? "memory" : "core_" + std::to_string(id);
    end(id).socket = std::make_unique<tlm::tlm_target_socket<32, LinkProtocol>>(label.c_str());
    end(id).socket->bind(*this);
  }
  if (users_network) {
    bridge_ = std::make_unique<NetworkBridge>("network_bridge", kernel, [this](Message& message) {
      arrivals_.push(message);
      work_.notify();
    });
  } else if (network.routed()) {
    links_ = std::make_unique<Links>(network.links());
  }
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

inline void InterconnectModule::accept(Message& message) {
  // Handing a message over here would re-enter the core that is posting this one.
  if (!delivering_) work_.notify();
  if (message.kind == Message::Kind::acknowledge) return arrivals_.push(message);
  if (bridge_) [[unlikely]]
    return bridge_->launch(message);
  const Passage& passage = *message.passage;
  Cycles leaves = message.time;
  if (message.source != kGlobalMemory) {
    Cycles& queue_free = end(message.source).queue_free;
    leaves = std::max(leaves, queue_free);
    queue_free = leaves + passage.hold;
  }
  message.time = leaves + launch_;
  if (passage.route) return links_->launch(message);
  message.time += passage.hold;
  arrivals_.push(message);
}

// The newest arrival goes first, which keeps to the cores that are in the cache. The order changes no time.
void InterconnectModule::deliver() {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  delivering_ = true;
  // Links are handed out ahead of the kernel, up to the next cycle in which anything else could launch a message.
  if (links_) kernel_.look_up_next_activity();
  while (!idle()) {
    if (arrivals_.empty()) links_->advance(kernel_.next_activity(), arrivals_);
    if (arrivals_.empty()) {
      kernel_.notify_at(work_, links_->next_time());
      break;
    }
    Message& message = arrivals_.pop();
    if (auto* receiver = end(message.target).receiver) receiver->nb_transport_bw(message, phase, delay);
    pool_.give_back(message);
  }
  delivering_ = false;
}

void InterconnectModule::record(Snapshot& snapshot) const {
  for (const End& each : ends_) {
    if (each.receiver) snapshot.add_free(each.queue_free);
  }
  if (links_) links_->record(snapshot);
}

}  // namespace pimcycle::model
