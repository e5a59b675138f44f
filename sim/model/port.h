// A resource that serves one request at a time: a memory's port, or a link.
#pragma once

#include <algorithm>

#include "compiler/target/units.h"

namespace pimcycle::model {

struct Port {
  Cycles free = 0;
  Cycles busy = 0;
  Cycles waited = 0;

  // First come, first served: calls must come in the order of `at`. Returns when the request's turn begins.
  Cycles reserve(Cycles at, Cycles duration) {
    const Cycles begin = std::max(at, free);
    free = begin + duration;
    busy += duration;
    waited += begin - at;
    return begin;
  }
};

}  // namespace pimcycle::model
