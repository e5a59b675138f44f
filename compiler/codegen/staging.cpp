#include "compiler/codegen/staging.h"

#include <algorithm>

namespace pimcycle::backend {
namespace {

constexpr size_t kFewestMoves = 3;

// With a reorder buffer, copies overlap with other work while a run of messages leaves both cores idle.
constexpr double kOverlappedCopyWorth = 1.3;

struct Staged {
  bool packs = false;
  int64_t bytes = 0;
  std::vector<Action> copies;
  std::vector<Action> messages;
  ExchangeCost cost;
};

Staged packing(std::span<const Action> moves, Ref staging) {
  Staged staged{.packs = true};
  for (const Action& move : moves) {
    append_merging(staged.copies, move_action(staging + staged.bytes, move.first, move.length, move.purpose));
    append_merging(staged.messages, move_action(move.result, staging + staged.bytes, move.length, move.purpose));
    staged.bytes += move.length;
  }
  return staged;
}

Staged unpacking(std::span<const Action> moves, Ref staging) {
  const Range hull = source_hull(moves);
  Staged staged{.bytes = hull.size(), .copies = {moves.begin(), moves.end()}};
  staged.messages.push_back(
      move_action(staging, Ref{moves[0].first.buffer} + hull.begin, hull.size(), moves[0].purpose));
  for (Action& copy : staged.copies) copy.first = staging + (copy.first.offset - hull.begin);
  return staged;
}

Staged costed(Staged staged, const CostModel& costs) {
  staged.cost = cost_of_messages(staged.messages, costs);
  for (const Action& copy : staged.copies)
    (staged.packs ? staged.cost.sender : staged.cost.receiver) += step_of(copy, costs).total() + kEndCycles + 1;
  return staged;
}

double total(const ExchangeCost& cost) { return cost.sender + cost.receiver; }

}  // namespace

ExchangeCost cost_of_messages(std::span<const Action> moves, const CostModel& costs) {
  ExchangeCost all;
  ExchangeCost one;
  int32_t bytes = 0;
  for (const Action& move : moves) {
    if (move.length != std::exchange(bytes, move.length)) one = exchange_cost(costs, bytes);
    // Between two messages the sender waits for the receiver, unless it finds another receiver that is ready.
    all.sender += &move == &moves.back() ? one.sender : (one.sender + one.receiver) / 2;
    all.receiver += one.receiver;
  }
  return all;
}

void add_staged(Work& work, Job job, const CostModel& costs) {
  if (job.actions.size() < kFewestMoves) return work.jobs.push_back(std::move(job));
  const Ref staging{static_cast<int32_t>(work.buffers.size())};
  const ExchangeCost direct = cost_of_messages(job.actions, costs);
  Staged best = costed(packing(job.actions, staging), costs);
  if (Staged other = costed(unpacking(job.actions, staging), costs); total(other.cost) < total(best.cost))
    best = std::move(other);
  const Core& core = costs.arch().core;
  const double worth = total(direct) * (core.rob_size > 1 ? kOverlappedCopyWorth : 1);
  if (total(best.cost) >= worth || best.bytes > core.local_memory.size / 16) return work.jobs.push_back(std::move(job));

  const int32_t holder = best.packs ? job.piece : job.receiver;
  const int32_t bits = work.buffers[job.actions[0].first.buffer].bits;
  work.add_buffer(holder, best.bytes / bytes_of(bits), bits);
  work.pieces[job.piece].demand.cycles += best.cost.sender - direct.sender;
  work.pieces[job.receiver].demand.cycles += best.cost.receiver - direct.receiver;
  Job copying{holder, holder, std::move(best.copies), 0, job.start, job.finish};
  job.actions = std::move(best.messages);
  work.jobs.push_back(std::move(best.packs ? copying : job));
  work.jobs.push_back(std::move(best.packs ? job : copying));
}

}  // namespace pimcycle::backend
