// The global memory's end of the interconnect. It puts requests into the order of their arrival, the lower core first
// on a tie, and turns each into a base-protocol transaction at its true kernel time.
#pragma once

#include <vector>

#include "compiler/target/arch.h"
#include "sim/model/initiator.h"
#include "sim/model/kernel.h"
#include "sim/model/protocol.h"

namespace pimcycle::model {

class MemoryBridge final : public Endpoint {
 public:
  Initiator memory{"memory"};

  // A user's target may wait and may touch the data, so it is called from a thread and given a buffer.
  MemoryBridge(const sc_core::sc_module_name& name, const Kernel& kernel, MessagePool& pool, const Arch& arch,
               bool users_target);

  tlm::tlm_sync_enum nb_transport_bw(Message& message, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;

  void record(Snapshot& snapshot) const;

 private:
  struct Request {
    Cycles time = 0;
    int32_t source = 0;
    uint64_t address = 0;
    const Errand* errand = nullptr;

    bool operator>(const Request& other) const { return time + (source > other.source) > other.time; }
  };

  void serve_due();
  [[noreturn]] void serve_for_ever();
  void serve(const Request& request);

  const Kernel& kernel_;
  bool charge_reply_;
  bool users_target_;
  std::vector<Request> requests_;  // a heap
  sc_core::sc_event due_;
  tlm::tlm_generic_payload payload_;
  std::vector<unsigned char> buffer_;
};

}  // namespace pimcycle::model
