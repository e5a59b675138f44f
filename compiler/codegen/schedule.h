// Puts the actions of every core in order. All orders come from one walk through time in which the two halves of an
// exchange are placed together, so no program can deadlock.
#pragma once

#include <span>
#include <vector>

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

// A core next takes the action of least cost:
//   stall x the cycles until it could start + order x its nominal time in cycles + the bias of its unit.
struct SchedulerWeights {
  double stall = 1;
  double order = 0.1;
  double matrix = 0;
  double vector = 0;
  double transfer = 0;
};

struct ScheduleRules {
  SchedulerWeights weights;
  double interval_cycles = 1;
  double boldness = 1;  // scales how far a core with spare memory may work ahead of its nominal order
};

struct Slot {
  int32_t job = 0;
  int32_t action = 0;
};

// For each core of the chip. A move between two cores stands in the lists of both.
using Schedule = std::vector<std::vector<Slot>>;

Schedule schedule(const Work& work, std::span<const int32_t> core_of_piece, const CostModel& costs,
                  const ScheduleRules& rules, const Progress& progress);

}  // namespace pimcycle::backend
