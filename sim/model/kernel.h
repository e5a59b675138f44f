// The SystemC kernel of one run, and its time in core cycles.
#pragma once

#include <algorithm>
#include <exception>
#include <mutex>
#include <optional>
#include <systemc>

#include "compiler/target/units.h"

namespace pimcycle::model {

// While it lives, it is the process's only simulation: modules made meanwhile belong to it, and must die before it.
class Kernel {
 public:
  explicit Kernel(double period_ns);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  // Nothing that another module can see happens before this cycle any more. Cores may be far ahead of it.
  Cycles now() const { return cycles(context_->time_stamp()); }

  // Triggers an event in a cycle, or at once if that has passed.
  void notify_at(sc_core::sc_event& event, Cycles cycle) const {
    next_activity_ = std::min(next_activity_, cycle);
    event.notify(until(cycle));
  }

  // The next cycle in which a process other than the running one has anything to do. It is looked up once, and holds
  // from then on for as long as that process runs and notifies only through notify_at().
  void look_up_next_activity() const {
    next_activity_ = cycles(context_->time_stamp() + sc_core::sc_time_to_pending_activity(context_));
  }
  Cycles next_activity() const { return next_activity_; }

  // Rounded up.
  Cycles cycles(const sc_core::sc_time& time) const {
    // Processes ask for the same time again and again, and a division is slow.
    if (time.value() != last_tick_)
      last_cycle_ = ceil_div(std::min<uint64_t>(last_tick_ = time.value(), kLastTick), ticks_per_cycle_);
    return last_cycle_;
  }

  // From now until a cycle; zero for one that has passed. Throws InputError beyond the end of SystemC's time.
  sc_core::sc_time until(Cycles cycle) const;

  // Every process does its work through this. SystemC would turn an exception into a report of its own; this stops the
  // kernel instead, and run() throws the exception as it was.
  template <class Work>
  void guard(Work&& work) const {
    try {
      if (!failure_) work();
    } catch (const sc_core::sc_unwind_exception&) {
      throw;
    } catch (...) {
      failure_ = std::current_exception();
      sc_core::sc_pause();
    }
  }

  // Runs until nothing is left to do, a process pauses the kernel, or `most` cycles have passed.
  void run(std::optional<Cycles> most = std::nullopt) const;
  // Runs what is due now, even after a failure.
  void wind_up() const;
  bool starved() const { return !sc_core::sc_pending_activity(context_); }

 private:
  static constexpr uint64_t kLastTick = uint64_t{1} << 62;

  std::unique_lock<std::mutex> lock_;
  sc_core::sc_simcontext* outer_;
  sc_core::sc_simcontext* outer_default_;
  sc_core::sc_simcontext* context_;
  uint64_t ticks_per_cycle_;
  mutable uint64_t last_tick_ = 0;
  mutable Cycles last_cycle_ = 0;
  mutable Cycles next_activity_ = 0;
  mutable std::exception_ptr failure_;
};

}  // namespace pimcycle::model
