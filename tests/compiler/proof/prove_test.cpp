// Bounds, bottlenecks, faults and verdicts, worked out by hand on the round chip.
#include "compiler/proof/prove.h"

#include <gmock/gmock.h>

#include "compiler/target/errors.h"
#include "sim/model/simulate.h"
#include "tests/sim/model/support/round_chip.h"

namespace pimcycle {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Cores = std::vector<std::string>;

const Cores kPair = {"vrelu r2, r1, 16|send r2, 1, 32", "recv r1, 0, 32|mvmul r2, r1, 0, 8"};

std::pair<double, double> interval(const Cores& cores, const Arch& arch = round_chip()) {
  const Bounds bounds = prove(round_program(cores), arch).interval;
  return {*bounds.lower_ns, *bounds.upper_ns};
}

std::pair<double, double> exactly(double time) { return {time, time}; }

TEST(Interval, IsExactWhenNothingContends) {
  EXPECT_EQ(interval(kPair), exactly(kPreamble + 122 + 1033));
  EXPECT_EQ(interval({"", ""}), exactly(0));
}

TEST(Interval, MayBeAFractionOfACycleThatSpansGenerations) {
  // Three cores in a ring each signal the next, and wait at the end of the list. The third's token leads to the
  // first's next generation, and so on: a turn takes three generations. Every hop takes 500, then 2 to end the wait.
  Arch arch = round_chip();
  arch.interconnect.base_latency_ns = 500;
  const Proof proof =
      prove(round_program({"nop|sync 1, 0|wait 0, 1", "sync 2, 0|wait 0, 1", "sync 0, 0|wait 0, 1"}), arch);
  EXPECT_EQ(proof.interval.lower_ns, (3 * (502 + kPreamble) + 1) / 3);
  EXPECT_EQ(proof.interval.upper_ns, proof.interval.lower_ns);
  EXPECT_EQ(proof.bottleneck.generations, 3);
}

TEST(Interval, ChargesEachGlobalRequestForItsRivals) {
  const std::string code = "ld r1, r0, 16|mvmul r2, r1, 0, 8";
  EXPECT_EQ(interval({code, code, code}), std::pair(kPreamble + 152 + 1033, kPreamble + 152 + 2 * 30 + 1033));
}

TEST(Interval, AddsTheLoadWhereThatIsLessThanTheCharges) {
  // Each of the ten short loads might wait for the long store, but the store comes only once.
  std::string loads = "nop";
  for (int load = 0; load < 10; ++load) loads += "|ld r1, r0, 16";
  EXPECT_EQ(interval({loads, "st r0, r1, 160"}), std::pair(kPreamble + 1 + 1520, kPreamble + 1 + 1520 + 300 + 400));
}

TEST(Interval, ASaturatedMemoryIsTheLowerBound) {
  Arch arch = round_chip();
  arch.global_memory.read_latency_cycles = 1000;
  const Proof proof = prove(round_program({"ld r1, r0, 16", "ld r1, r0, 16|ld r1, r0, 32"}), arch);
  EXPECT_EQ(proof.interval.lower_ns, 4000);
  EXPECT_EQ(proof.bottleneck.saturated->name, "global memory");
  EXPECT_EQ(proof.bottleneck.cores.front().id, 1);
  EXPECT_EQ(proof.bottleneck.cores.front().share, 0.75);
}

TEST(Interval, AMemoryThatIsUsedInAFixedOrderIsNotContended) {
  const auto [lower, upper] = interval({"ld r1, r0, 16|sync 1, 0|wait 0, 1", "wait 0, 1|ld r1, r0, 16|sync 0, 0"});
  EXPECT_EQ(lower, kPreamble + 2 * (152 + 22));
  EXPECT_EQ(upper, lower);
}

TEST(Interval, CoresOnTheirOwnBanksDoNotContend) {
  Arch arch = round_chip();
  arch.global_memory.banks = 2;
  EXPECT_EQ(interval({"sldi r8, 0|ld r1, r8, 16", "sldi r8, 256|ld r1, r8, 16"}, arch), exactly(kPreamble + 153));
}

TEST(Interval, LinksWithOneSourceDoNotContend) {
  const auto [lower, upper] = interval(kPair, round_row(Topology::mesh));
  EXPECT_EQ(lower, upper);
}

TEST(Interval, TokensThatNothingAwaitsHoldNothingBack) {
  const Proof proof = prove(round_program({"sync 1, 0|sync 1, 0", "nop"}), round_chip());
  EXPECT_EQ(proof.interval.lower_ns, kPreamble + 6);
  EXPECT_THAT(proof.warnings,
              testing::ElementsAre(AllOf(HasSubstr("core 0, instruction 8"), HasSubstr("gets 2 tokens"))));
}

TEST(Interval, ABusyPortIsTheLowerBoundUnderAReorderBuffer) {
  const Proof proof =
      prove(round_program({"mvmul r2, r1, 0, 8|lldi r3, 0, 800|lldi r4, 0, 800|vrelu r6, r5, 16"}), round_chip(8));
  EXPECT_EQ(proof.interval.lower_ns, 2060);
  EXPECT_EQ(proof.loads.front().name, "local port of core 0");
  EXPECT_TRUE(proof.loads.front().contended);
}

TEST(Latency, CountsScalarsAtTheEndThatWaitForAnEntry) {
  const Bounds bounds = prove(round_program({"mvmul r2, r1, 0, 8|sync 0, 0|nop|nop"}), round_chip(2)).latency;
  EXPECT_EQ(bounds.lower_ns, kFirstIssue + 1033 + 2);
  EXPECT_EQ(bounds.upper_ns, bounds.lower_ns);
}

TEST(Bottleneck, SharesTheCriticalCycleAmongCoresLayersAndResources) {
  Program program = round_program(kPair);
  program.manifest = Manifest{.layers = {{"a"}, {"b"}}, .purposes = {{0}, {1}}};
  for (CoreProgram& core : program.cores) core.purposes.assign(core.code.size(), core.id);
  const Bottleneck bottleneck = prove(program, round_chip()).bottleneck;
  const auto is = [](auto id, double share) {
    return testing::FieldsAre(static_cast<int32_t>(id), testing::DoubleNear(share, 1e-9));
  };
  EXPECT_THAT(bottleneck.cores, testing::ElementsAre(is(1, 1)));
  EXPECT_THAT(bottleneck.layers, testing::ElementsAre(is(1, 1)));
  EXPECT_THAT(bottleneck.resources,
              testing::ElementsAre(is(Resource::matrix, 1000 / 1163.0), is(Resource::network, 80 / 1163.0),
                                   is(Resource::local_port, 70 / 1163.0), is(Resource::issue, 13 / 1163.0)));
}

// What the prover says of a deadlock, which the simulator must say too.
std::string fault(const Cores& cores) {
  const auto message = [](const auto& call) {
    try {
      call();
    } catch (const ProgramFault& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  const Program program = round_program(cores);
  std::string proved = message([&] { prove(program, round_chip()); });
  EXPECT_EQ(message([&] { simulate(program, round_chip()); }), proved);
  EXPECT_EQ(message([&] { simulate(program, round_chip(8), {.generations = 1}); }), proved);
  return proved;
}

TEST(Faults, AWaitCycleIsNamedWithoutThoseWhoOnlyWaitForIt) {
  EXPECT_THAT(
      fault({"recv r1, 1, 16", "recv r1, 2, 16|send r1, 2, 16|send r1, 0, 16", "nop|recv r1, 1, 16|send r1, 1, 16"}),
      AllOf(HasSubstr("core 1, instruction 8: recv from core 2\n  core 2, instruction 9: recv from core 1"),
            Not(HasSubstr("core 0"))));
  EXPECT_THAT(fault({"wait 3, 1|send r1, 1, 16", "recv r1, 0, 16|sync 0, 3"}),
              HasSubstr("wait for 1 on event register 3, which core 1 signals"));
}

TEST(Faults, AnUnmatchedExchangeIsNamed) {
  EXPECT_THAT(fault({"send r1, 1, 16|send r1, 1, 16", "recv r1, 0, 16"}),
              AllOf(HasSubstr("core 0, instruction 9: send to core 1"), HasSubstr("no recv left")));
}

TEST(Faults, WaitsThatOutnumberTheirSyncsAreNamed) {
  EXPECT_THAT(fault({"wait 0, 1"}), HasSubstr("nothing signals"));
  EXPECT_THAT(fault({"wait 0, 2", "sync 0, 0"}), HasSubstr("a sync for every token"));
}

TEST(Faults, ASharedRegisterIsNoDeadlockIfAnyTokenWillDo) {
  EXPECT_EQ(fault({"wait 1, 1|sync 2, 0", "vrelu r2, r1, 16|sync 2, 0", "wait 0, 1|sync 0, 1|wait 0, 1"}), "");
}

TEST(Faults, AnExchangeOfTwoSizesIsRefused) {
  Program program = round_program(kPair);
  program.cores[0].code.edit().back().d = 33;
  EXPECT_THAT([&] { prove(program, round_chip()); },
              testing::ThrowsMessage<InputError>(HasSubstr("sends 33 bytes, but core 1, instruction 8")));
}

TEST(Verdict, IsViolatedWhenTheSimulatorAloneChangesATimingRule) {
  const Program program = round_program({"ld r1, r0, 16|mvmul r2, r1, 0, 8"});
  const Proof proof = prove(program, round_chip());
  Arch free_reply = round_chip();
  free_reply.interconnect.charge_load_reply = false;
  Arch reads_twice = round_chip();
  reads_twice.core.matrix.input_reads = 2;
  for (const SimulationOptions& options : {SimulationOptions{}, {.generations = 100}}) {
    const auto feedback = [&](const Arch& simulated) {
      return judge(proof, measurement(simulate(program, simulated, options)));
    };
    EXPECT_EQ(feedback(round_chip()).verdict, Verdict::holds);
    EXPECT_THAT(feedback(free_reply).explanation, HasSubstr("below its proved lower bound"));
    EXPECT_THAT(feedback(reads_twice).explanation, HasSubstr("above its proved upper bound"));
    EXPECT_EQ(feedback(free_reply).verdict, Verdict::violated);
    EXPECT_EQ(feedback(reads_twice).verdict, Verdict::violated);
  }
}

TEST(Verdict, DoesNotHoldAnEstimateAgainstTheBounds) {
  const Program program = round_program(kPair);
  const Proof proof = prove(program, round_chip());
  Measurement measured = measurement(simulate(program, round_chip()));
  *measured.interval_ns += 1;
  EXPECT_EQ(judge(proof, measured).verdict, Verdict::violated);
  measured.interval_exact = false;
  EXPECT_EQ(judge(proof, measured).verdict, Verdict::holds);
  measured.modelled = false;
  EXPECT_EQ(judge(proof, measured).verdict, Verdict::unproved);
}

TEST(Verdict, NamesTheResourceBehindAnExcess) {
  const Program program = round_program({"ld r1, r0, 160|send r1, 1, 16", "ld r1, r0, 160|recv r1, 0, 16"});
  const Feedback feedback = judge(prove(program, round_chip()), measurement(simulate(program, round_chip())));
  EXPECT_GT(feedback.excess_ns, 0);
  EXPECT_GT(feedback.position, 0);
  EXPECT_EQ(feedback.cause, Resource::global_memory);
}

}  // namespace
}  // namespace pimcycle
