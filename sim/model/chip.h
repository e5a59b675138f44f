// One run of a program: wires the modules of a chip together in a kernel of its own, and runs it to the end.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/target/progress.h"
#include "sim/model/ledger.h"
#include "sim/model/limits.h"
#include "sim/model/port.h"
#include "sim/model/script.h"

namespace pimcycle::model {

// What the runs of one simulation share.
struct Job {
  const Program& program;
  const CostModel& cost;
  const SimulationOptions& options;
  const std::vector<CoreScript>& scripts;
  const Progress& progress;

  size_t layers() const { return program.manifest ? program.manifest->layers.size() : 0; }
};

struct RunPlan {
  Limits limits;
  bool seek_repeat = false;  // stop as soon as the state repeats
  std::string_view activity = "simulating";
};

// The state at the start of generation `first` came back `generations` later on every core, after `cycles`.
struct Repeat {
  int64_t first = 0;
  int64_t generations = 0;
  Cycles cycles = 0;
};

struct Run {
  Ledger ledger;
  int64_t generations = 0;
  Cycles makespan = 0;
  std::optional<Repeat> repeat;
  Cycles local_port_waits = 0;
  std::vector<Port> banks;
  std::vector<Port> links;
};

// Throws ProgramFault for a deadlock.
Run run_chip(const Job& job, const RunPlan& plan);

}  // namespace pimcycle::model
