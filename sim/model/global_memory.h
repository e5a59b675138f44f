// The built-in global memory: a TLM-2.0 base-protocol target whose banks each serve one request at a time.
#pragma once

#include <tlm>
#include <vector>

#include "compiler/target/hazards.h"
#include "sim/model/kernel.h"
#include "sim/model/port.h"
#include "sim/model/snapshot.h"

namespace pimcycle::model {

class GlobalMemory : public tlm::tlm_fw_transport_if<>, public sc_core::sc_module {
 public:
  tlm::tlm_target_socket<32> socket{"socket"};

  GlobalMemory(const sc_core::sc_module_name& name, const Kernel& kernel, const CostModel& cost)
      : sc_module(name), kernel_(kernel), cost_(cost), banks_(cost.arch().global_memory.banks) {
    socket.bind(*this);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    const std::pair access(payload.is_write(), payload.get_data_length());
    if (access != last_access_) {
      last_access_ = access;
      duration_ = access.first ? cost_.global_write(access.second) : cost_.global_read(access.second);
    }
    Port& bank = banks_[bank_of(cost_.arch().global_memory, payload.get_address())];
    const Cycles arrival = kernel_.cycles(sc_core::sc_time_stamp() + delay);
    delay = kernel_.until(bank.reserve(arrival, duration_) + duration_);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }

  const std::vector<Port>& banks() const { return banks_; }
  void record(Snapshot& snapshot) const {
    for (const Port& bank : banks_) snapshot.add_free(bank.free);
  }

 private:
  const Kernel& kernel_;
  const CostModel& cost_;
  std::vector<Port> banks_;
  std::pair<bool, unsigned> last_access_;  // most are like the one before
  Cycles duration_ = 0;
};

}  // namespace pimcycle::model
