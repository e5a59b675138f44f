// Puts cores that talk much near each other.
#pragma once

#include <vector>

#include "compiler/target/cost.h"

namespace pimcycle::backend {

// What passes between two logical cores in a generation, both ways together. `second` may be kGlobalMemory.
struct Traffic {
  int32_t first = 0;
  int32_t second = 0;
  double flits = 0;
};

// The place on the chip of each of `count` logical cores, such that the time that messages spend on links is short.
// The same input gives the same places.
std::vector<int32_t> place_cores(int32_t count, const std::vector<Traffic>& traffic, const CostModel& costs);

}  // namespace pimcycle::backend
