#include "sim/model/memory_bridge.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/errors.h"

namespace pimcycle::model {

MemoryBridge::MemoryBridge(const sc_core::sc_module_name& name, const Kernel& kernel, MessagePool& pool,
                           const Arch& arch, bool users_target)
    : Endpoint(name, kGlobalMemory, pool),
      kernel_(kernel),
      charge_reply_(arch.interconnect.charge_load_reply),
      users_target_(users_target) {
  SC_HAS_PROCESS(MemoryBridge);
  if (users_target) {
    SC_THREAD(serve_for_ever);
  } else {
    SC_METHOD(serve_due);
  }
  sensitive << due_;
  dont_initialize();
}

tlm::tlm_sync_enum MemoryBridge::nb_transport_bw(Message& message, tlm::tlm_phase& /*phase*/,
                                                 sc_core::sc_time& /*delay*/) {
  requests_.push_back({message.time, message.source, message.address, message.errand});
  std::push_heap(requests_.begin(), requests_.end(), std::greater());
  if (requests_.front().source == message.source) kernel_.notify_at(due_, message.time);
  return tlm::TLM_COMPLETED;
}

void MemoryBridge::serve_for_ever() {
  for (;; wait()) serve_due();
}

void MemoryBridge::serve_due() {
  kernel_.guard([&] {
    while (!requests_.empty() && requests_.front().time <= kernel_.now()) {
      std::pop_heap(requests_.begin(), requests_.end(), std::greater());
      const Request request = requests_.back();
      requests_.pop_back();
      serve(request);
    }
    if (!requests_.empty()) kernel_.notify_at(due_, requests_.front().time);
  });
}

void MemoryBridge::serve(const Request& request) {
  const bool writes = request.errand->form == Form::st;
  const int64_t bytes = request.errand->action->bytes;
  if (users_target_) buffer_.assign(bytes, 0);
  sc_core::sc_time delay;
  if (bytes || !users_target_) {  // the base protocol has no empty access
    const tlm::tlm_command command = writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND;
    delay = memory.transport(payload_, command, request.address, buffer_.data(), bytes);
    if (payload_.is_response_error()) {
      throw ProgramFault(fmt::format("core {}: the global memory answered {} to {} bytes at address {}", request.source,
                                     payload_.get_response_string(), bytes, request.address));
    }
  }
  const Cycles served = kernel_.cycles(sc_core::sc_time_stamp() + delay);
  const Message::Kind kind = writes || !charge_reply_ ? Message::Kind::acknowledge : Message::Kind::answer;
  Message& answer = compose(kind, request.source, served, *request.errand, request.errand->data);
  answer.since = request.time;
  answer.served = served;
  post(answer);
}

void MemoryBridge::record(Snapshot& snapshot) const {
  std::vector<Request> requests = requests_;
  std::sort(requests.begin(), requests.end(), std::greater());
  snapshot.add(std::ssize(requests));
  for (const Request& request : requests) {
    snapshot.add_time(request.time);
    snapshot.add(request.source);
    snapshot.add(static_cast<int64_t>(request.address));
  }
}

}  // namespace pimcycle::model
