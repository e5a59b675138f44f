// How to put TLM-2.0 targets of your own in the place of the global memory or of the network. tests/sim/example shows
// one.
//
// Timing never depends on data: what is written is zeros, and what is read is dropped. Any response but TLM_OK_RESPONSE
// is a ProgramFault.
#pragma once

#include <cstdint>
#include <tlm>

namespace pimcycle {

// Owns the modules of one run. They are made inside that run's SystemC context, so the functions in SimulationOptions
// must construct them anew at each call.
class UserModel {
 public:
  virtual ~UserModel() = default;

  virtual void bind(tlm::tlm_initiator_socket<32>& initiator) = 0;
};

// Its target gets base-protocol b_transport calls, one at a time, in the order in which requests reach the memory. It
// may wait, but requests overlap only if it adds to the delay instead.
class UserMemory : public UserModel {};

// Its target gets a base-protocol b_transport write for each message, at the time that it is posted, with a Journey.
// The message arrives when the call and its delay are over, and no sooner than a cycle later. Calls that wait overlap.
// Requests, grants and tokens are one byte long.
class UserNetwork : public UserModel {};

// A core's id at each end, or kGlobalMemory.
struct Journey : tlm::tlm_extension<Journey> {
  int32_t source = 0;
  int32_t target = 0;

  tlm::tlm_extension_base* clone() const override { return new Journey(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override { *this = static_cast<const Journey&>(other); }
};

}  // namespace pimcycle
