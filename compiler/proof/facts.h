// Everything that the bounds are derived from: what follows from a program and a chip before any graph is solved.
#pragma once

#include <string>
#include <vector>

#include "compiler/proof/bank_rivalry.h"
#include "compiler/proof/link_rivalry.h"
#include "compiler/proof/prove.h"

namespace pimcycle::proof {

// An upper bound treats each kind of first-come, first-served resource in one of two ways: it charges every request the
// longest that it can wait, or it adds the resource's whole load to the ratio.
struct Argument {
  bool adds_memory_load = false;
  bool adds_link_load = false;

  bool operator==(const Argument&) const = default;
};

struct Facts {
  // Throws as prove() does.
  Facts(const Program& timed, const Arch& arch);
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  // Whether the graphs of the lower and the upper bound are one and the same.
  bool exact() const;

  // Those that differ for this program.
  std::vector<Argument> arguments() const;
  Cycles added_load(const Argument& argument) const;

  // No interval is shorter than any of these. Heaviest first.
  struct WholeLoad {
    Cycles cycles = 0;
    Load load;
  };
  std::vector<WholeLoad> loads() const;

  const Program& program;
  const CostModel cost;
  const std::vector<Routine> routines;  // as Program::cores
  const Rehearsal rehearsal;
  const BankRivalry memory;
  const LinkRivalry network;
};

}  // namespace pimcycle::proof
