// Bounds on the interval and latency of a program, found without simulating it.
#pragma once

#include <optional>

#include "compiler/target/arch.h"
#include "compiler/target/program.h"
#include "compiler/target/progress.h"

namespace pimcycle {

// An empty bound is one that could not be proved.
struct Bounds {
  std::optional<double> lower_ns;
  std::optional<double> upper_ns;
};

struct Proof {
  Bounds interval;
  Bounds latency;
};

// Throws ProgramFault for a program that must deadlock.
Proof prove(const Program& program, const Arch& arch, const Progress& progress = ignore_progress);

}  // namespace pimcycle
