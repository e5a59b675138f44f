// How to put a TLM-2.0 target of your own in the global memory's place. tests/example shows one.
#pragma once

#include <tlm>

namespace pimcycle {

// Owns the modules of one run's memory. They are made inside that run's SystemC context, so SimulationOptions::
// global_memory must construct them anew at each call.
//
// The target gets base-protocol b_transport calls, one at a time, in the order in which requests reach the memory. It
// may wait, but requests overlap only if it adds to the delay instead. Timing never depends on data: what is written is
// zeros, and what is read is dropped. Any response but TLM_OK_RESPONSE is a ProgramFault.
class UserMemory {
 public:
  virtual ~UserMemory() = default;

  virtual void bind(tlm::tlm_initiator_socket<32>& initiator) = 0;
};

}  // namespace pimcycle
