// Where the time of a run went. The model only writes here; nothing in it changes a time.
#pragma once

#include <array>
#include <vector>

#include "compiler/target/actions.h"
#include "sim/model/results.h"

namespace pimcycle::model {

// The stretches in which one instruction stood still.
class Waits {
 public:
  struct Wait {
    Cycles from;
    Cycles to;
    Stall cause;
  };

  void clear() { count_ = 0; }
  void add(Stall cause, Cycles from, Cycles to) {
    list_[count_] = {from, to, cause};
    count_ += from < to;
  }
  const Wait* begin() const { return list_.data(); }
  const Wait* end() const { return list_.data() + count_; }

 private:
  uint32_t count_ = 0;
  std::array<Wait, 6> list_{};  // ldrow has five
};

struct Account {
  Cycles total = 0;  // busy and stalled
  std::array<Cycles, kStallNames.size()> stalls{};

  Cycles& stall(Stall cause) { return stalls[static_cast<size_t>(cause)]; }
};

struct CoreAccounts {
  Account time;  // its total is when the core finished
  std::array<Account, kUnitNames.size()> units;
  Cycles port_waits = 0;
  int64_t completed = 0;     // generations
  int64_t issued = 0;        // whole generations; more than `completed` only when a time limit cut the run short
  uint32_t issued_more = 0;  // instructions of one more
  Cycles last_generation_end = 0;

  Account& of(Unit unit) { return units[static_cast<size_t>(unit)]; }
};

class Ledger {
 public:
  static constexpr int64_t kTimedGenerations = 4096;
  static constexpr int64_t kTimelineGenerations = 8;

  struct Window {
    double from_ns = 0;
    double to_ns = 0;
    size_t max_events = 0;
  };

  Ledger(size_t core_count, size_t layer_count, double period, const Window& window)
      : cores(core_count), layers(std::max<size_t>(layer_count, 1)), period_ns(period), window_(window) {}

  void generation_ended(CoreAccounts& accounts, int32_t core, Cycles time);
  void instruction_ended(int32_t core, int64_t generation, uint32_t pc, const Action& action, Cycles start, Cycles end,
                         const Waits& waits);

  std::vector<CoreAccounts> cores;
  std::vector<Account> layers;
  std::vector<Cycles> generation_ends;
  std::vector<GenerationSpan> timeline;
  Trace trace;
  const double period_ns;

 private:
  Window window_;
};

}  // namespace pimcycle::model
