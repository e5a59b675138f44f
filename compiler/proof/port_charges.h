// What a path through a core pays at its local port, where ops overlap. docs/proofs.md has the argument.
//
// Only one vector op is in flight, so a request waits for at most one of theirs, and is charged for the longest. Matrix
// and transfer ops are charged by position instead: a path pays once for the port time of each that it passes, whether
// it goes through the op, waits for it, or neither. So is a vector op that each of several copies would pay for.
//
// Paths that hop between cores could pay for one op at every stop that it overlaps. Where that would cost more than the
// op takes, the first of those stops *outwaits* it instead, and none of them pays for it.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "compiler/proof/routine.h"

namespace pimcycle::proof {

struct Outwait {
  uint32_t stop = 0;  // both are ops
  uint32_t op = 0;
};

class PortCharges {
 public:
  // Without `waits`, every request takes its own time and nothing else is charged.
  PortCharges(const Routine& routine, bool waits);

  // The port time of the ops before this one that are charged by position. `op` may be one past the last.
  Cycles position(size_t op) const { return ops_.empty() ? 0 : ops_[op].position; }

  // The same of those before it that may be unfinished when it issues.
  Cycles entry(size_t op) const { return ops_.empty() ? 0 : ops_[op].entry; }

  // What a path pays for one of an op's requests, beside what it pays by position.
  Cycles request(size_t op, Cycles duration) const {
    return ops_.empty() || !ops_[op].by_position ? duration : ops_[op].vector_rival;
  }

  // For a transfer's request: each op in flight with it has at most one ahead of it.
  Cycles longest_wait(size_t op) const { return ops_.empty() ? 0 : ops_[op].vector_rival + ops_[op].other_rivals; }

  // The ops that a stop outwaits.
  std::span<const Outwait> outwaited(uint32_t stop) const {
    return std::ranges::equal_range(outwaits_, stop, {}, &Outwait::stop);
  }

 private:
  struct Charges {
    Cycles position = 0;
    Cycles entry = 0;
    Cycles vector_rival = 0;
    Cycles other_rivals = 0;

    bool by_position = true;
    bool after_outwaited = false;
  };

  void meet(size_t op, size_t rival, bool both_requests = false);
  bool holds_up_several_copies(uint32_t op) const;
  bool is_outwaited(uint32_t op);

  const Routine& routine_;
  std::vector<Charges> ops_;
  std::vector<Outwait> outwaits_;  // by stop
};

}  // namespace pimcycle::proof
