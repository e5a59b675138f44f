#include "sim/model/sync_registers.h"

#include <algorithm>

#include "compiler/target/isa.h"

namespace pimcycle::model {

SyncRegisters::SyncRegisters(const sc_core::sc_module_name& name, const Kernel& kernel, std::function<void()> released)
    : sc_module(name), kernel_(kernel), released_(std::move(released)) {
  SC_HAS_PROCESS(SyncRegisters);
  SC_METHOD(release);
  sensitive << enough_;
  dont_initialize();
}

void SyncRegisters::Register::count_until(Cycles time) {
  for (; counted < arrivals.size() && arrivals[counted] <= time; ++counted) ++held;
  if (2 * counted < arrivals.size()) return;
  arrivals.erase(arrivals.begin(), arrivals.begin() + counted);
  counted = 0;
}

SyncRegisters::Register& SyncRegisters::at(int index) {
  registers_.resize(kEventRegisters);
  return registers_[index];
}

void SyncRegisters::signal(int index, Cycles arrival) {
  Register& target = at(index);
  target.count_until(kernel_.now() - 1);
  target.arrivals.insert(std::upper_bound(target.arrivals.begin() + target.counted, target.arrivals.end(), arrival),
                         arrival);
  if (&target == blocked_on_) schedule_release();
}

bool SyncRegisters::take(int index, int64_t tokens, Cycles start) {
  Register& target = at(index);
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

// A token may bring the release forward. One that does not must not notify: the release may be about to run.
void SyncRegisters::schedule_release() {
  if (blocked_on_->count() < wanted_) return;
  const Cycles enough = blocked_on_->arrivals[blocked_on_->counted + (wanted_ - blocked_on_->held - 1)];
  if (enough >= release_at_) return;
  release_at_ = enough;
  enough_.notify(kernel_.until(enough));
}

void SyncRegisters::release() {
  blocked_on_->count_until(kernel_.now());
  blocked_on_->held -= wanted_;
  blocked_on_ = nullptr;
  release_at_ = kUnknown;
  kernel_.guard(released_);
}

void SyncRegisters::record(Snapshot& snapshot) const {
  snapshot.add(std::ssize(registers_));
  for (const Register& each : registers_) {
    const auto coming = std::upper_bound(each.arrivals.begin() + each.counted, each.arrivals.end(), snapshot.now());
    snapshot.add(each.count());
    snapshot.add(each.arrivals.end() - coming);
    std::for_each(coming, each.arrivals.end(), [&](Cycles arrival) { snapshot.add_time(arrival); });
  }
}

}  // namespace pimcycle::model
