#include <gmock/gmock.h>

#include <map>

#include "compiler/target/errors.h"
#include "compiler/target/routing.h"
#include "sim/model/simulate.h"
#include "tests/sim/model/support/random_case.h"
#include "tests/sim/model/support/round_chip.h"
#include "tests/sim/model/support/user_target.h"

namespace pimcycle {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Target = UserTarget<UserNetwork>;

Simulation run(const Program& program, const Arch& arch, const Transport& transport, int64_t generations = 1) {
  return simulate(program, arch, {.generations = generations, .network = [&] {
                                    return std::make_unique<Target>("target", transport);
                                  }});
}

Simulation run(const std::vector<std::string>& cores, const Transport& transport) {
  return run(round_program(cores), round_chip(), transport);
}

TEST(UserNetwork, SeesTheThreeMessagesOfAnExchangeAtTheirTrueTimes) {
  std::vector<std::tuple<double, int, int, unsigned>> seen;
  const Simulation result = run({"send r1, 1, 32", "recv r1, 0, 32"}, [&](auto& payload, auto& delay) {
    const Journey& journey = *payload.template get_extension<Journey>();
    seen.emplace_back(sc_core::sc_time_stamp() / sc_time(1, SC_NS), journey.source, journey.target,
                      payload.get_data_length());
    delay += sc_time(100, SC_NS);
  });
  EXPECT_EQ(seen,
            (decltype(seen){{kFirstIssue, 0, 1, 1}, {kFirstIssue + 100, 1, 0, 1}, {kFirstIssue + 220, 0, 1, 32}}));
  EXPECT_EQ(result.makespan_ns, kFirstIssue + 320 + 40 + 2);
  EXPECT_FALSE(result.modelled);
}

TEST(UserNetwork, CallsThatWaitOverlap) {
  const Transport slow = [](auto& /*payload*/, auto& /*delay*/) { sc_core::wait(100, SC_NS); };
  EXPECT_EQ(run({"send r1, 1, 32", "recv r1, 0, 32", "send r1, 3, 32", "recv r1, 2, 32"}, slow).makespan_ns,
            kFirstIssue + 320 + 40 + 2);
}

TEST(UserNetwork, AnErrorResponseOrALostMessageIsAFault) {
  const Transport refuse = [](auto& payload, auto& /*delay*/) {
    payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  };
  const Transport lose = [](auto& /*payload*/, auto& /*delay*/) { sc_core::wait(sc_core::sc_event::none); };
  EXPECT_THAT([&] { run({"ld r1, r0, 16"}, refuse); }, ThrowsMessage<ProgramFault>(HasSubstr("GENERIC_ERROR")));
  EXPECT_THAT([&] { run({"ld r1, r0, 16"}, lose); }, ThrowsMessage<ProgramFault>(HasSubstr("never delivered")));
}

TEST(UserNetwork, OneThatFollowsTheLatencyTableGivesTheBuiltInTimes) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    CaseKind kind = random_kind(seed);
    kind.topology = Topology::table;
    kind.empty_messages = false;
    RandomCase made = random_case(seed, kind);
    made.arch.interconnect.base_latency_ns += 1;
    made.arch.interconnect.memory_latency_ns += 1;
    const Network table(made.arch);
    std::map<int32_t, sc_time> queues;
    const Transport transport = [&](tlm::tlm_generic_payload& payload, sc_time& delay) {
      const Journey& journey = *payload.get_extension<Journey>();
      const sc_time& now = sc_core::sc_time_stamp();
      const sc_time leaves = journey.source == kGlobalMemory ? now : std::max(now, queues[journey.source]);
      const Cycles cycles = table.message(journey.source, journey.target, payload.get_data_length());
      queues[journey.source] = leaves + cycles * sc_time(made.arch.core.period_ns, SC_NS);
      delay = queues[journey.source] - now;
    };
    EXPECT_EQ(run(made.program, made.arch, transport, 5).makespan_ns,
              simulate(made.program, made.arch, {.generations = 5}).makespan_ns)
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace pimcycle
