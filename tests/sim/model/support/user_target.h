// A TLM-2.0 target that hands each transaction to a function, in the place of a UserMemory or a UserNetwork.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <functional>

#include "sim/model/user_models.h"

namespace pimcycle {

using Transport = std::function<void(tlm::tlm_generic_payload&, sc_core::sc_time&)>;

template <class Model>
class UserTarget : public sc_core::sc_module, public Model {
 public:
  UserTarget(const sc_core::sc_module_name& name, Transport transport)
      : sc_module(name), transport_(std::move(transport)) {
    socket_.register_b_transport(this, &UserTarget::serve);
  }
  void bind(tlm::tlm_initiator_socket<32>& initiator) override { initiator.bind(socket_); }

 private:
  void serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    transport_(payload, delay);
  }

  Transport transport_;
  tlm_utils::simple_target_socket<UserTarget> socket_{"socket"};
};

}  // namespace pimcycle
