// Chooses one tiling for each of a run of stages that are on the chip together.
#pragma once

#include <optional>
#include <random>

#include "compiler/mapping/packing.h"
#include "compiler/mapping/planner.h"

namespace pimcycle::backend {

struct Choice {
  double interval = 0;                       // that every core's work fits
  std::vector<const TilingOption*> options;  // for each stage of the run
  std::vector<Demand> expected;              // of each stage's largest piece, sending included
  std::vector<int32_t> bundle_of;            // each piece; see PlannedPiece
  Packing packing;                           // of the bundles
  double left_over = 0;                      // the cores' worth of pieces that found no room
  double work = 0;                           // in intervals
};

class Chooser {
 public:
  Chooser(const PlanSpace& space, const PlanRules& rules, Range stages);

  // The choice that needs the fewest cores, however slow.
  Choice smallest() const;

  // The shortest interval at which the pieces fit the chip, given a choice that does.
  Choice fastest(Choice fitting) const;

 private:
  struct Price;

  int64_t chooser_for(int64_t stage) const;
  bool is_pinned(int64_t stage) const;
  int64_t pinned_pieces(int64_t stage, const TilingOption& option) const;  // on the first core that uses global memory
  double longest_piece(int64_t stage, double interval) const;
  double least_interval() const;
  Demand capacity(double interval) const;
  Demand corrected(int64_t stage, const TilingOption& option, const Demand& expected) const;
  const TilingOption* cheapest(int64_t stage, double fanout, double interval, const Price& price,
                               std::minstd_rand* noise) const;
  void add_fetches(int64_t stage, const TilingOption& option, std::vector<double>& fanouts) const;

  // Keeps the options of `choice` that fit its interval and fills in the cheapest for the rest. False if a stage has
  // none that fits.
  bool complete(Choice& choice, const Price& price, std::minstd_rand* noise = nullptr) const;
  void pack_pieces(Choice& choice) const;
  Choice scan(Choice fitting) const;
  Choice refine(Choice best) const;

  static const Price kPrices[4];

  const PlanSpace& space_;
  const PlanRules& rules_;
  Range stages_;
  const Arch& arch_;
  double global_memory_cycles_ = 0;  // no shorter interval is worth planning for
  std::vector<double> quickest_;     // the time of the smallest piece of each stage
};

}  // namespace pimcycle::backend
