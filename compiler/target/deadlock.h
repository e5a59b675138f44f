// Puts a deadlock into words. The prover and the simulator each find where the cores stop, and both say it through
// this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/target/program.h"

namespace pimcycle {

// Where a core has stopped.
struct Standstill {
  std::optional<uint32_t> blocked_at;  // a send, recv or wait; empty for a core that has run its course
  bool could_go_on = false;            // it was stopped from outside
};

// Names the cycle of cores that wait for one another, or the chain that ends at a core which will never answer. Empty
// if every blocked core waits, in the end, for one that could go on. `cores` is as Program::cores.
std::string describe_deadlock(const Program& program, const std::vector<Standstill>& cores);

// For each core id up to `cores`, its place in Program::cores, or -1.
std::vector<int32_t> core_indices(const Program& program, int64_t cores);

}  // namespace pimcycle
