#include "compiler/driver/contest.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/target/errors.h"

namespace pimcycle::backend {

bool displaces(const Bounds& challenger, const Bounds& holder) {
  if (!challenger.lower_ns || !challenger.upper_ns) return false;
  if (!holder.lower_ns || !holder.upper_ns) return true;
  return *challenger.lower_ns < *holder.lower_ns * (1 - kSelectionMargin) &&
         *challenger.upper_ns < *holder.upper_ns * (1 - kSelectionMargin);
}

std::optional<Outcome> Contest::enter(const Recipe& recipe) {
  // So near the floor, nothing can beat the winner by the margin.
  if (winner_ &&
      candidates_[winner_->index].bounds.lower_ns.value_or(2 * floor_ns_) * (1 - kSelectionMargin) < floor_ns_)
    return std::nullopt;
  const std::string name = name_of(recipe, arch_);
  if (std::ranges::count(candidates_, name, &Candidate::name) > 0) return std::nullopt;
  Candidate& candidate = candidates_.emplace_back(Candidate{name});
  try {
    return compete(recipe, candidate);
  } catch (const ResourceLimit& limit) {
    candidate.fate = limit.what();
    if (limit.excess < nearest_miss_.excess) nearest_miss_ = limit;
    return std::nullopt;
  }
}

Outcome Contest::compete(const Recipe& recipe, Candidate& candidate) {
  Draft draft = builder_.draft(recipe);
  const Assignment& cores = draft.assignment;
  const double period = arch_.core.period_ns;
  Outcome outcome{cores.busiest_cycles * period,
                  cores.total_cycles * period,
                  cores.memory_core_cycles * period,
                  cores.fullest_bytes > 0.75 * arch_.core.local_memory.size,
                  draft.plan.parts,
                  draft.plan.twins_share};
  // A plan without overlap is measured as if none happened, so its work says little about its interval.
  if (winner_ && !by_latency_ && recipe.overlap != Overlap::none) {
    const double excess = outcome.busiest / winner_->proof.interval.lower_ns.value_or(outcome.busiest) - 1;
    if (excess > 0) {
      candidate.fate = fmt::format("not scheduled: its busiest core has {:.0f}% more work than the lower bound of '{}'",
                                   100 * excess, candidates_[winner_->index].name);
      return outcome;
    }
  }
  Built built = builder_.finish(recipe, draft);
  draft = {};
  Proof proof = prove_own(built.program);
  outcome.interval = proof.interval;
  candidate.bounds = by_latency_ ? proof.latency : proof.interval;
  if (winner_ && !displaces(candidate.bounds, candidates_[winner_->index].bounds)) {
    candidate.fate = fmt::format("does not beat '{}' by {:.0f}% on both bounds", candidates_[winner_->index].name,
                                 100 * kSelectionMargin);
    return outcome;
  }
  if (winner_) candidates_[winner_->index].fate = fmt::format("beaten by '{}'", candidate.name);
  candidate.fate = "chosen";
  winner_ = {candidates_.size() - 1, recipe, outcome, std::move(built), std::move(proof)};
  return outcome;
}

Proof Contest::prove_own(const Program& program) const {
  try {
    return prove(program, arch_, progress_);
  } catch (const ProgramFault& fault) {
    throw Bug(fmt::format("the compiler emitted a program that cannot run: {}", fault.what()));
  }
}

}  // namespace pimcycle::backend
