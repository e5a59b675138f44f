// The instructions of one core that have issued and not retired. Entries are numbered in program order for ever.
#pragma once

#include <vector>

#include "compiler/target/hazards.h"
#include "sim/model/pipeline.h"

namespace pimcycle::model {

struct Entry {
  Cycles end = kUnknown;
  Footprint touched;
  const Action* action = nullptr;
  Cycles issue = 0;
  int64_t generation = 0;
  uint32_t pc = 0;
  bool ends_generation = false;
  Waits waits;
};

class ReorderBuffer {
 public:
  ReorderBuffer(const PipelineParts& parts, int64_t size) : parts_(parts), size_(size) {}

  Entry& operator[](uint64_t number) { return ring_[number & mask_]; }
  const Entry& operator[](uint64_t number) const { return ring_[number & mask_]; }
  uint64_t head() const { return head_; }
  uint64_t tail() const { return tail_; }  // the entry that is being filled in
  bool empty() const { return head_ == tail_; }
  bool full() const { return tail_ - head_ == size_; }
  Cycles head_end() const { return (*this)[head_].end; }
  Cycles retired_until() const { return retired_until_; }

  void push() {
    if (++tail_ - head_ > mask_) grow();
  }

  // Frees the oldest entry, whose end must be known, and charges the time since the last one to it.
  void retire() {
    const Entry& entry = (*this)[head_++];
    const Action& action = *entry.action;
    const Cycles end = std::min(entry.end, parts_.limits.horizon);
    Cycles& unit_until = unit_until_[static_cast<size_t>(action.unit)];
    Account& unit = parts_.accounts.of(action.unit);
    Account& layer = parts_.ledger.layers[action.layer];
    for (const Waits::Wait& wait : entry.waits) {
      const auto after = [&](Cycles from) {
        return std::max<Cycles>(0, std::min(wait.to, end) - std::max(wait.from, from));
      };
      unit.stall(wait.cause) += after(unit_until);
      layer.stall(wait.cause) += after(retired_until_);
      parts_.accounts.time.stall(wait.cause) += after(retired_until_);
    }
    unit.total += std::max<Cycles>(0, end - std::max(unit_until, entry.issue));
    layer.total += std::max<Cycles>(0, end - retired_until_);
    unit_until = std::max(unit_until, end);
    retired_until_ = std::max(retired_until_, end);
    cut_short_ |= end < entry.end;
    if (entry.ends_generation || parts_.script.traced) [[unlikely]]
      report(entry);
  }

  // Charges scalar instructions at the end of the list, which belong to no layer.
  void skip(Cycles cycles) {
    if (empty()) retired_until_ += cycles;
  }

 private:
  void grow() {
    std::vector<Entry> larger(2 * ring_.size());
    for (uint64_t number = head_; number != tail_; ++number) larger[number & (larger.size() - 1)] = (*this)[number];
    ring_ = std::move(larger);
    mask_ = ring_.size() - 1;
  }

  void report(const Entry& entry) const {
    const int32_t core = parts_.script.program->id;
    if (entry.ends_generation && !cut_short_) parts_.ledger.generation_ended(parts_.accounts, core, retired_until_);
    if (!parts_.script.traced) return;
    parts_.ledger.instruction_ended(core, entry.generation, entry.pc, *entry.action, entry.issue, entry.end,
                                    entry.waits);
  }

  PipelineParts parts_;
  uint64_t size_;
  std::vector<Entry> ring_{2};
  uint64_t mask_ = 1;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  Cycles retired_until_ = kFillCycles;
  std::array<Cycles, kUnitNames.size()> unit_until_{};
  bool cut_short_ = false;  // an entry ended past the horizon
};

}  // namespace pimcycle::model
