// The order of a program's work, apart from its data: registers, events and exchanges.
#pragma once

#include <functional>

#include "compiler/target/program.h"

namespace pimcycle::values {

// One instruction that touches data, with its addresses worked out.
struct Task {
  const Instruction& instruction;
  const Purpose& purpose;
  int32_t core = 0;    // in Program::cores
  Widths widths;       // of its operands and of its result
  int64_t batch = 0;   // the generation whose inputs it works on
  int64_t result = 0;  // local addresses
  int64_t first = 0;
  int64_t second = 0;  // the register itself, where that is a stride or a bound
  int64_t global = 0;
  int32_t sender = 0;  // for recv: the core that `first` is an address of
};

// Runs each core until that many generations' inputs have passed through the pipeline, in an order that the program's
// waits and exchanges allow. While the pipeline fills and drains, an instruction that works on none of them is no task.
// A send and its recv are one task. `perform` returns the number that an sld loads. Throws ProgramFault on a deadlock,
// and puts the core and instruction before any ProgramFault of `perform`.
void run_cores(const Program& program, int64_t batches, const std::function<int32_t(const Task&)>& perform);

}  // namespace pimcycle::values
