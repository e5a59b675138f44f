// The proved bounds against the simulator, on seeded random programs and chips.
#include <gtest/gtest.h>

#include "compiler/proof/prove.h"
#include "sim/model/simulate.h"
#include "tests/sim/model/support/random_case.h"

namespace pimcycle {
namespace {

constexpr int64_t kBudget = 8'000;

class EveryInterconnect : public testing::TestWithParam<Topology> {};

TEST_P(EveryInterconnect, NoRunBreaksItsBounds) {
  for (uint32_t seed = 0; seed < 250; ++seed) {
    SCOPED_TRACE(seed);
    CaseKind kind = random_kind(seed);
    kind.topology = GetParam();
    auto [program, arch] = random_case(seed, kind);
    program.manifest = Manifest{.pipeline_depth = static_cast<int32_t>(seed % 7)};
    const Proof proof = prove(program, arch);
    for (const SimulationOptions& options :
         {SimulationOptions{.budget_steps = kBudget}, {.generations = 1}, {.generations = 2}, {.generations = 60}}) {
      const Feedback feedback = judge(proof, measurement(simulate(program, arch, options)));
      ASSERT_EQ(feedback.verdict, Verdict::holds) << feedback.explanation;
    }
    const Bounds checked = check_certificate(certificate_text(proof, program, arch), program, arch);
    EXPECT_EQ(checked.lower_ns, proof.interval.lower_ns);
    EXPECT_EQ(checked.upper_ns, proof.interval.upper_ns);
  }
}

INSTANTIATE_TEST_SUITE_P(Bounds, EveryInterconnect,
                         testing::Values(Topology::table, Topology::bus, Topology::mesh, Topology::torus));

// In a short program a charge that is missing has few others to hide behind.
TEST(Bounds, CoverEveryWaitAtThePortInShortPrograms) {
  for (uint32_t seed = 0; seed < 10'000; ++seed) {
    auto [program, arch] = random_case(seed, {.rob_size = 2 + seed % 11,
                                              .global_memory = seed % 4 == 0,
                                              .most_cores = 2 + seed % 2,
                                              .most_steps = 3 + seed % 9 / 3 * 3});
    arch.core.local_memory.period_ns = 1 + seed % 10 * (seed % 17 < 12 ? 1 : 6);
    const auto depth = static_cast<int32_t>(seed / 7 % 3);
    const Simulation run = simulate(program, arch, {.generations = depth + 1});
    program.manifest = Manifest{.pipeline_depth = depth};
    const Bounds bounds = prove(program, arch).latency;
    ASSERT_LE(bounds.lower_ns, run.makespan_ns) << "seed " << seed;
    ASSERT_GE(bounds.upper_ns, run.makespan_ns) << "seed " << seed;
  }
}

// Half of the programs have tokens alone, and waits at the ends of their lists, so that cycles span generations.
TEST(Bounds, EqualTheMeasuredFiguresExactlyWhenNothingContends) {
  int repeats = 0;
  int long_periods = 0;
  for (uint32_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    auto [program, arch] = random_case(seed, {.exchanges = seed % 2 == 0, .most_cores = 8, .most_steps = 10});
    program.manifest = Manifest{.pipeline_depth = static_cast<int32_t>(seed % 40)};
    const Proof proof = prove(program, arch);
    const SteadyState steady = *simulate(program, arch, {.budget_steps = kBudget}).steady;
    ASSERT_EQ(proof.interval.lower_ns, proof.interval.upper_ns);
    EXPECT_EQ(proof.latency.lower_ns, steady.latency_ns);
    EXPECT_EQ(proof.latency.upper_ns, steady.latency_ns);
    if (!steady.interval_exact) continue;
    EXPECT_EQ(proof.interval.lower_ns, steady.interval_ns);
    ++repeats;
    long_periods += steady.period_generations > 1;
  }
  EXPECT_GT(repeats, 200);
  EXPECT_GT(long_periods, 3);
}

TEST(Bounds, AreWithinAFactorOfTwoUnderOneContendedBank) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    auto [program, arch] = random_case(seed, {.global_memory = true});
    arch.global_memory.banks = 1;
    const Bounds bounds = prove(program, arch).interval;
    EXPECT_LE(*bounds.upper_ns, 2 * *bounds.lower_ns) << "seed " << seed;
  }
}

}  // namespace
}  // namespace pimcycle
