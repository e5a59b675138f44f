#include "sim/model/kernel.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include <algorithm>
#include <cmath>

#include "compiler/target/errors.h"

// SystemC's library refers to this, though its main() is never the one that runs. A program may have its own.
extern "C" [[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }

namespace pimcycle::model {
namespace {

constexpr double kTicksPerNs = 1000;  // SystemC's default resolution

std::mutex& kernel_mutex() {
  static std::mutex mutex;
  return mutex;
}

// Each time that it leaves a thread, SystemC 2.3.4 tells AddressSanitizer that the main stack is empty. This puts it
// right.
class StackKeeper {
#ifdef __SANITIZE_ADDRESS__
 public:
  StackKeeper() {
    declare(&bottom_, &size_);
    declare(nullptr, nullptr);
  }
  ~StackKeeper() { declare(nullptr, nullptr); }

 private:
  void declare(const void** old_bottom, size_t* old_size) const {
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, bottom_, size_);
    __sanitizer_finish_switch_fiber(fake_stack, old_bottom, old_size);
  }

  const void* bottom_ = nullptr;
  size_t size_ = 0;
#endif
};

}  // namespace

Kernel::Kernel(double period_ns)
    : lock_(kernel_mutex()),
      outer_(sc_core::sc_curr_simcontext),
      outer_default_(sc_core::sc_default_global_context),
      context_(new sc_core::sc_simcontext),
      ticks_per_cycle_(std::max(1LL, std::llround(period_ns * kTicksPerNs))) {
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context_;
  sc_core::sc_report_handler::set_actions(sc_core::SC_FATAL, sc_core::SC_THROW);  // it would abort the process
  sc_core::sc_report_handler::set_actions(sc_core::SC_ID_NO_SC_START_ACTIVITY_, sc_core::SC_DO_NOTHING);  // no code
}

Kernel::~Kernel() {
  delete context_;
  sc_core::sc_curr_simcontext = outer_;
  sc_core::sc_default_global_context = outer_default_;
}

void Kernel::run(std::optional<Cycles> most) const {
  {
    [[maybe_unused]] const StackKeeper keeper;
    most ? sc_core::sc_start(until(now() + *most), sc_core::SC_EXIT_ON_STARVATION) : sc_core::sc_start();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Kernel::wind_up() const {
  if (context_->sim_status() != sc_core::SC_SIM_OK) return;
  [[maybe_unused]] const StackKeeper keeper;
  try {
    for (int delta = 0; delta < 2; ++delta) sc_core::sc_start(sc_core::SC_ZERO_TIME);  // one to notify, one to run
  } catch (const sc_core::sc_report&) {
    return;  // a user's process failed, but the run is over
  }
}

sc_core::sc_time Kernel::until(Cycles cycle) const {
  uint64_t tick = 0;
  if (__builtin_mul_overflow(static_cast<uint64_t>(cycle), ticks_per_cycle_, &tick) || tick >= kLastTick) {
    throw InputError("the simulated time would pass 53 days, where SystemC's clock ends; simulate fewer generations");
  }
  last_tick_ = tick;
  last_cycle_ = cycle;
  const uint64_t now = context_->time_stamp().value();
  return sc_core::sc_time::from_value(tick > now ? tick - now : 0);
}

}  // namespace pimcycle::model
