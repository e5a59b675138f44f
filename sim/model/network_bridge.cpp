#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "sim/model/network_bridge.h"

#include <fmt/core.h>

#include <vector>

#include "compiler/target/errors.h"
#include "sim/model/user_models.h"

namespace pimcycle::model {

NetworkBridge::NetworkBridge(const sc_core::sc_module_name& name, const Kernel& kernel,
                             std::function<void(Message&)> arrived)
    : sc_module(name), kernel_(kernel), arrived_(std::move(arrived)) {
  SC_HAS_PROCESS(NetworkBridge);
  SC_METHOD(release_due);
  sensitive << due_;
  dont_initialize();
  SC_METHOD(end_carriers);
  sensitive << dismissed_;
  dont_initialize();
}

void NetworkBridge::end_carriers() {
  for (sc_core::sc_process_handle& carrier : std::exchange(carriers_, {})) carrier.kill();
}

void NetworkBridge::launch(Message& message) {
  waiting_.emplace(std::pair(message.time, message.source), &message);
  kernel_.notify_at(due_, message.time);
}

// A call may wait, so each needs a thread. They are kept for the next, since SystemC is slow to make them.
void NetworkBridge::release_due() {
  kernel_.guard([&] {
    for (; !waiting_.empty() && waiting_.begin()->first.first <= kernel_.now(); waiting_.erase(waiting_.begin())) {
      released_.push(waiting_.begin()->second);
      ++under_way_;
    }
    while (std::ssize(carriers_) < under_way_) carriers_.push_back(sc_core::sc_spawn([this] { carry_for_ever(); }));
    calls_.notify();
    if (!waiting_.empty()) kernel_.notify_at(due_, waiting_.begin()->first.first);
  });
}

void NetworkBridge::carry_for_ever() {
  for (;; sc_core::wait(calls_)) {
    kernel_.guard([&] {
      while (!released_.empty()) {
        Message& message = *released_.front();
        released_.pop();
        carry(message);
        --under_way_;
      }
    });
  }
}

void NetworkBridge::carry(Message& message) {
  using enum Message::Kind;
  const bool is_data = message.kind == data || message.kind == write || message.kind == answer;
  // The base protocol has no empty transaction.
  std::vector<unsigned char> zeros(is_data ? std::max<int64_t>(message.errand->action->bytes, 1) : 1);
  tlm::tlm_generic_payload payload;
  auto* const journey = new Journey;  // the payload frees it
  payload.set_extension(journey);
  journey->source = message.source;
  journey->target = message.target;
  const sc_core::sc_time delay = network.transport(payload, tlm::TLM_WRITE_COMMAND, 0, zeros.data(), zeros.size());
  if (payload.is_response_error()) {
    throw ProgramFault(fmt::format("the network answered {} to {} bytes from {} to {}", payload.get_response_string(),
                                   zeros.size(), message.source, message.target));
  }
  message.time = std::max(message.time + 1, kernel_.cycles(sc_core::sc_time_stamp() + delay));
  arrived_(message);
}

}  // namespace pimcycle::model
