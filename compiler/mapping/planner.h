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
  int32_t core = 0;    // one assignment within the crossbars of every core; not yet a place on the chip
  int32_t bundle = 0;  // pieces of one bundle must share a core; the first memory_cores bundles use global memory
};

struct Plan {
  std::vector<Tiling> tilings;       // for each stage
  std::vector<Demand> expected;      // of each stage's largest piece, before corrections
  std::vector<PlannedPiece> pieces;  // stage by stage, in the order of piece_shape
  int32_t parts = 0;
  int64_t memory_cores = 0;  // these two as in PlanRules
  bool twins_share = false;
};

// What the code of an earlier plan showed the estimates of a stage to miss.
struct Correction {
  double time_factor = 1;
  int64_t waiting_bytes = 0;  // of all its pieces together
};

struct PlanRules {
  int64_t memory_cores = 1;  // the pieces of each stage that uses global memory are dealt out to these; 0 for any
  double memory_share = 1;   // of a core's local memory that the estimates may fill
  bool eager_parts = false;  // cut the network into parts for want of memory, not only of crossbars
  double part_share = 1;     // of the cores, that a part may fill before anything is replicated
  // The same pieces of twin stages lie on one core, and use the same crossbars. They do so anyway if nothing else fits.
  bool twins_share = false;
  // For one inference alone: no piece may take more than the interval over this, and long steps cost extra. Early and
  // late layers then share cores, since they never run at once. 0 plans for throughput.
  double haste = 0;
  std::vector<Correction> corrections;  // for each stage
};

// The tilings that plans choose from.
struct PlanSpace {
  PlanSpace(const Graph& graph, const std::vector<Stage>& stages, const CostModel& costs, const TilingRules& rules,
            const Progress& progress);

  const Graph& graph;
  const std::vector<Stage>& stages;
  const CostModel& costs;
  std::vector<std::vector<TilingOption>> options;  // for each stage
};

ResourceLimit memory_limit(const Graph& graph, const Stage& stage, int64_t size, int64_t needed);

// Throws ResourceLimit.
Plan make_plan(const PlanSpace& space, const PlanRules& rules);

}  // namespace pimcycle::backend
