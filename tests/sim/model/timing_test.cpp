// One test for each timing rule, with cycles worked out by hand on the round chip.
#include <gtest/gtest.h>

#include <set>

#include "compiler/target/routing.h"
#include "sim/model/simulate.h"
#include "tests/sim/model/support/random_case.h"
#include "tests/sim/model/support/round_chip.h"

namespace pimcycle {
namespace {

using Times = std::vector<double>;

// When each core finishes, counted from the first issue after the preamble.
Times finishes(const std::vector<std::string>& cores, const Arch& arch = round_chip()) {
  Times times;
  for (const CoreStats& core : simulate(round_program(cores), arch, {.generations = 1}).cores)
    times.push_back(core.finish_ns - kFirstIssue);
  return times;
}

double time_of(const std::string& code, int64_t rob_size = 1) { return finishes({code}, round_chip(rob_size)).front(); }

TEST(Steps, VectorInstructionReadsComputesWritesAndEndsTwoCyclesLater) {
  EXPECT_EQ(time_of("vrelu r2, r1, 16"), 10 + 100 + 20 + 2);
  EXPECT_EQ(time_of("vrelu r2, r1, 17"), 20 + 200 + 40 + 2);
  EXPECT_EQ(time_of("vvadd r3, r1, r2, 16"), 2 * 10 + 100 + 20 + 2);
  EXPECT_EQ(time_of("vvdmul r3, r1, r2, 32"), 2 * 20 + 200 + 20 + 2);
  EXPECT_EQ(time_of("vsoftmax r2, r1, 16"), 10 + 5 * 100 + 20 + 2);
  EXPECT_EQ(time_of("vmatvec r3, r1, r2, 4, 16"), 5 * 10 + 4 * 100 + 20 + 2);
}

TEST(Steps, MultiplyPassesTheSlotFirst) { EXPECT_EQ(time_of("mvmul r2, r1, 0, 8"), 1 + 10 + 1000 + 20 + 2); }

TEST(Steps, MultiplyOverlapsItsFrontAndBackOnlyWhenPipelined) {
  Arch arch = round_chip();
  arch.core.matrix.dac.bits = 3;  // three steps, each 997 cycles in front and 3 at the back
  EXPECT_EQ(finishes({"mvmul r2, r1, 0, 8"}, arch), Times{33 + 1000 + 2 * 997});
  arch.core.matrix.pipelined = false;
  EXPECT_EQ(finishes({"mvmul r2, r1, 0, 8"}, arch), Times{33 + 3 * 1000});
}

TEST(Steps, LocalTransfersUseOnlyThePort) {
  EXPECT_EQ(time_of("lldi r1, 0, 32"), 40 + 2);
  EXPECT_EQ(time_of("lmv r2, r1, 32"), 20 + 40 + 2);
}

TEST(Steps, EachStepIsRoundedUpToWholeCoreCycles) {
  Arch arch = round_chip();
  arch.core.local_memory.period_ns = 0.33;
  EXPECT_EQ(finishes({"lmv r2, r1, 16"}, arch), Times{4 + 7 + 2});
}

TEST(Steps, LaterGenerationsStartWithTheWidthsThatTheLastLeft) {
  Program program = round_program({"vrelu r2, r1, 16|setbw 16, 16"});
  program.cores[0].code.edit().erase(program.cores[0].code.edit().begin());
  EXPECT_EQ(simulate(program, round_chip(), {.generations = 3}).makespan_ns, 2 + 3 * kPreamble + 102 + 2 * 162);
}

TEST(Issue, ScalarsTakeACycleAndDoNotPassAFullReorderBuffer) {
  EXPECT_EQ(time_of("lldi r1, 0, 16|sldi r9, 1|nop|lldi r2, 0, 16"), 22 + 2 + 22);
  EXPECT_EQ(time_of("lldi r1, 0, 16|sldi r9, 1|nop|lldi r2, 0, 16", 2), 21 + 22);
}

TEST(Issue, ACoreThatEndsOnAScalarOrIsEmptyFinishes) {
  EXPECT_EQ(finishes({"lldi r1, 0, 16|sldi r9, 1", "", "nop"}), (Times{23, -kFirstIssue, 1}));
}

TEST(Issue, ArrayGroupsRunSideBySideAndShareThePort) {
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|mvmul r3, r1, 1, 8", 2), 1033 + 20);
}

TEST(Issue, AnMvmulForABusyGroupHoldsTheSlot) {
  // The second starts at 1032. The third issues then, and its write follows the second's.
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|mvmul r3, r1, 0, 8|mvmul r4, r1, 1, 8", 8), 1032 + 1030 + 20 + 2);
}

TEST(Issue, EntriesRetireInOrder) {
  const std::string code = "mvmul r2, r1, 0, 8|lldi r3, 0, 16|vrelu r5, r4, 16";
  EXPECT_EQ(time_of(code, 2), 1033 + 132);
  EXPECT_EQ(time_of(code, 3), 1033);
}

TEST(Hazards, EveryOverlapWithAWriteWaitsForTheEnd) {
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|vrelu r3, r2, 16", 8), 1033 + 132);
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|vrelu r1, r3, 16", 8), 1033 + 132);
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|vrelu r2, r3, 16", 8), 1033 + 132);
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|vrelu r3, r1, 16", 8), 1033);
}

TEST(Hazards, BuffersThatOnlyTouchDoNotConflict) {
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|vrelu r3, r2, 16, 2, 16", 8), 1033);
  EXPECT_EQ(time_of("mvmul r2, r1, 0, 8|vrelu r3, r2, 16, 2, 15", 8), 1033 + 132);
}

TEST(Hazards, AStrideWidensWhatIsRead) {
  EXPECT_EQ(time_of("sldi r9, 66|mvmul r2, r5, 0, 8|vmv r3, r1, r9, 16", 8), 1 + 1033);
  EXPECT_EQ(time_of("sldi r9, 67|mvmul r2, r5, 0, 8|vmv r3, r1, r9, 16", 8), 1 + 1033 + 132);
}

TEST(Hazards, ALoadedAddressConflictsWithEverything) {
  EXPECT_EQ(time_of("sld r4, r0|mvmul r2, r1, 0, 8|vrelu r3, r4, 16", 8), 1 + 1033 + 132);
}

TEST(Hazards, RewritingCrossbarsExcludesEveryMultiply) {
  EXPECT_EQ(time_of("mvmul r2, r1, 1, 8|xbwrite r0, 0|mvmul r3, r1, 2, 8", 8), 1033 + 2932 + 1033);
}

TEST(Port, AnOlderWriteWaitsForAYoungerOneThatCameFirst) {
  // The fill asks at cycle 1, and has the port from 10 to 210. The result was ready at 110.
  EXPECT_EQ(time_of("vrelu r2, r1, 16|lldi r3, 0, 160", 2), 210 + 20 + 2);
}

TEST(GlobalMemory, EachFormTakesItsSteps) {
  EXPECT_EQ(time_of("ld r1, r0, 32"), 50 + 60 + 100 + 40 + 2);
  EXPECT_EQ(time_of("st r0, r1, 32"), 20 + 100 + 80 + 3);
  EXPECT_EQ(time_of("ldrow r1, r0, r2, 8, 32"), 10 + 252);
  EXPECT_EQ(time_of("xbwrite r0, 0"), 50 + 16 * 30 + 16 * 50 + 16 * 100 + 2);
}

TEST(GlobalMemory, TheReplyIsFreeIfTheChipSaysSo) {
  Arch arch = round_chip();
  arch.interconnect.charge_load_reply = false;
  EXPECT_EQ(finishes({"ld r1, r0, 32"}, arch), Times{152});
}

TEST(GlobalMemory, ServesInOrderOfArrivalAndTheLowerCoreOnATie) {
  EXPECT_EQ(finishes({"ld r1, r0, 32", "ld r1, r0, 32"}), (Times{252, 312}));
  EXPECT_EQ(finishes({"nop|ld r1, r0, 32", "ld r1, r0, 32"}), (Times{312, 252}));
}

TEST(GlobalMemory, BanksServeSideBySide) {
  Arch arch = round_chip();
  arch.global_memory.banks = 2;
  const std::string load = "|ld r1, r8, 32";
  EXPECT_EQ(finishes({"sldi r8, 0" + load, "sldi r8, 256" + load, "sldi r8, 512" + load}, arch),
            (Times{253, 253, 313}));
}

TEST(Exchange, SenderEndsWithoutWaitingForDelivery) {
  EXPECT_EQ(finishes({"send r1, 1, 32", "recv r1, 0, 32"}), (Times{20 + 20 + 20 + 2, 60 + 40 + 40 + 2}));
}

TEST(Exchange, GrantWaitsForTheReceiver) {
  EXPECT_EQ(finishes({"send r1, 1, 32", "vrelu r2, r1, 16|recv r1, 0, 32"}), (Times{132 + 42, 132 + 122}));
}

TEST(Exchange, NextRequestQueuesBehindTheData) {
  // The first data leaves the queue at 100, though its send ended at 62.
  EXPECT_EQ(finishes({"send r1, 1, 32|send r1, 2, 32", "recv r1, 0, 32", "recv r1, 0, 32"}), (Times{162, 142, 242}));
}

TEST(Exchange, YoungerWorkRunsWhileATransferWaits) {
  EXPECT_EQ(finishes({"send r1, 1, 32|vrelu r3, r2, 16", "recv r1, 0, 32"}, round_chip(2)), (Times{1 + 132, 142}));
}

TEST(Tokens, WaitEndsAfterTheLastTokenThatItNeeds) {
  EXPECT_EQ(finishes({"sync 1, 0|sync 1, 0", "wait 0, 2"}), (Times{6, 40 + 2}));
  EXPECT_EQ(finishes({"sync 1, 0", "vrelu r2, r1, 16|wait 0, 1"}), (Times{3, 132 + 3}));
}

TEST(Tokens, WaitTakesWhicheverComesFirst) {
  EXPECT_EQ(finishes({"vrelu r2, r1, 16|sync 2, 0", "sync 2, 0", "wait 0, 1|mvmul r2, r1, 0, 8|wait 0, 1"}).back(),
            22 + 1033 + 3);
}

TEST(Links, TwoFlowsTakeTurnsOnTheLinkThatTheyShare) {
  // Each handshake takes 9 + 9, and each read 100. Core 1's ten flits have the middle link from 120 to 130, and arrive
  // at 136. Core 0's ask for it at 123, so they are 7 late. Each write takes 200.
  const std::vector<std::string> cores = {"send r1, 2, 160", "send r1, 3, 160", "recv r1, 0, 160", "recv r1, 1, 160"};
  EXPECT_EQ(finishes(cores, round_row(Topology::mesh)), (Times{120, 120, 143 + 202, 136 + 202}));
  const LinkStats busiest = simulate(round_program(cores), round_row(Topology::mesh), {.generations = 1}).links.front();
  EXPECT_EQ(busiest.name, "link from router 1 to router 2");
  EXPECT_EQ(busiest.busy_ns, 2 * (1 + 10));
  EXPECT_EQ(busiest.wait_ns, 7);
}

TEST(Links, ATorusGoesTheShortWayRound) {
  const std::vector<std::string> cores = {"sync 3, 0", "", "", "wait 0, 1"};
  EXPECT_EQ(finishes(cores, round_row(Topology::mesh)).back(), 2 + 3 * 3 + 1 + 2);
  EXPECT_EQ(finishes(cores, round_row(Topology::torus)).back(), 2 + 3 + 1 + 2);
}

TEST(Links, AllMessagesShareABus) {
  EXPECT_EQ(finishes({"sync 2, 0", "sync 3, 0", "wait 0, 1", "wait 0, 1"}, round_row(Topology::bus)),
            (Times{3, 3, 8, 9}));
}

TEST(Links, TheSlowLinkBetweenChipsSetsThePace) {
  Arch arch = round_row(Topology::mesh);
  arch.interconnect.chips = 2;
  // From core 1 to its gateway, across in 50, and from core 2 to core 3; 4 for each flit.
  const auto message = [](double flits) { return 2 + 3 + 50 + 3 + 4 * flits; };
  EXPECT_EQ(finishes({"", "send r1, 3, 160", "", "recv r1, 1, 160"}, arch).back(),
            2 * message(1) + 100 + message(10) + 202);
}

TEST(Network, AMessageThatMeetsNoOtherTakesTheSumOfItsRoute) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Arch arch = random_case(seed, {.topology = static_cast<Topology>(1 + seed % 3), .most_cores = 20}).arch;
    const Network network(arch);
    for (int source = -1; source < arch.cores; ++source) {
      for (int target = 0; target < arch.cores; ++target) {
        const int from = source < 0 ? kGlobalMemory : source;
        Cycles head = network.launch();
        Cycles tail = network.injection(7);
        std::set<int32_t> links;
        for (const Hop& hop : network.route(from, target)) {
          head += hop.latency;
          tail = hop.occupancy(7);
          ASSERT_TRUE(links.insert(hop.link).second && hop.link < network.links());
        }
        ASSERT_EQ(network.message(from, target, 100), head + tail) << "seed " << seed;
      }
    }
  }
}

TEST(Network, RoutesGoAlongTheRowFirst) {
  Arch arch = round_row(Topology::mesh, 9);
  arch.interconnect.columns = 3;
  const Network network(arch);
  const std::vector<Hop> route = network.route(8, 4);
  ASSERT_EQ(route.size(), 2);
  EXPECT_EQ(network.link_name(route[0].link), "link from router 8 to router 7");
  EXPECT_EQ(network.link_name(route[1].link), "link from router 7 to router 4");
}

TEST(Network, CrossingChipsCostsUnderTheTableToo) {
  Arch arch = round_chip();
  arch.interconnect.chips = 2;
  arch.interconnect.chip_energy_pj = 7;
  const Network network(arch);
  EXPECT_EQ(network.message(0, 1, 32), 2 * 20);
  EXPECT_EQ(network.message(0, 2, 32), 2 * (20 + 4) + 50);
  EXPECT_EQ(network.message_energy_pj(0, 2, 32), 2 * 7);
}

}  // namespace
}  // namespace pimcycle
