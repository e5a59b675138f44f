#include "compiler/codegen/core_clock.h"

#include <algorithm>
#include <array>

namespace pimcycle::backend {
namespace {

constexpr Cycles kRetireCycles = 2;

bool overlap(const Timed::Bytes& a, const Timed::Bytes& b) {
  return a.buffer == b.buffer && a.buffer >= 0 && a.begin < b.end && b.begin < a.end;
}

bool conflict(const Timed& a, const Timed& b) {
  return overlap(a.written, b.written) || overlap(a.written, b.read[0]) || overlap(a.written, b.read[1]) ||
         overlap(b.written, a.read[0]) || overlap(b.written, a.read[1]);
}

Cycles global_cycles(Opcode op, int64_t bytes, const CostModel& costs) {
  const Cycles link = costs.message(0, kGlobalMemory, bytes);
  if (op == Opcode::st) return link + costs.global_write(bytes);
  return costs.message(0, kGlobalMemory, 1) + costs.global_read(bytes) +
         (costs.arch().interconnect.charge_load_reply ? link : 0);
}

}  // namespace

Timed timed(const Action& action, int32_t piece, const CostModel& costs) {
  const Arch& arch = costs.arch();
  const OpcodeInfo& about = info(action.op);
  Timed result{.unit = about.unit, .step = step_of(action, costs)};
  int64_t read = action.length;
  int64_t written = action.length;
  if (about.unit == Unit::matrix) {
    result.group = int64_t{piece} << 32 | action.extra;
    read = arch.core.matrix.crossbar.rows;
    written *= weights_across(arch.core.matrix.crossbar, arch.precision.weight_bits);
  }
  if (about.form == Form::dot || about.form == Form::matvec) written = about.form == Form::dot ? 1 : action.extra;
  if (about.unit != Unit::transfer) {
    read *= bytes_of(action.input_bits);
    written *= bytes_of(about.writes_input_width ? action.input_bits : action.output_bits);
  }
  if (action.op == Opcode::ld || action.op == Opcode::st || action.op == Opcode::ldrow ||
      action.op == Opcode::xbwrite) {
    result.step.compute += global_cycles(
        action.op, action.op == Opcode::xbwrite ? costs.group_bytes(action.length) : action.length, costs);
  }
  const auto bytes = [](Ref ref, int64_t count) { return Timed::Bytes{ref.buffer, ref.offset, (ref + count).offset}; };
  result.written = bytes(action.result, written);
  result.read[0] = bytes(action.first, read);
  result.read[1] = bytes(action.second, read);
  return result;
}

Cycles CoreClock::after_hazards(const Timed& next) const {
  Cycles start = now_;
  for (const Entry& entry : entries_) {
    const bool same_unit = entry.timed.unit == next.unit && next.unit != Unit::matrix;
    if (entry.finish > start && (same_unit || conflict(entry.timed, next))) start = entry.finish;
  }
  return start;
}

Cycles CoreClock::issue(const Timed& next, Cycles not_before) {
  if (rob_size_ == 1) {
    const Cycles start = std::max(now_, not_before);
    now_ = start + next.step.total() + kRetireCycles + (next.unit == Unit::matrix);
    return start + next.step.read;
  }
  const Cycles issued = std::max(earliest(next), not_before);
  Cycles start = issued;  // a multiply waits for its array group without holding up the rest
  for (const Entry& entry : entries_) {
    if (next.group >= 0 && entry.timed.group == next.group) start = std::max(start, entry.finish);
  }
  for (Entry& entry : entries_) {
    if (entry.written || entry.ready > start) continue;
    entry.written = true;
    port_free_ = std::max(port_free_, entry.finish - kRetireCycles);
  }
  if (next.step.read > 0) start = port_free_ = std::max(port_free_, start) + next.step.read;
  entries_.push_back({next, start + next.step.compute});
  project();
  now_ = issued + 1;
  if (entries_.size() == rob_size_) now_ = std::max(now_, entries_.front().finish);
  entries_.erase(entries_.begin(),
                 std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.finish > now_; }));
  return start;
}

// Serves the waiting writes in the order in which they will ask.
void CoreClock::project() {
  std::array<Entry*, 32> waiting{};
  size_t count = 0;
  for (Entry& entry : entries_) {
    if (!entry.written) waiting[count++] = &entry;
  }
  std::sort(waiting.begin(), waiting.begin() + count,
            [](const Entry* a, const Entry* b) { return std::pair(a->ready, a) < std::pair(b->ready, b); });
  Cycles port = port_free_;
  for (size_t i = 0; i < count; ++i) {
    port = std::max(port, waiting[i]->ready) + waiting[i]->timed.step.write;
    waiting[i]->finish = port + kRetireCycles;
  }
}

Cycles CoreClock::drained() const {
  Cycles end = now_;
  for (const Entry& entry : entries_) end = std::max(end, entry.finish);
  return end;
}

}  // namespace pimcycle::backend
