#include "compiler/proof/overlap.h"

#include <algorithm>

namespace pimcycle::proof {
namespace {

using Kind = Dependence::Kind;

// Walks the list as issue does, keeping the ops that may still be unfinished. Ops are numbered from the start of the
// generation, so those of earlier ones are negative.
class OverlapFinder {
 public:
  OverlapFinder(const Routine& routine, std::span<const Touch> touches, int64_t rob_size)
      : routine_(routine), touches_(touches), count_(std::ssize(touches)), rob_size_(rob_size) {}

  Overlap run() {
    overlap_.reach.resize(count_);
    overlap_.first.reserve(count_ + 1);
    // An op is finished once the reorder buffer has turned over, or its unit has run it twice more.
    const int64_t warm_up = std::min(rob_size_, 3 * count_);
    for (int64_t number = -warm_up; number < 0; ++number) issue(number, (number % count_ + count_) % count_);
    overlap_.dependences.clear();
    for (int64_t op = 0; op < count_; ++op) {
      overlap_.first.push_back(overlap_.dependences.size());
      issue(op, op);
    }
    overlap_.first.push_back(overlap_.dependences.size());
    return std::move(overlap_);
  }

 private:
  struct Live {
    int64_t number = 0;
    uint32_t op = 0;
    Unit unit = Unit::scalar;
    int32_t group = 0;
    bool followed = false;  // a younger mvmul is waiting for its group
    bool finished = false;
  };

  void depend(int64_t number, const Live& older, Kind kind) {
    overlap_.dependences.push_back({static_cast<uint32_t>(number - older.number), kind});
  }

  void wait_for_issue(const Live& young, Live& older) {
    const Touch& mine = touches_[young.op];
    const Touch& theirs = touches_[older.op];
    const bool possible = conflict(mine.possibly, theirs.possibly);
    if (young.number - older.number == rob_size_) {
      depend(young.number, older, Kind::entry);
    } else if (possible && conflict(mine.surely, theirs.surely)) {
      depend(young.number, older, Kind::hazard);
    } else {
      if (possible) depend(young.number, older, Kind::possible_hazard);
      if (young.unit != older.unit || young.unit == Unit::matrix) return;
      depend(young.number, older, Kind::unit);
    }
    older.finished = true;
  }

  // The mvmul before this one has left the slot, so whatever it was waiting for there has finished.
  void wait_for_group(const Live& young) {
    for (Live& older : live_) {
      older.finished |= older.followed;
      if (older.unit != Unit::matrix) continue;
      if (older.number == last_multiply_) depend(young.number, older, Kind::slot);
      if (older.finished || older.group != young.group) continue;
      depend(young.number, older, Kind::group);
      older.followed = true;
    }
    last_multiply_ = young.number;
  }

  void issue(int64_t number, uint32_t op) {
    const Action& action = routine_.action(op);
    const Live young{number, op, action.unit, action.group};
    bool last_multiply_finished = false;
    for (Live& older : live_) {
      wait_for_issue(young, older);
      last_multiply_finished |= older.finished && older.number == last_multiply_;
    }
    for (Live& older : live_) older.finished |= older.followed && last_multiply_finished;
    if (young.unit == Unit::matrix) wait_for_group(young);
    std::erase_if(live_, [&](const Live& older) {
      if (older.finished && number >= 0) overlap_.reach[older.op] = number - older.number;
      return older.finished;
    });
    live_.push_back(young);
  }

  const Routine& routine_;
  std::span<const Touch> touches_;
  int64_t count_;
  int64_t rob_size_;
  std::vector<Live> live_;
  int64_t last_multiply_ = INT64_MIN;
  Overlap overlap_;
};

}  // namespace

Overlap find_overlap(const Routine& routine, std::span<const Touch> touches, int64_t rob_size) {
  return OverlapFinder(routine, touches, rob_size).run();
}

}  // namespace pimcycle::proof
