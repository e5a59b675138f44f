// A core's event registers. Tokens from several cores become known out of order, so a wait that finds too few at its
// start is settled by the kernel, at the time of the token that completes it.
#pragma once

#include <functional>
#include <vector>

#include "sim/model/kernel.h"
#include "sim/model/snapshot.h"

namespace pimcycle::model {

class SyncRegisters : public sc_core::sc_module {
 public:
  // `released` is called when a wait that take() left blocked has its tokens.
  SyncRegisters(const sc_core::sc_module_name& name, const Kernel& kernel, std::function<void()> released);

  void signal(int index, Cycles arrival);

  // Returns whether the tokens were there at `start`.
  bool take(int index, int64_t tokens, Cycles start);

  bool release_pending() const { return release_at_ != kUnknown; }
  void record(Snapshot& snapshot) const;

 private:
  struct Register {
    int64_t held = 0;
    std::vector<Cycles> arrivals;  // in order; those before `counted` are in `held`
    size_t counted = 0;

    int64_t count() const { return held + static_cast<int64_t>(arrivals.size() - counted); }
    void count_until(Cycles time);
  };

  Register& at(int index);
  void schedule_release();
  void release();

  const Kernel& kernel_;
  std::function<void()> released_;
  std::vector<Register> registers_;  // empty until one is used
  Register* blocked_on_ = nullptr;
  int64_t wanted_ = 0;
  Cycles release_at_ = kUnknown;
  sc_core::sc_event enough_;
};

}  // namespace pimcycle::model
