// From a plan to the work of one inference.
#pragma once

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

// Throws ResourceLimit when the program would pass the limit on instructions.
Work lower(const Graph& graph, const std::vector<Stage>& stages, const Plan& plan, const CostModel& costs,
           bool base_isa);

}  // namespace pimcycle::backend
