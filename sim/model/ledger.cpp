#include "sim/model/ledger.h"

#include <algorithm>

namespace pimcycle::model {

void Ledger::generation_ended(CoreAccounts& accounts, int32_t core, Cycles time) {
  const int64_t generation = accounts.completed++;
  if (generation < kTimelineGenerations) {
    timeline.push_back({core, generation, accounts.last_generation_end * period_ns, time * period_ns});
  }
  accounts.last_generation_end = time;
  if (generation >= kTimedGenerations) return;
  if (generation == std::ssize(generation_ends)) generation_ends.push_back(time);
  generation_ends[generation] = std::max(generation_ends[generation], time);
}

void Ledger::instruction_ended(int32_t core, int64_t generation, uint32_t pc, const Action& action, Cycles start,
                               Cycles end, const Waits& waits) {
  if (end * period_ns <= window_.from_ns || start * period_ns >= window_.to_ns) return;
  if (trace.events.size() >= window_.max_events) {
    trace.truncated = true;
    return;
  }
  Cycles stalled = 0;
  for (const Waits::Wait& wait : waits) stalled += wait.to - wait.from;
  trace.events.push_back({core, static_cast<int32_t>(pc), generation, action.instruction.op, action.group, action.layer,
                          start * period_ns, end * period_ns, stalled * period_ns});
}

}  // namespace pimcycle::model
