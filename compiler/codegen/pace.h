// Gives every job a nominal time, as if each piece spread its steps evenly over one interval and began as soon as that
// never leaves it without input. Then every core is equally busy at all times, whichever pieces share it.
//
// A pipelined program folds that line into one generation: a job at time 2.3 runs at 0.3 with a skew of 2.
#pragma once

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

// Where data stays while it waits long for its reader.
enum class Waiting {
  at_ends,           // in the core that made it or the one that needs it
  on_other_cores,    // wherever there is room, at the price of one more message
  in_global_memory,  // only when not pipelined
};

struct PaceRules {
  bool pipelined = true;
  Waiting waiting = Waiting::at_ends;

  // More of these two keeps busy cores from holding each other up, but makes data wait longer.
  double stretch = 10;  // the most nominal time that a step gets, over its own
  double slack = 0.02;  // in intervals, between a result and its use
};

// Fills in the cycles of jobs and feeds, and the time and crossbars of each piece's demand. With a reorder buffer, each
// end of a feed waits behind what the other has in flight: for `meeting` times the length of a multiply.
void measure(Work& work, const CostModel& costs, double meeting);

// Times the jobs, turns the feeds into jobs, and completes each piece's demand. Job::start ends below 1 when pipelined.
void pace(Work& work, const CostModel& costs, const PaceRules& rules, double interval_cycles);

}  // namespace pimcycle::backend
