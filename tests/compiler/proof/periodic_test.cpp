#include "compiler/proof/periodic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/compiler/proof/boost_ratio.h"

namespace pimcycle {
namespace {

using Edges = std::vector<PeriodicEdge>;
using Kind = GraphError::Kind;

// Extends a path from `start` in every way that meets no node twice and none below `start`.
void enumerate(const Edges& edges, uint32_t start, uint32_t at, uint32_t visited, Ratio sums, Ratio& best) {
  for (const PeriodicEdge& edge : edges) {
    if (edge.source != at || edge.target < start) continue;
    const Ratio longer{sums.numerator + edge.delay, sums.denominator + edge.distance};
    if (edge.target == start) {
      best = std::max(best, longer);
    } else if (!(visited >> edge.target & 1)) {
      enumerate(edges, start, edge.target, visited | 1U << edge.target, longer, best);
    }
  }
}

// Edges of distance 0 follow a hidden order.
Edges small_graph(std::mt19937_64& random, uint32_t nodes, bool huge) {
  std::vector<uint32_t> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  Edges edges(random() % (3 * nodes));
  for (PeriodicEdge& edge : edges) {
    edge = {static_cast<uint32_t>(random() % nodes), static_cast<uint32_t>(random() % nodes),
            static_cast<int64_t>(random() % 6), static_cast<uint32_t>(random() % 3)};
    if (order[edge.source] >= order[edge.target]) edge.distance = std::max(edge.distance, 1U);
    if (huge) edge.delay = (int64_t{1} << 40) - edge.delay;
    if (huge && edge.distance) edge.distance = UINT32_MAX - random() % 3;
  }
  return edges;
}

int64_t longest_path(const Edges& edges, uint32_t node, int64_t generation) {
  int64_t longest = 0;
  for (const PeriodicEdge& edge : edges) {
    if (edge.target != node || edge.distance > generation) continue;
    longest = std::max(longest, edge.delay + longest_path(edges, edge.source, generation - edge.distance));
  }
  return longest;
}

void expect_evidence(const Edges& edges, const Periodicity& found) {
  const auto [numerator, denominator] = found.ratio;
  EXPECT_EQ(std::gcd(numerator, denominator), 1);
  for (const PeriodicEdge& edge : edges) {
    EXPECT_TRUE(found.potentials[edge.source] >= 0);
    EXPECT_TRUE(found.potentials[edge.target] - found.potentials[edge.source] >=
                Int128{denominator} * edge.delay - Int128{numerator} * edge.distance);
  }
  const std::vector<uint32_t>& cycle = found.critical_cycle;
  ASSERT_EQ(cycle.empty(), numerator == 0);
  Ratio sums{0, 0};
  for (size_t i = 0; i < cycle.size(); ++i) {
    EXPECT_EQ(edges[cycle[i]].target, edges[cycle[(i + 1) % cycle.size()]].source);
    sums = {sums.numerator + edges[cycle[i]].delay, sums.denominator + edges[cycle[i]].distance};
  }
  EXPECT_EQ(sums, found.ratio);
}

TEST(Solver, AgreesWithEnumeratingAllCycles) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 4000; ++round) {
    SCOPED_TRACE(round);
    const auto nodes = static_cast<uint32_t>(1 + random() % 8);
    const Edges edges = small_graph(random, nodes, round % 4 == 0);
    Ratio best;
    int64_t span = 0;
    for (uint32_t node = 0; node < nodes; ++node) {
      enumerate(edges, node, node, 0, {0, 0}, best);
      span = std::max(span, longest_path(edges, node, 0));
    }
    const Periodicity found = solve_periodic(nodes, edges);
    ASSERT_EQ(found.ratio, best);
    EXPECT_EQ(found.span, span);
    expect_evidence(edges, found);
    EXPECT_EQ(PeriodicGraph(nodes, edges).earliest_times(3)[0], longest_path(edges, 0, 3));
  }
}

TEST(Solver, AnAcyclicGraphGivesZero) {
  const Periodicity found = solve_periodic(3, Edges{{2, 1, 5, 0}, {1, 0, 7, 0}, {2, 0, 100, 1}});
  EXPECT_EQ(found.ratio.numerator, 0);
  EXPECT_EQ(found.span, 12);
  EXPECT_EQ(solve_periodic(0, {}).ratio.numerator, 0);
}

TEST(Solver, TellsApartRatiosThatADoubleCannot) {
  constexpr int64_t kDistance = UINT32_MAX;
  const Edges edges{{0, 0, 256 * kDistance + 1, kDistance}, {1, 1, 256 * (kDistance - 1) + 1, kDistance - 1}};
  EXPECT_EQ(solve_periodic(2, edges).critical_cycle, std::vector<uint32_t>{1});
}

TEST(Solver, ALongChainNeedsNoDeepStack) {
  constexpr uint32_t kNodes = 500'000;
  Edges edges{{0, kNodes - 1, 1, 2}};
  for (uint32_t node = 1; node < kNodes; ++node) edges.push_back({node, node - 1, 1, 0});
  EXPECT_EQ(solve_periodic(kNodes, edges).ratio, Ratio{kNodes / 2});
}

TEST(Solver, CarriesTheHighestRatioBackAlongAPipeline) {
  constexpr uint32_t kStages = 2000;
  Edges edges;
  for (uint32_t stage = 0; stage < kStages; ++stage) {
    edges.push_back({stage, stage, 100 + stage, 1});
    if (stage > 0) edges.push_back({stage, stage - 1, 1, 1});
  }
  const Periodicity found = solve_periodic(kStages, edges);
  EXPECT_EQ(found.ratio, Ratio{100 + kStages - 1});
  expect_evidence(edges, found);
}

void expect_refusal(size_t nodes, const Edges& edges, Kind kind, std::string_view words) {
  try {
    solve_periodic(nodes, edges);
    ADD_FAILURE() << "solved, instead of: " << words;
  } catch (const GraphError& error) {
    EXPECT_EQ(error.kind, kind);
    EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
  }
}

TEST(Solver, EachErrorSaysWhichItIs) {
  expect_refusal(4, {{0, 1, 1, 0}, {1, 2, 0, 0}, {2, 3, 0, 0}, {3, 1, 0, 0}}, Kind::zero_distance_cycle,
                 "nodes 1, 2, 3");
  expect_refusal(1, {{0, 0, 1, 0}}, Kind::zero_distance_cycle, "nodes 0");
  expect_refusal(2, {{0, 1, 1, 0}, {1, 2, 1, 1}}, Kind::node_out_of_range, "edge 1: node 2");
  expect_refusal(2, {{0, 1, -1, 0}}, Kind::negative_delay, "edge 0");
  expect_refusal(2, {{0, 1, INT64_MAX / 3, 0}, {1, 0, INT64_MAX / 3, 1}}, Kind::overflow, "overflow");
  expect_refusal(size_t{1} << 40, {}, Kind::overflow, "nodes");
}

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
