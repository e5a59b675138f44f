// The instructions of one core that have issued and not retired, and the accounts that are kept as they retire. Entries
// are numbered in program order for ever.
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
  explicit ReorderBuffer(const PipelineParts& parts)
      : size_(parts.rob_size),
        horizon_(parts.limits.horizon),
        traced_(parts.script.traced),
        layers_(parts.ledger.layers.data()),
        parts_(parts) {}

  Entry& operator[](uint64_t number) { return ring_[number & mask_]; }
  const Entry& operator[](uint64_t number) const { return ring_[number & mask_]; }
  uint64_t head() const { return head_; }
  uint64_t tail() const { return tail_; }  // the entry that is being filled in
  bool empty() const { return head_ == tail_; }
  bool full() const { return tail_ - head_ == size_; }
  Cycles head_end() const { return (*this)[head_].end; }
  Cycles retired_until() const { return retired_until_; }

  void push() {
    if (++tail_ - head_ > mask_ && !full()) [[unlikely]]
      grow();
  }

  void waited(uint64_t number, Stall cause, Cycles from, Cycles to) { (*this)[number].waits.add(cause, from, to); }

  // Frees the oldest entry, whose end must be known, and charges the time since the last one to it.
  void retire() {
    const Entry& entry = (*this)[head_++];
    const Action& action = *entry.action;
    const Cycles end = std::min(entry.end, horizon_);
    Cycles& unit_until = unit_until_[static_cast<size_t>(action.unit)];
    Account& unit = parts_.accounts.of(action.unit);
    Account& layer = layers_[action.layer];
    for (const Waits::Wait& wait : entry.waits) {
      const auto after = [&](Cycles from) {
        return std::max<Cycles>(0, std::min(wait.to, end) - std::max(wait.from, from));
      };
      const Cycles as_the_oldest = after(retired_until_);
      unit.stall(wait.cause) += after(unit_until);
      layer.stall(wait.cause) += as_the_oldest;
      parts_.accounts.time.stall(wait.cause) += as_the_oldest;
    }
    unit.total += std::max<Cycles>(0, end - std::max(unit_until, entry.issue));
    layer.total += std::max<Cycles>(0, end - retired_until_);
    unit_until = std::max(unit_until, end);
    retired_until_ = std::max(retired_until_, end);
    cut_short_ |= end < entry.end;
    if (entry.ends_generation || traced_) [[unlikely]]
      report(entry);
  }

  // Passes over scalar instructions at the end of the list, which belong to no layer.
  void skip(Cycles cycles) {
    if (empty()) retired_until_ += cycles;
  }

 private:
  void grow();
  void report(const Entry& entry) const;

  uint64_t size_;
  std::vector<Entry> ring_{1};
  uint64_t mask_ = 0;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  Cycles retired_until_ = kFillCycles;
  std::array<Cycles, kUnitNames.size()> unit_until_{};
  Cycles horizon_;
  bool cut_short_ = false;  // an entry ended past the horizon
  bool traced_;
  Account* layers_;
  PipelineParts parts_;
};

}  // namespace pimcycle::model
