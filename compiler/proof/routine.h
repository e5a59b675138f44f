// One core's list as the prover sees it: the transfers at which anything outside the core can disturb it, and how the
// private work between them hangs together.
#pragma once

#include <span>
#include <vector>

#include "compiler/target/actions.h"

namespace pimcycle::proof {

inline constexpr int32_t kUnknownBank = -1;

// Why an op waits for an older one, which may lie in an earlier generation.
struct Dependence {
  enum class Kind : uint8_t {
    entry,            // neither it nor its scalars issue until that op has ended and left the reorder buffer
    hazard,           // it issues after that op's end
    possible_hazard,  // the same, for all that is known of their addresses
    unit,             // it issues once that op has freed the unit
    slot,             // it issues once that mvmul has started
    group,            // it starts once that mvmul has freed the array group
  };

  uint32_t back = 0;  // in ops
  Kind kind = Kind::entry;
};

// How the ops of a core with a reorder buffer overlap. Dependences that others imply are left out.
struct Overlap {
  std::vector<uint32_t> first;  // of each op's dependences
  std::vector<Dependence> dependences;
  std::vector<uint32_t> reach;  // op i + reach[i] is the first that surely issues after the last step of op i

  std::span<const Dependence> of(size_t op) const {
    return {dependences.data() + first[op], dependences.data() + first[op + 1]};
  }
};

// An external transfer. It *resumes* when the outside has done its part, and only its use of the local port is left.
struct Stop {
  uint32_t op = 0;
  int32_t bank = 0;
  Cycles lead =
      0;  // from when the last stop resumed, or the generation began, to this one's start, if nothing overlaps
};

struct Routine {
  const CoreProgram* program = nullptr;
  CostedCode code;  // of the generations after the first
  Overlap overlap;  // empty with a reorder buffer of one
  std::vector<Stop> stops;
  Cycles tail = 0;                     // as Stop::lead, to the end of the generation
  Cycles port_load = 0;                // in one generation
  Cycles first_generation_saving = 0;  // because it starts with widths of zero

  int32_t id() const { return program->id; }
  const Action& action(size_t op) const { return code.actions[code.ops[op].action]; }
};

inline Cycles port_time(const Action& action) { return action.step.read + action.step.write; }

// What an external transfer does on the port after it resumes.
inline Cycles resumed_port_time(const Action& action) {
  return action.form == Form::send ? action.step.read : action.step.write;
}

Routine analyse_core(const Program& program, const CoreProgram& core, const CostModel& cost);

}  // namespace pimcycle::proof
