// A core's event registers. Tokens from several cores become known out of order, so a wait that finds too few at its
// start is settled by the kernel, at the time of the token that completes it.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "compiler/target/isa.h"
#include "sim/model/alarms.h"
#include "sim/model/snapshot.h"

namespace pimcycle::model {

class SyncRegisters final : public sc_core::sc_module, public Sleeper {
 public:
  // `released` is called when a wait that take() left blocked has its tokens.
  SyncRegisters(const sc_core::sc_module_name& name, Alarms& alarms, std::function<void()> released);

  void signal(int index, Cycles arrival);

  // Returns whether the tokens were there at `start`.
  bool take(int index, int64_t tokens, Cycles start);

  void wake() override;
  void record(Snapshot& snapshot) const;

 private:
  struct Register {
    int64_t held = 0;
    std::vector<Cycles> arrivals;  // in order; those before `counted` are in `held`
    size_t counted = 0;

    int64_t count() const { return held + static_cast<int64_t>(arrivals.size() - counted); }
    void count_until(Cycles time);
  };

  void schedule_release();

  Alarms& alarms_;
  std::function<void()> released_;
  std::array<Register, kEventRegisters> registers_;
  Register* blocked_on_ = nullptr;
  int64_t wanted_ = 0;
  Cycles release_at_ = kUnknown;
};

}  // namespace pimcycle::model
