// How the cores' requests meet at the banks of the global memory.
#pragma once

#include <vector>

#include "compiler/proof/rehearsal.h"

namespace pimcycle::proof {

class BankRivalry {
 public:
  struct Bank {
    Cycles load = 0;  // of the requests that surely go to it, in one generation
    bool contended = false;
  };

  BankRivalry(std::span<const Routine> routines, const Rehearsal& rehearsal, int64_t banks);

  const std::vector<Bank>& banks() const { return banks_; }
  Cycles total_load() const { return total_load_; }

  // Of the requests that may go to a contended bank, in one generation. 0 if no request ever waits.
  Cycles contended_load() const { return contended_load_; }

  // The longest that a request can wait: each other core has at most one ahead of it.
  Cycles longest_wait(uint32_t core, int32_t bank) const;

 private:
  // For each bank, the longest request that may go to it; after them, the longest of all.
  using Longest = std::vector<Cycles>;

  std::vector<Bank> banks_;
  Cycles total_load_ = 0;
  Cycles contended_load_ = 0;
  std::vector<Longest> by_core_;  // empty for a core that has no request
  Longest sum_;
};

}  // namespace pimcycle::proof
