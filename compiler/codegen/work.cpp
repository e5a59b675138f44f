#include "compiler/codegen/work.h"

#include <fmt/format.h>

namespace pimcycle::backend {

Ref Work::add_buffer(int32_t piece, int64_t elements, int32_t bits, Space space, int32_t constant) {
  const int64_t bytes = elements * bytes_of(bits);
  if (bytes > INT32_MAX)
    throw ResourceLimit(fmt::format("a tensor of {} bytes is beyond the 2 GiB of an address", bytes));
  buffers.push_back({piece, static_cast<int32_t>(bytes), bits, constant, space});
  return {static_cast<int32_t>(buffers.size() - 1)};
}

void append_merging(std::vector<Action>& actions, const Action& action) {
  if (!actions.empty()) {
    Action& last = actions.back();
    const int64_t bytes = last.length * (info(last.op).unit == Unit::vector ? bytes_of(last.input_bits) : 1);
    const auto continues = [&](Ref before, Ref now) { return before ? before + bytes == now : !now; };
    if (last.op == action.op && last.purpose == action.purpose && continues(last.result, action.result) &&
        continues(last.first, action.first) && continues(last.second, action.second)) {
      last.length += action.length;
      return;
    }
  }
  actions.push_back(action);
}

Range source_hull(std::span<const Action> moves) {
  Range hull{INT32_MAX, 0};
  for (const Action& move : moves) {
    hull = {std::min<int64_t>(hull.begin, move.first.offset),
            std::max<int64_t>(hull.end, move.first.offset + move.length)};
  }
  return hull;
}

Instruction skeleton(const Action& action, const Arch& arch) {
  switch (action.op) {
    case Opcode::mvmul:
      return {.op = action.op, .a = static_cast<int32_t>(arch.precision.weight_bits), .c = action.extra};
    case Opcode::xbwrite:
      return {.op = action.op, .c = action.extra};
    case Opcode::vmatvec:
    case Opcode::ldrow:
      return {.op = action.op, .c = action.extra, .d = action.length};
    default:
      return {.op = action.op, .d = action.length};
  }
}

Step step_of(const Action& action, const CostModel& costs) {
  return costs.step(skeleton(action, costs.arch()), {action.input_bits, action.output_bits}, action.length);
}

}  // namespace pimcycle::backend
