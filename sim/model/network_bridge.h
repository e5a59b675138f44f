// Passes messages through a user's network. Cores post them ahead of time, so each is held until its true kernel time.
#pragma once

#include <functional>
#include <map>
#include <queue>

#include "sim/model/initiator.h"
#include "sim/model/kernel.h"
#include "sim/model/protocol.h"

namespace pimcycle::model {

class NetworkBridge final : public sc_core::sc_module {
 public:
  Initiator network{"network"};

  // `arrived` is called with each message once its time of arrival is known.
  NetworkBridge(const sc_core::sc_module_name& name, const Kernel& kernel, std::function<void(Message&)> arrived);

  void launch(Message& message);
  bool idle() const { return waiting_.empty() && under_way_ == 0; }

 private:
  void release_due();
  [[noreturn]] void carry_for_ever();
  void carry(Message& message);

  const Kernel& kernel_;
  std::function<void(Message&)> arrived_;
  std::multimap<std::pair<Cycles, int32_t>, Message*> waiting_;  // by time and source, then as they came
  std::queue<Message*> released_;
  int64_t under_way_ = 0;  // released, or in a call
  int64_t carriers_ = 0;   // threads
  sc_core::sc_event due_;
  sc_core::sc_event calls_;
};

}  // namespace pimcycle::model
