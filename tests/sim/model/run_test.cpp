// Whole runs: steady state, limits, accounts, traces and failures.
#include <gmock/gmock.h>

#include <thread>

#include "compiler/target/errors.h"
#include "compiler/target/value.h"
#include "sim/model/simulate.h"
#include "tests/sim/model/support/random_case.h"
#include "tests/sim/model/support/round_chip.h"

namespace pimcycle {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const std::vector<std::string> kPair = {"vrelu r2, r1, 16|send r2, 1, 32", "recv r1, 0, 32|mvmul r2, r1, 0, 8"};
constexpr double kPairInterval = kPreamble + 122 + 1033;
constexpr double kPairLatency = kFirstIssue + 132 + 142 + 1033;

double stall(const TimeShare& share, Stall cause) { return share.stall_ns[static_cast<size_t>(cause)]; }

// Each core's whole list is one layer.
Program with_layers(Program program, const std::vector<std::string>& names) {
  program.manifest.emplace();
  for (CoreProgram& core : program.cores) {
    program.manifest->layers.push_back({names[core.id]});
    program.manifest->purposes.push_back({core.id});
    core.purposes.assign(core.code.size(), core.id);
  }
  return program;
}

TEST(SteadyState, IsExactOnceTheStateRepeats) {
  const SteadyState steady = *simulate(round_program(kPair), round_chip()).steady;
  EXPECT_TRUE(steady.interval_exact);
  EXPECT_EQ(steady.interval_ns, kPairInterval);
  EXPECT_EQ(steady.period_generations, 1);
  EXPECT_EQ(steady.latency_ns, kPairLatency);
}

TEST(SteadyState, LatencySpansThePipelinesDepth) {
  Program program = round_program(kPair);
  program.manifest = Manifest{.pipeline_depth = 3};
  EXPECT_EQ(simulate(program, round_chip()).steady->latency_ns, kPairLatency + 3 * kPairInterval);
}

TEST(SteadyState, IsEstimatedForCoresThatDriftApart) {
  const SteadyState steady = *simulate(round_program({"vrelu r2, r1, 16", "mvmul r2, r1, 0, 8"}), round_chip()).steady;
  EXPECT_FALSE(steady.interval_exact);
  EXPECT_EQ(steady.interval_ns, kPreamble + 1033);
}

TEST(SteadyState, AProgramWithNothingToDoTakesNoTime) {
  const Simulation result = simulate(round_program({"", ""}), round_chip());
  EXPECT_EQ(result.makespan_ns, 0);
  EXPECT_EQ(result.steady->interval_ns, 0);
}

TEST(TimeLimit, CountsTheFewestGenerationsThatAnActiveCoreCompleted) {
  const Program program = round_program({kPair[0], kPair[1], "", "nop"});
  const double third_ends = kPairLatency + 2 * kPairInterval;
  EXPECT_EQ(simulate(program, round_chip(), {.time_limit_ns = third_ends - 1}).generations, 2);
  const Simulation result = simulate(program, round_chip(), {.time_limit_ns = third_ends});
  EXPECT_EQ(result.generations, 3);
  EXPECT_EQ(result.makespan_ns, third_ends);
}

TEST(TimeLimit, ChargesTheEnergyOfWhatHasIssued) {
  Arch arch = round_chip();
  arch.core.vector.alu_energy_pj = 1;
  const Program program = round_program({"vrelu r2, r1, 16|vrelu r2, r1, 16"});
  EXPECT_EQ(simulate(program, arch, {.time_limit_ns = kFirstIssue + 264 + kPreamble + 1}).energy_pj, 3);
}

TEST(Accounts, NameTheCauseOfEachStall) {
  const Simulation result = simulate(with_layers(round_program(kPair), {"a", "b"}), round_chip(), {.generations = 1});
  const TimeShare& receiver = result.cores[1].time;
  EXPECT_EQ(stall(receiver, Stall::partner), 132);
  EXPECT_EQ(stall(receiver, Stall::network), 100);
  EXPECT_EQ(receiver.busy_ns, kFirstIssue + 42 + 1033);
  EXPECT_EQ(result.cores[0].time.idle_ns, 80 + 1033);
  EXPECT_EQ(result.cores[1].units[static_cast<size_t>(Unit::matrix)].busy_ns, 1033);
  EXPECT_EQ(result.cores[1].local_port_busy_ns, 40 + 30);
  EXPECT_EQ(result.layers[1].time.stall_ns, receiver.stall_ns);
  EXPECT_EQ(result.layers[1].time.busy_ns, kPreamble + 42 + 1033);
  EXPECT_EQ(result.layers[1].instructions, kPreamble + 2);
}

TEST(Accounts, TheIssueStageTellsHazardsFromBusyUnits) {
  const Program program = round_program({"vrelu r2, r1, 16|vrelu r4, r3, 16|lmv r5, r4, 16"});
  const TimeShare stage = simulate(program, round_chip(8), {.generations = 1}).cores[0].units[0];
  EXPECT_EQ(stall(stage, Stall::busy_unit), 130);
  EXPECT_EQ(stall(stage, Stall::hazard), 131);
}

TEST(Energy, IsChargedByComponent) {
  Arch arch = round_chip();
  arch.core.local_memory.read_energy_pj = 1;
  arch.core.local_memory.write_energy_pj = 10;
  arch.core.local_memory.static_power_mw = 2;
  arch.core.vector = {16, 100, 1, 10, 100};
  arch.core.matrix.crossbar.read_power_mw = 2;
  arch.core.matrix.adc.dynamic_power_mw = 3;
  arch.core.control.fetch_power_mw = 1;
  arch.core.control.scalar_power_mw = 100;
  arch.interconnect.hop_energy_pj = 5;
  const Simulation result = simulate(round_program(kPair), arch, {.generations = 2});
  const ByComponent& dynamic = result.dynamic_energy_pj;
  EXPECT_EQ(dynamic.of(Component::local_memory), 2 * (4 * 1 + 4 * 10));
  EXPECT_EQ(dynamic.of(Component::vector), 2 * 121);
  EXPECT_EQ(dynamic.of(Component::crossbar), 2 * 2 * 995);
  EXPECT_EQ(dynamic.of(Component::adc), 2 * 3 * 16);
  EXPECT_EQ(dynamic.of(Component::control), 2 * (20 + 14 * 100));
  EXPECT_EQ(dynamic.of(Component::interconnect), 2 * 4 * 5);
  EXPECT_EQ(result.static_energy_pj.total(), 2 * 2 * result.makespan_ns);
  EXPECT_EQ(simulate(round_program(kPair), arch).steady->energy_per_inference_pj,
            dynamic.total() / 2 + 4 * kPairInterval);
}

TEST(Energy, RewritingReportsTimeEnergyAndWear) {
  Arch arch = round_chip();
  arch.core.matrix.crossbar.write_energy_pj = 2;
  const CrossbarWrites writes =
      simulate(round_program({"xbwrite r0, 0|xbwrite r0, 1|xbwrite r0, 2"}), arch, {.generations = 5}).crossbar_writes;
  EXPECT_EQ(writes.time_ns, 15 * 1600);
  EXPECT_EQ(writes.energy_pj, 15 * 256 * 2);
  EXPECT_EQ(writes.writes_per_cell, 5);
}

TEST(Trace, KeepsToItsWindowCoresAndSize) {
  const Program program = round_program(kPair);
  const auto traced = [&](const TraceOptions& options) {
    return *simulate(program, round_chip(), {.generations = 3, .trace = options}).trace;
  };
  EXPECT_EQ(traced({}).events.size(), 12);
  EXPECT_TRUE(traced({.max_events = 5}).truncated);
  const Trace trace = traced({.from_ns = 500, .to_ns = 600, .cores = {1}});
  ASSERT_EQ(trace.events.size(), 1);
  EXPECT_EQ(trace.events[0].op, Opcode::mvmul);
  EXPECT_EQ(trace.events[0].end_ns, kPairLatency);
}

TEST(Trace, IsJsonInWhichNamesStayText) {
  const std::string name = "a\"},\n\\</script>";
  const Program program = with_layers(round_program(kPair), {name, "\xff"});
  const Trace trace = *simulate(program, round_chip(), {.generations = 1, .trace = TraceOptions{}}).trace;
  const Value first = parse_json(perfetto_json(trace, program), "trace").at("traceEvents").list().front();
  EXPECT_EQ(first.at("args").at("layer").text(), name);
  EXPECT_EQ(first.at("ts").real(), kFirstIssue / 1000);
  EXPECT_EQ(first.at("dur").real(), 0.132);
  EXPECT_TRUE(parse_json(perfetto_json({}, program), "trace").at("traceEvents").list().empty());
}

TEST(Runs, DoNotDisturbOneAnotherFromAnyThread) {
  const auto figures = [](uint32_t seed) {
    const RandomCase one = random_case(seed, {.rob_size = 4, .topology = Topology::mesh, .global_memory = true});
    const Simulation result = simulate(one.program, one.arch, {.generations = 20});
    return std::pair(result.makespan_ns, result.contention.link_ns);
  };
  const auto expected = figures(1);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_NE(figures(2), expected);
      EXPECT_EQ(figures(1), expected);
    });
  }
}

TEST(Runs, ProgressCancelsWithItsOwnException) {
  struct Cancelled {};
  const Progress cancel = [](std::string_view /*activity*/, double /*share*/) { throw Cancelled(); };
  EXPECT_THROW(simulate(round_program(kPair), round_chip(), {.generations = 1'000'000'000}, cancel), Cancelled);
  EXPECT_EQ(simulate(round_program(kPair), round_chip(), {.generations = 1}).makespan_ns, kPairLatency);
}

TEST(Runs, ADeadlockIsAFaultUnderATimeLimitToo) {
  const Program program = round_program({"recv r1, 1, 16", "recv r1, 0, 16", "vrelu r2, r1, 16"});
  EXPECT_THAT([&] { simulate(program, round_chip(), {.time_limit_ns = 1e4}); },
              ThrowsMessage<ProgramFault>(HasSubstr("wait for one another")));
}

TEST(Runs, TimesBeyondTheClockAreRefused) {
  Arch arch = round_chip();
  arch.core.vector.latency_cycles = int64_t{1} << 40;
  const auto run = [&](const std::string& code) { simulate(round_program({code}), arch, {.generations = 10'000}); };
  EXPECT_THAT([&] { run("vrelu r2, r1, 1000000000"); }, ThrowsMessage<InputError>(HasSubstr("core 0, instruction 8")));
  EXPECT_THAT([&] { run("vrelu r2, r1, 16"); }, ThrowsMessage<InputError>(HasSubstr("fewer generations")));
}

}  // namespace
}  // namespace pimcycle
