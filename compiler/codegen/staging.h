// Many short messages cost more than a long one and copies within a core. Channel slices make such messages.
//
//   packing:     send a; send b; send c   becomes   lmv a, b, c to a staging buffer; send it
//   unpacking:   the same                 becomes   send all from a to c; lmv a, b, c from a staging buffer
#pragma once

#include <span>

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

// Of a run of messages between two cores at a usual distance.
ExchangeCost cost_of_messages(std::span<const Action> moves, const CostModel& costs);

// Adds a job of moves between two pieces in its cheapest form, and amends their demands, which count it as messages.
void add_staged(Work& work, Job job, const CostModel& costs);

}  // namespace pimcycle::backend
