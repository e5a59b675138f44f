// Chooses a tiling for every stage so that the pipeline balances: the shortest interval at which all pieces still fit
// the cores. A network that does not fit at any interval is cut into parts that take turns in the crossbars.
#pragma once

#include <vector>

#include "compiler/mapping/solvers.h"
#include "compiler/target/progress.h"

namespace pimcycle::backend {

struct PlannedPiece {
  int32_t stage = 0;
  int32_t part = 0;
  int32_t core = 0;  // one assignment within the crossbars of every core; not yet a place on the chip
};

struct Plan {
  std::vector<Tiling> tilings;       // for each stage
  std::vector<Demand> expected;      // of each stage's largest piece, before corrections
  std::vector<PlannedPiece> pieces;  // stage by stage, in the order of piece_shape
  int32_t parts = 1;
  bool one_memory_core = false;  // the pieces that use global memory share a core, so that nothing contends for it
};

// What the code of an earlier plan showed the estimates of a stage to miss.
struct Correction {
  double time_factor = 1;
  int64_t waiting_bytes = 0;  // of all its pieces together
};

struct PlanRules {
  bool one_memory_core = true;
  double memory_share = 1;              // of a core's local memory that the estimates may fill
  std::vector<Correction> corrections;  // for each stage
};

class Planner {
 public:
  Planner(const Graph& graph, const std::vector<Stage>& stages, const CostModel& costs, const TilingRules& rules,
          const Progress& progress);

  // Throws ResourceLimit.
  Plan plan(const PlanRules& rules) const;

 private:
  class Search;

  const Graph& graph_;
  const std::vector<Stage>& stages_;
  const CostModel& costs_;
  std::vector<std::vector<TilingOption>> options_;  // for each stage
  std::vector<std::vector<double>> send_cycles_;    // for each option: what a piece spends to send its results once
};

}  // namespace pimcycle::backend
