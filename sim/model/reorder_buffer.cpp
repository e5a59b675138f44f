#include "sim/model/reorder_buffer.h"

namespace pimcycle::model {

void ReorderBuffer::grow() {
  std::vector<Entry> larger(2 * ring_.size());
  for (uint64_t number = head_; number != tail_; ++number) larger[number & (larger.size() - 1)] = (*this)[number];
  ring_ = std::move(larger);
  mask_ = ring_.size() - 1;
}

void ReorderBuffer::report(const Entry& entry) const {
  const int32_t core = parts_.script.program->id;
  if (entry.ends_generation && !cut_short_) parts_.ledger.generation_ended(parts_.accounts, core, retired_until_);
  if (!traced_) return;
  parts_.ledger.instruction_ended(core, entry.generation, entry.pc, *entry.action, entry.issue, entry.end, entry.waits);
}

}  // namespace pimcycle::model
