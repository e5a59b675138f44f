// Turns feeds into jobs, at nominal times that keep every buffer's life below one interval.
//
// Addresses do not change between generations, so data that must wait longer in a pipelined program is handed on from
// buffer to buffer.
#pragma once

#include <algorithm>

#include "compiler/codegen/pace.h"

namespace pimcycle::backend {

// Keeps jobs that must be ordered apart.
inline constexpr double kInstant = 1e-8;

// From the first job that touches a buffer to the last.
struct Use {
  double first = 1e300;
  double last = -1e300;

  bool empty() const { return last < first; }
  double length() const { return last - first; }
};

// Widens the uses of the job's buffers to take it in.
void note_uses(const Job& job, std::vector<Use>& uses);

// `uses` covers the steps, which must have their times.
void route_feeds(Work& work, const std::vector<Use>& uses, const CostModel& costs, const PaceRules& rules);

}  // namespace pimcycle::backend
