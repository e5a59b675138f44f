// The compiler's own picture of when a core gets through its instructions: in-order issue, a reorder buffer, and one
// local-memory port. It guides choices and proves nothing.
#pragma once

#include <vector>

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

// An action as a core sees it.
struct Timed {
  struct Bytes {
    int32_t buffer = -1;
    int32_t begin = 0;
    int32_t end = 0;
  };

  Unit unit = Unit::transfer;
  int64_t group = -1;  // of a multiply: unique on the core
  Step step;           // `compute` includes the time on links and in global memory
  Bytes written;
  Bytes read[2];
};

Timed timed(const Action& action, int32_t piece, const CostModel& costs);

class CoreClock {
 public:
  explicit CoreClock(int64_t rob_size) : rob_size_(static_cast<size_t>(std::min<int64_t>(rob_size, 32))) {}

  // When the next instruction could issue if nothing but the reorder buffer held it back.
  Cycles now() const { return now_; }

  // When this one could.
  Cycles earliest(const Timed& next) const { return entries_.empty() ? now_ : after_hazards(next); }

  // Issues it no sooner than `not_before`, and returns when its reads are done.
  Cycles issue(const Timed& next, Cycles not_before = 0);

  // When all that was issued is done.
  Cycles drained() const;

 private:
  struct Entry {
    Timed timed;
    Cycles ready = 0;   // to write its result
    Cycles finish = 0;  // if nothing else asks for the port first
    bool written = false;
  };

  Cycles after_hazards(const Timed& next) const;
  void project();

  size_t rob_size_;
  Cycles now_ = 0;
  Cycles port_free_ = 0;
  std::vector<Entry> entries_;  // oldest first
};

}  // namespace pimcycle::backend
