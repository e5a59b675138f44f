// Carries messages between the cores and the global memory, and keeps each core's queue of outgoing ones.
#pragma once

#include <memory>
#include <vector>

#include "sim/model/kernel.h"
#include "sim/model/links.h"
#include "sim/model/network_bridge.h"
#include "sim/model/protocol.h"

namespace pimcycle::model {

class InterconnectModule final : public tlm::tlm_fw_transport_if<LinkProtocol>, public sc_core::sc_module {
 public:
  // A user's network, if there is one, takes the place of the queues and links.
  InterconnectModule(const sc_core::sc_module_name& name, const Kernel& kernel, const Network& network, int64_t cores,
                     const std::vector<int32_t>& ends, bool users_network);
  ~InterconnectModule() override;

  // `id` is one of the ends that it was built with. A message to any other is lost.
  void attach(int32_t id, Endpoint& endpoint) { endpoint.link.bind(*end(id).socket); }

  tlm::tlm_sync_enum nb_transport_fw(Message& message, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;
  void b_transport(Message& message, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Message& /*message*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Message& /*message*/) override { return 0; }

  MessagePool& pool() { return pool_; }
  const Links* links() const { return links_.get(); }
  NetworkBridge* bridge() const { return bridge_.get(); }
  bool idle() const { return arrivals_.empty() && (!links_ || links_->idle()); }
  void record(Snapshot& snapshot) const;

 private:
  struct End {
    std::unique_ptr<tlm::tlm_target_socket<32, LinkProtocol>> socket;
    tlm::tlm_bw_transport_if<LinkProtocol>* receiver = nullptr;
    Cycles queue_free = 0;
  };

  End& end(int32_t id) { return ends_[id - kGlobalMemory]; }
  void end_of_elaboration() override;
  void accept(Message& message);
  void wake() {
    kernel_.guard([&] { deliver(); });
  }
  void deliver();

  const Kernel& kernel_;
  Cycles launch_;
  MessagePool pool_;
  std::vector<End> ends_;
  std::unique_ptr<Links> links_;  // null under the table topology
  std::unique_ptr<NetworkBridge> bridge_;
  MessageStack arrivals_;  // known, and not handed over yet
  bool delivering_ = false;
  sc_core::sc_event work_;
};

}  // namespace pimcycle::model
