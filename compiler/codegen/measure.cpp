#include "compiler/codegen/core_clock.h"
#include "compiler/codegen/pace.h"
#include "compiler/codegen/staging.h"

namespace pimcycle::backend {
namespace {

Cycles multiply_cycles(const CostModel& costs) {
  const auto bits = static_cast<uint8_t>(costs.arch().precision.activation_bits);
  return step_of({.op = Opcode::mvmul, .input_bits = bits, .output_bits = bits, .length = 1}, costs).total();
}

}  // namespace

void measure(Work& work, const CostModel& costs, double meeting) {
  for (Piece& piece : work.pieces) {
    CoreClock clock(costs.arch().core.rob_size);
    for (int64_t index = piece.jobs.begin; index < piece.jobs.end; ++index) {
      Job& job = work.jobs[index];
      const Cycles before = clock.drained();
      for (const Action& action : job.actions) clock.issue(timed(action, job.piece, costs));
      job.cycles = clock.drained() - before;
    }
    piece.demand = {.cycles = static_cast<double>(clock.drained())};
    for (const ArrayGroup& group : piece.groups) piece.demand.crossbars += group.crossbars;
  }
  const bool overlaps = costs.arch().cores > 1 && costs.arch().core.rob_size > 1;
  const double meeting_cycles = overlaps ? meeting * multiply_cycles(costs) : 0;
  for (Feed& feed : work.feeds) {
    const ExchangeCost cost = cost_of_messages(feed.moves, costs);
    feed.sender_cycles = meeting_cycles + cost.sender;
    feed.receiver_cycles = meeting_cycles + cost.receiver;
    work.pieces[work.jobs[feed.producer].piece].demand.cycles += feed.sender_cycles;
    work.pieces[work.jobs[feed.consumer].piece].demand.cycles += feed.receiver_cycles;
  }
}

}  // namespace pimcycle::backend
