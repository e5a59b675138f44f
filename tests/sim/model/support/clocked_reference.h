// The rules of docs/timing.md, applied to every core in every cycle. It is slow and plain: nothing runs ahead, and
// nothing is collapsed. Messages must not be empty.
#pragma once

#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/program.h"

namespace pimcycle {

// The cycle in which each core finishes. Cores must be numbered from 0, and the program must not deadlock.
std::vector<Cycles> clocked_finish_times(const Program& program, const Arch& arch, int64_t generations);

}  // namespace pimcycle
