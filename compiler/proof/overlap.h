// Which instructions of a core can be in flight together, in whatever generation and however long each takes.
#pragma once

#include "compiler/proof/routine.h"
#include "compiler/target/hazards.h"

namespace pimcycle::proof {

// What an op touches in every generation, and what it may touch in some.
struct Touch {
  Footprint surely;
  Footprint possibly;
};

// `touches` has one for each op of the routine.
Overlap find_overlap(const Routine& routine, std::span<const Touch> touches, int64_t rob_size);

}  // namespace pimcycle::proof
