// Passes messages through a user's network. Cores post them ahead of time, so each is held until its true kernel time.
#pragma once

#include <functional>
#include <map>
#include <queue>
#include <vector>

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

  // Ends its threads, which SystemC would never free. The kernel must then run once more.
  void dismiss() { dismissed_.notify(sc_core::SC_ZERO_TIME); }

 private:
  void end_carriers();
  void release_due();
  [[noreturn]] void carry_for_ever();
  void carry(Message& message);

  const Kernel& kernel_;
  std::function<void(Message&)> arrived_;
  std::multimap<std::pair<Cycles, int32_t>, Message*> waiting_;  // by time and source, then as they came
  std::queue<Message*> released_;
  int64_t under_way_ = 0;  // released, or in a call
  std::vector<sc_core::sc_process_handle> carriers_;
  sc_core::sc_event due_;
  sc_core::sc_event calls_;
  sc_core::sc_event dismissed_;
};

}  // namespace pimcycle::model
