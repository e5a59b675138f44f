// Times a program on the SystemC model of a chip. Calls may come from any thread; they run one at a time.
#pragma once

#include <optional>

#include "compiler/target/arch.h"
#include "compiler/target/program.h"
#include "compiler/target/progress.h"

namespace pimcycle {

struct SimulationOptions {
  std::optional<int64_t> generations;  // empty: run until the state repeats, and measure interval and latency
};

struct SteadyState {
  double interval_ns = 0;
  bool interval_exact = false;
  double latency_ns = 0;
  double energy_per_inference_pj = 0;
};

struct Simulation {
  int64_t generations = 0;
  double makespan_ns = 0;
  double energy_pj = 0;
  std::optional<SteadyState> steady;
};

// Throws ProgramFault, naming the cycle of waiting cores, for a deadlock.
Simulation simulate(const Program& program, const Arch& arch, const SimulationOptions& options = {},
                    const Progress& progress = ignore_progress);

}  // namespace pimcycle
