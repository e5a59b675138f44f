// Which of two proved candidates to keep.
#pragma once

#include "compiler/proof/prove.h"

namespace pimcycle {

inline constexpr double kSelectionMargin = 0.02;

// The holder stays unless the challenger beats it by the margin on both bounds. A candidate without a proof never
// displaces one with a proof, and always yields to one.
inline bool displaces(const Bounds& challenger, const Bounds& holder) {
  if (!challenger.lower_ns || !challenger.upper_ns) return false;
  if (!holder.lower_ns || !holder.upper_ns) return true;
  return *challenger.lower_ns < *holder.lower_ns * (1 - kSelectionMargin) &&
         *challenger.upper_ns < *holder.upper_ns * (1 - kSelectionMargin);
}

}  // namespace pimcycle
