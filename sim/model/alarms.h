// Wakes the modules that wait for the kernel to reach a cycle. They share this one process, because SystemC takes
// quadratic time to destroy many.
#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "sim/model/kernel.h"

namespace pimcycle::model {

class Sleeper {
 public:
  virtual void wake() = 0;

 protected:
  ~Sleeper() = default;
};

class Alarms : public sc_core::sc_module {
 public:
  Alarms(const sc_core::sc_module_name& name, const Kernel& kernel) : sc_module(name), kernel_(kernel) {
    SC_HAS_PROCESS(Alarms);
    SC_METHOD(ring);
    sensitive << due_;
  }

  Cycles now() const { return kernel_.now(); }
  bool idle() const { return alarms_.empty(); }

  void set(Sleeper& sleeper, Cycles cycle) {
    const bool is_first = alarms_.empty() || cycle < alarms_.top().cycle;
    alarms_.push({cycle, ++count_, &sleeper});
    if (is_first && !ringing_) kernel_.notify_at(due_, cycle);
  }

 private:
  struct Alarm {
    Cycles cycle = 0;
    uint64_t number = 0;
    Sleeper* sleeper = nullptr;

    bool operator>(const Alarm& other) const {
      return cycle != other.cycle ? cycle > other.cycle : number > other.number;
    }
  };

  void ring() {
    kernel_.guard([&] {
      ringing_ = true;
      for (const Cycles cycle = now(); !alarms_.empty() && alarms_.top().cycle <= cycle;) {
        Sleeper& sleeper = *alarms_.top().sleeper;
        alarms_.pop();
        sleeper.wake();
      }
      ringing_ = false;
      if (!alarms_.empty()) kernel_.notify_at(due_, alarms_.top().cycle);
    });
  }

  const Kernel& kernel_;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms_;
  uint64_t count_ = 0;
  bool ringing_ = true;  // the process runs once as the simulation starts
  sc_core::sc_event due_;
};

}  // namespace pimcycle::model
