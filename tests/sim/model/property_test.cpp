// Seeded random programs on random chips.
#include <gtest/gtest.h>

#include <numeric>

#include "sim/model/simulate.h"
#include "tests/sim/model/support/clocked_reference.h"
#include "tests/sim/model/support/random_case.h"

namespace pimcycle {
namespace {

double total(const TimeShare& share) {
  return std::accumulate(share.stall_ns.begin(), share.stall_ns.end(), share.busy_ns + share.idle_ns);
}

void expect_parts_of(const TimeShare& share, double whole) {
  EXPECT_NEAR(total(share), whole, 1e-9 * whole);
  EXPECT_GE(std::min({share.busy_ns, share.idle_ns, std::ranges::min(share.stall_ns)}), 0);
}

TEST(RandomPrograms, RunningAheadGivesTheTimesOfAClockedModel) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    CaseKind kind = random_kind(seed);
    kind.empty_messages = false;
    const auto [program, arch] = random_case(seed, kind);
    const std::vector<Cycles> expected = clocked_finish_times(program, arch, 3);
    const Simulation result = simulate(program, arch, {.generations = 3});
    for (size_t core = 0; core < expected.size(); ++core) {
      ASSERT_EQ(result.cores[core].finish_ns, expected[core] * arch.core.period_ns)
          << "seed " << seed << ", core " << core;
    }
  }
}

TEST(RandomPrograms, BusyStallAndIdleAddUpToTheMakespan) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const auto [program, arch] = random_case(seed, random_kind(seed));
    const Simulation result = simulate(
        program, arch, seed % 2 ? SimulationOptions{.generations = 3} : SimulationOptions{.time_limit_ns = 2000});
    for (const CoreStats& core : result.cores) {
      expect_parts_of(core.time, result.makespan_ns);
      for (const TimeShare& unit : core.units) expect_parts_of(unit, result.makespan_ns);
    }
  }
}

// A traced core steps from instruction to instruction, and an untraced one from transfer to transfer.
TEST(RandomPrograms, TracingChangesNoFigure) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    CaseKind kind = random_kind(seed);
    kind.rob_size = 1;
    const auto [program, arch] = random_case(seed, kind);
    const Simulation plain = simulate(program, arch, {.generations = 3});
    const Simulation traced = simulate(program, arch, {.generations = 3, .trace = TraceOptions{}});
    ASSERT_EQ(plain.makespan_ns, traced.makespan_ns);
    for (size_t core = 0; core < plain.cores.size(); ++core) {
      EXPECT_EQ(plain.cores[core].time, traced.cores[core].time);
      EXPECT_EQ(plain.cores[core].units, traced.cores[core].units);
    }
  }
}

TEST(RandomPrograms, AnExactIntervalIsTheGrowthOfTheMakespanOverWholePeriods) {
  int exact = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    const auto [program, arch] = random_case(seed, random_kind(seed));
    const Simulation result = simulate(program, arch, {.budget_steps = 8'000});
    if (!result.steady->interval_exact) continue;
    ++exact;
    const int64_t more = 5 * result.steady->period_generations;
    const double before = simulate(program, arch, {.generations = result.generations}).makespan_ns;
    const double after = simulate(program, arch, {.generations = result.generations + more}).makespan_ns;
    EXPECT_EQ(before, result.makespan_ns) << "seed " << seed;
    EXPECT_NEAR((after - before) / more, result.steady->interval_ns, 1e-9 * after) << "seed " << seed;
  }
  EXPECT_GT(exact, 60);
}

}  // namespace
}  // namespace pimcycle
