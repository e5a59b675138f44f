// Builds candidate programs, proves each, and keeps the best.
#pragma once

#include <limits>
#include <optional>

#include "compiler/driver/recipe.h"

namespace pimcycle::backend {

inline constexpr double kSelectionMargin = 0.02;

// The holder stays unless the challenger beats it by the margin on both bounds. A candidate without a proof never
// displaces one with a proof, and always yields to one.
bool displaces(const Bounds& challenger, const Bounds& holder);

// What became of a recipe, in nanoseconds.
struct Outcome {
  double busiest = 0;       // the work of the busiest core
  double total = 0;         // of all cores
  double memory_core = 0;   // of the first core that uses global memory
  bool is_cramped = false;  // its data only just fits the local memories
  int32_t parts = 1;
  bool twins_share = false;
  Bounds interval;  // empty if it had too much work to be worth scheduling
};

class Contest {
 public:
  struct Winner {
    size_t index = 0;
    Recipe recipe;
    Outcome outcome;
    Built built;
    Proof proof;
  };

  Contest(const Builder& builder, const Arch& arch, bool by_latency, double floor_ns, const Progress& progress)
      : builder_(builder), arch_(arch), by_latency_(by_latency), floor_ns_(floor_ns), progress_(progress) {}

  // Empty when the recipe hits a limit of the chip, was entered before, or cannot win and is not tried. Any other
  // failure is a Bug.
  std::optional<Outcome> enter(const Recipe& recipe);

  std::optional<Winner>& winner() { return winner_; }
  const std::vector<Candidate>& candidates() const { return candidates_; }

  // Why nothing has won yet: the limit that a candidate came nearest to meeting.
  const char* nearest_miss() const { return nearest_miss_.what(); }

 private:
  Outcome compete(const Recipe& recipe, Candidate& candidate);
  Proof prove_own(const Program& program) const;

  const Builder& builder_;
  const Arch& arch_;
  bool by_latency_;
  double floor_ns_;
  const Progress& progress_;
  std::vector<Candidate> candidates_;
  std::optional<Winner> winner_;
  ResourceLimit nearest_miss_{"", std::numeric_limits<double>::infinity()};
};

}  // namespace pimcycle::backend
