// Gives every job a nominal time, as if each piece spread its steps evenly over one interval and began as soon as that
// never leaves it without input. Then every core is equally busy at all times, whichever pieces share it.
//
// A pipelined program folds that line into one generation: a job at time 2.3 runs at 0.3 with a skew of 2.
#pragma once

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

struct PaceRules {
  double interval_cycles = 1;
  bool pipelined = true;
  bool spill = false;  // data that waits long does so in global memory; only when not pipelined
  double slack = 0;    // in intervals, between a result and its use; only when pipelined
};

// Fills in the cycles of jobs and feeds, and the time and crossbars of each piece's demand.
void measure(Work& work, const CostModel& costs);

// Times the jobs, turns the feeds into jobs, and completes each piece's demand. Job::start ends below 1 when pipelined.
void pace(Work& work, const CostModel& costs, const PaceRules& rules);

}  // namespace pimcycle::backend
