// When a run ends.
#pragma once

#include "sim/model/snapshot.h"

namespace pimcycle::model {

// The count may fall during a run, but not below what any core has begun.
struct Limits {
  int64_t generations = 0;
  Cycles horizon = kUnknown;  // nothing issues from this cycle on
};

}  // namespace pimcycle::model
