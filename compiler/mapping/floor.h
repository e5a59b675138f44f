// An interval that no mapping of a graph onto a chip can beat, so that the user sees how much is left to gain. It
// holds for every program that forms each product of each convolution on a crossbar.
#pragma once

#include <string>

#include "compiler/graph/graph.h"
#include "compiler/target/cost.h"

namespace pimcycle::backend {

struct Floor {
  double cycles = 0;
  std::string reason;
};

Floor interval_floor(const Graph& graph, const CostModel& costs);

}  // namespace pimcycle::backend
