// Pairs each send with its recv, and finds an order of all the transfers of one generation that every core can follow.
// If there is one, generation after generation can follow it, and the program never deadlocks.
#pragma once

#include <map>
#include <vector>

#include "compiler/proof/routine.h"

namespace pimcycle::proof {

// The next stop of one core; for a send, together with the next of its receiver. Cores are places in Program::cores.
struct Turn {
  uint32_t core = 0;
  uint32_t receiver = 0;
};

// What one generation does to an event register.
struct TokenFlow {
  int64_t signals = 0;
  int64_t takes = 0;
  int32_t signaller = -1;  // the last of them
  bool shared = false;     // by several signallers

  bool balanced() const { return signals == takes; }
  // Whether each wait takes the same tokens, whatever the timing.
  bool fixed() const { return balanced() && !shared; }
};

// A core's id, and one of its event registers.
using RegisterId = std::pair<int32_t, int32_t>;

// Of a sync or a wait.
inline RegisterId register_of(const Routine& routine, const Action& action) {
  return {action.form == Form::sync ? action.instruction.a : routine.id(), action.instruction.b};
}

struct Rehearsal {
  std::vector<Turn> turns;
  std::map<RegisterId, TokenFlow> registers;
};

// Throws ProgramFault for a deadlock, and InputError for an exchange whose sides differ in size.
Rehearsal rehearse(const Program& program, std::span<const Routine> routines, int64_t chip_cores);

}  // namespace pimcycle::proof
