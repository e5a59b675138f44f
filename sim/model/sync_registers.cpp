#include "sim/model/sync_registers.h"

#include <algorithm>

namespace pimcycle::model {

SyncRegisters::SyncRegisters(const sc_core::sc_module_name& name, Alarms& alarms, std::function<void()> released)
    : sc_module(name), alarms_(alarms), released_(std::move(released)) {}

void SyncRegisters::Register::count_until(Cycles time) {
  for (; counted < arrivals.size() && arrivals[counted] <= time; ++counted) ++held;
  if (2 * counted < arrivals.size()) return;
  arrivals.erase(arrivals.begin(), arrivals.begin() + counted);
  counted = 0;
}

void SyncRegisters::signal(int index, Cycles arrival) {
  Register& target = registers_[index];
  target.count_until(alarms_.now() - 1);
  target.arrivals.insert(std::upper_bound(target.arrivals.begin() + target.counted, target.arrivals.end(), arrival),
                         arrival);
  if (&target == blocked_on_) schedule_release();
}

bool SyncRegisters::take(int index, int64_t tokens, Cycles start) {
  Register& target = registers_[index];
  target.count_until(start);
  if (target.held >= tokens) {
    target.held -= tokens;
    return true;
  }
  blocked_on_ = &target;
  wanted_ = tokens;
  schedule_release();
  return false;
}

// A token may bring the release forward, which leaves an alarm that means nothing.
void SyncRegisters::schedule_release() {
  if (blocked_on_->count() < wanted_) return;
  const Cycles enough = blocked_on_->arrivals[blocked_on_->counted + (wanted_ - blocked_on_->held - 1)];
  if (enough >= release_at_) return;
  release_at_ = enough;
  alarms_.set(*this, enough);
}

void SyncRegisters::wake() {
  if (release_at_ > alarms_.now()) return;
  blocked_on_->count_until(alarms_.now());
  blocked_on_->held -= wanted_;
  blocked_on_ = nullptr;
  release_at_ = kUnknown;
  released_();
}

void SyncRegisters::record(Snapshot& snapshot) const {
  for (const Register& each : registers_) {
    const auto coming = std::upper_bound(each.arrivals.begin() + each.counted, each.arrivals.end(), snapshot.now());
    snapshot.add(each.count());
    snapshot.add(each.arrivals.end() - coming);
    std::for_each(coming, each.arrivals.end(), [&](Cycles arrival) { snapshot.add_time(arrival); });
  }
}

}  // namespace pimcycle::model
