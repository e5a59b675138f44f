// A socket for blocking base-protocol transactions whose data means nothing.
#pragma once

#include <tlm>

namespace pimcycle::model {

class Initiator final : tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_initiator_socket<32> socket;

  explicit Initiator(const char* name) : socket(name) { socket.bind(*this); }

  // Returns the delay that the target added.
  sc_core::sc_time transport(tlm::tlm_generic_payload& payload, tlm::tlm_command command, uint64_t address,
                             unsigned char* data, unsigned bytes) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(data);
    payload.set_data_length(bytes);
    payload.set_streaming_width(bytes);
    payload.set_dmi_allowed(false);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    return delay;
  }

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}
};

}  // namespace pimcycle::model
