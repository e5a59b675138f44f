// The TLM-2.0 protocol between the interconnect and the cores and memory at its ends.
//
// An end posts a message on the forward path and is handed messages on the backward path. Each call completes at once
// and leaves the payload to its owner. Ends run ahead of the kernel, so a message carries its own time, in cycles: it
// is handed over as soon as its arrival is known, which is never after it.
#pragma once

#include <tlm>

#include "sim/model/snapshot.h"

namespace pimcycle::model {

struct Message {
  enum class Kind : uint8_t {
    request,  // the three of an exchange
    grant,
    data,
    token,
    read,  // to the global memory
    write,
    answer,       // from it
    acknowledge,  // as an answer, but it costs nothing
  };

  Kind kind = Kind::request;
  int32_t source = 0;  // a core's id, or kGlobalMemory
  int32_t target = 0;
  Cycles time = 0;       // at which it is posted; once it is handed over, at which it arrives
  int64_t bytes = 0;     // of the exchange or access that it belongs to
  uint64_t address = 0;  // in the global memory; of a token, the event register

  // These two only explain stalls.
  Cycles since = 0;   // when the source began its side of the exchange, or when the memory was reached
  Cycles served = 0;  // when the memory finished

  bool carries_data() const { return kind == Kind::data || kind == Kind::write || kind == Kind::answer; }

  void record(Snapshot& snapshot) const {
    for (int64_t field : {int64_t(kind), int64_t{source}, int64_t{target}, bytes, int64_t(address)})
      snapshot.add(field);
  }
};

struct LinkProtocol {
  using tlm_payload_type = Message;
  using tlm_phase_type = tlm::tlm_phase;
};

// A module at an end of the interconnect.
class Endpoint : public sc_core::sc_module, public tlm::tlm_bw_transport_if<LinkProtocol> {
 public:
  tlm::tlm_initiator_socket<32, LinkProtocol> link{"link"};

  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) final {}

 protected:
  explicit Endpoint(const sc_core::sc_module_name& name) : sc_module(name) { link.bind(*this); }

  void post(const Message& message) {
    outgoing_ = message;
    link->nb_transport_fw(outgoing_, phase_, delay_);
  }

 private:
  Message outgoing_;
  tlm::tlm_phase phase_ = tlm::BEGIN_REQ;
  sc_core::sc_time delay_;
};

}  // namespace pimcycle::model
