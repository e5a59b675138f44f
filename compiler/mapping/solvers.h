// The two ways to find the tilings of a stage that fit one core.
#pragma once

#include <stdexcept>
#include <vector>

#include "compiler/mapping/estimate.h"

namespace pimcycle::backend {

// The network needs more of the chip than there is, in this plan. Another plan may still fit.
struct ResourceLimit : std::runtime_error {
  explicit ResourceLimit(const std::string& message, double excess = 1e9) : runtime_error(message), excess(excess) {}

  double excess;  // what is needed over what there is, if known: the user hears of the nearest miss
};

enum class TilingSolver {
  quick,   // one crossbar layout, from the capacity inequalities; it does not depend on the height or width
  search,  // every layout, ranked by the cost model
};

struct TilingRules {
  TilingSolver solver = TilingSolver::search;
  int64_t steps = 16;        // in which a piece should do its work, if memory allows
  int64_t memory_bytes = 0;  // that a piece may take
};

// The tilings that no other with as many pieces beats in time, crossbars and memory at once. If none fits the memory
// of the rules, those that come nearest. Throws ResourceLimit if not even the smallest piece fits a core's crossbars.
std::vector<TilingOption> solve_tilings(const Graph& graph, const Stage& stage, const CostModel& costs,
                                        const TilingRules& rules);

}  // namespace pimcycle::backend
