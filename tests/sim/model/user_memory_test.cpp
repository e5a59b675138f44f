#include <gmock/gmock.h>

#include "compiler/target/errors.h"
#include "sim/model/simulate.h"
#include "tests/sim/model/support/round_chip.h"
#include "tests/sim/model/support/user_target.h"

namespace pimcycle {
namespace {

using sc_core::SC_NS;

// It has a clock, which never lets the kernel run dry.
class Target : public UserTarget<UserMemory> {
 public:
  using UserTarget::UserTarget;

 private:
  sc_core::sc_clock clock_{"clock", 100, SC_NS};
};

Simulation run(const std::vector<std::string>& cores, const Transport& transport,
               std::optional<int64_t> generations = 1) {
  return simulate(round_program(cores), round_chip(),
                  {.generations = generations, .budget_steps = 0, .global_memory = [&] {
                     return std::make_unique<Target>("target", transport);
                   }});
}

TEST(UserMemory, SeesEachRequestAtItsTrueTimeAndMayAnnotateADelay) {
  std::vector<std::tuple<double, uint64_t, unsigned, bool>> seen;
  const Simulation result = run({"st r7, r1, 32", "sldi r8, 0|ld r1, r7, 16, 2, 5"}, [&](auto& payload, auto& delay) {
    seen.emplace_back(sc_core::sc_time_stamp() / sc_core::sc_time(1, SC_NS), payload.get_address(),
                      payload.get_data_length(), payload.is_write());
    delay += sc_core::sc_time(6.5, SC_NS);
  });
  EXPECT_EQ(seen, (decltype(seen){{kFirstIssue + 51, 7005, 16, false}, {kFirstIssue + 120, 7000, 32, true}}));
  EXPECT_EQ(result.cores[0].finish_ns, kFirstIssue + 120 + 7 + 3);
  EXPECT_FALSE(result.modelled);
}

TEST(UserMemory, MayWait) {
  const Transport slow = [](auto& /*payload*/, auto& /*delay*/) { sc_core::wait(1000, SC_NS); };
  EXPECT_EQ(run({"ld r1, r0, 16", "ld r1, r0, 16"}, slow).makespan_ns, kFirstIssue + 50 + 2000 + 50 + 22);
  const SteadyState steady = *run({"ld r1, r0, 16", "ld r1, r0, 16"}, slow, std::nullopt).steady;
  EXPECT_EQ(steady.interval_ns, 2000);
  EXPECT_FALSE(steady.interval_exact);
}

TEST(UserMemory, AnErrorResponseIsAFault) {
  const Transport refuse = [](auto& payload, auto& /*delay*/) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  };
  EXPECT_THAT([&] { run({"ld r1, r0, 16"}, refuse); },
              testing::ThrowsMessage<ProgramFault>(testing::HasSubstr("TLM_ADDRESS_ERROR_RESPONSE")));
}

TEST(UserMemory, AFatalReportIsThrownAndDoesNotAbort) {
  EXPECT_THROW(run({"ld r1, r0, 16"}, [](auto& /*payload*/, auto& /*delay*/) { SC_REPORT_FATAL("target", "broken"); }),
               sc_core::sc_report);
}

TEST(UserMemory, ADeadlockEndsThoughItsClockTicksOn) {
  EXPECT_THROW(run({"ld r1, r0, 16|wait 0, 1"}, [](auto& /*payload*/, auto& /*delay*/) {}), ProgramFault);
}

}  // namespace
}  // namespace pimcycle
