#include <gtest/gtest.h>

#include "compiler/proof/periodic.h"
#include "tests/compiler/proof/boost_ratio.h"

namespace pimcycle {
namespace {

TEST(Solver, AgreesWithBoostOnLargeGraphs) {
  constexpr uint32_t kNodes = 10'000;
  for (uint32_t seed = 0; seed < 4; ++seed) {
    const std::vector<PeriodicEdge> edges = random_periodic_graph(kNodes, seed % 2 ? kNodes / 2 : 50, seed);
    const double expected = BoostGraph(kNodes, edges).maximum_cycle_ratio();
    EXPECT_NEAR(solve_periodic(kNodes, edges).ratio.value(), expected, 1e-9 * expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace pimcycle
