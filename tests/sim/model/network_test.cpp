#include <gtest/gtest.h>

#include <set>

#include "compiler/target/routing.h"
#include "tests/sim/model/support/random_case.h"
#include "tests/sim/model/support/round_chip.h"

namespace pimcycle {
namespace {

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
