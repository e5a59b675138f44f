#include "compiler/driver/contest.h"

#include <fmt/format.h>

#include "compiler/target/errors.h"

namespace pimcycle::backend {

bool displaces(const Bounds& challenger, const Bounds& holder) {
  if (!challenger.lower_ns || !challenger.upper_ns) return false;
  if (!holder.lower_ns || !holder.upper_ns) return true;
  return *challenger.lower_ns < *holder.lower_ns * (1 - kSelectionMargin) &&
         *challenger.upper_ns < *holder.upper_ns * (1 - kSelectionMargin);
}

bool Contest::enter(const Recipe& recipe) {
  // So near the floor, nothing can beat the winner by the margin.
  if (winner_ &&
      candidates_[winner_->index].bounds.lower_ns.value_or(2 * floor_ns_) * (1 - kSelectionMargin) < floor_ns_)
    return false;
  Candidate& candidate = candidates_.emplace_back(Candidate{recipe.name});
  try {
    return compete(recipe, candidate);
  } catch (const ResourceLimit& limit) {
    candidate.fate = limit.what();
    if (limit.excess < nearest_miss_.excess) nearest_miss_ = limit;
    return false;
  }
}

bool Contest::compete(const Recipe& recipe, Candidate& candidate) {
  Draft draft = builder_.draft(recipe);
  if (winner_ && !by_latency_ && !recipe.in_order) {
    const double busiest_ns = draft.assignment.busiest_cycles * arch_.core.period_ns;
    const double best_ns = winner_->proof.interval.lower_ns.value_or(busiest_ns);
    if (busiest_ns > best_ns) {
      candidate.fate = fmt::format("not scheduled: its busiest core has {:.0f}% more work than the lower bound of '{}'",
                                   100 * (busiest_ns / best_ns - 1), winner_->recipe.name);
      return busiest_ns < 1.05 * best_ns;
    }
  }
  Built built = builder_.finish(recipe, draft);
  draft.work = {};
  Proof proof = prove_own(built.program);
  candidate.bounds = by_latency_ ? proof.latency : proof.interval;
  if (winner_ && !displaces(candidate.bounds, candidates_[winner_->index].bounds)) {
    candidate.fate =
        fmt::format("does not beat '{}' by {:.0f}% on both bounds", winner_->recipe.name, 100 * kSelectionMargin);
    return true;
  }
  if (winner_) candidates_[winner_->index].fate = fmt::format("beaten by '{}'", recipe.name);
  candidate.fate = "chosen";
  winner_ = {candidates_.size() - 1, recipe,           std::move(draft.assignment),
             draft.plan.parts,       std::move(built), std::move(proof)};
  return true;
}

Proof Contest::prove_own(const Program& program) const {
  try {
    return prove(program, arch_, progress_);
  } catch (const ProgramFault& fault) {
    throw Bug(fmt::format("the compiler emitted a program that cannot run: {}", fault.what()));
  }
}

}  // namespace pimcycle::backend
