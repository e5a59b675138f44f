// A program made ready to time: costed once, however many runs and generations follow.
#pragma once

#include <optional>
#include <vector>

#include "compiler/target/actions.h"
#include "sim/model/errand.h"
#include "sim/model/simulate.h"

namespace pimcycle::model {

// Work that nothing outside the core can disturb, and then the transfer that ends it.
struct Leg {
  Cycles private_work = 0;
  Op transfer;
};

struct GenerationScript {
  CostedCode code;              // without its ops, if the core is serial
  std::vector<Errand> errands;  // of each action
  std::vector<Leg> legs;        // these two are for serial cores
  Cycles last_private_work = 0;
};

struct CoreScript {
  const CoreProgram* program = nullptr;
  bool serial = false;  // it runs one instruction at a time, and nobody looks at single ones
  bool traced = false;
  size_t mailboxes = 0;
  GenerationScript first;
  std::optional<GenerationScript> later;  // if the widths that the first leaves behind change a cost

  const GenerationScript& of(int64_t generation) const { return generation > 0 && later ? *later : first; }
};

// As Program::cores. They point into the program, the planner and themselves, and must not be copied.
std::vector<CoreScript> write_scripts(const Program& program, const CostModel& cost, const SimulationOptions& options,
                                      ErrandPlanner& planner);

}  // namespace pimcycle::model
