// Times a program on the SystemC model of a chip. Calls may come from any thread; they run one at a time.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/program.h"
#include "compiler/target/progress.h"
#include "sim/model/results.h"

namespace pimcycle {

class UserMemory;  // these two are in sim/model/user_models.h
class UserNetwork;

// Instructions are traced when they overlap the window and run on one of the cores.
struct TraceOptions {
  double from_ns = 0;
  double to_ns = std::numeric_limits<double>::infinity();
  std::vector<int32_t> cores;  // empty: all
  int64_t max_events = 1'000'000;
};

struct SimulationOptions {
  std::optional<int64_t> generations;   // empty: run until the state repeats, and measure interval and latency
  std::optional<double> time_limit_ns;  // instead of either: loop for this long, as pimsim-nn's sim_mode 0
  int64_t budget_steps = 8'000'000;     // spent looking for a repeat before the interval is estimated
  std::optional<TraceOptions> trace;

  // Called as each run is elaborated. Empty: the built-in one.
  std::function<std::unique_ptr<UserMemory>()> global_memory;
  std::function<std::unique_ptr<UserNetwork>()> network;

  bool has_user_model() const { return global_memory || network; }
};

// The program must be valid for the chip. Throws ProgramFault, naming the cycle of waiting cores, for a deadlock.
Simulation simulate(const Program& program, const Arch& arch, const SimulationOptions& options = {},
                    const Progress& progress = ignore_progress);

// The figures that a proof is held against.
Measurement measurement(const Simulation& simulation);

// A trace in the JSON form that Perfetto and chrome://tracing open.
std::string perfetto_json(const Trace& trace, const Program& program);

}  // namespace pimcycle
