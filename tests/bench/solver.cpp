// The periodic solver beside Boost.Graph's maximum_cycle_ratio. Ours is timed from the list of edges, with its
// potentials and span; Boost is timed on a graph that is already built. Edges are `near` their sources, or lead
// anywhere.
// Boost stops after 100 rounds, and may then report a lower ratio than the true one.
#include <benchmark/benchmark.h>

#include "compiler/proof/periodic.h"
#include "tests/compiler/proof/boost_ratio.h"

namespace pimcycle {
namespace {

std::vector<PeriodicEdge> edges_for(const benchmark::State& state) {
  const auto nodes = static_cast<uint32_t>(state.range(0));
  return random_periodic_graph(nodes, state.range(1) ? 1000 : nodes / 2, 1);
}

void ours(benchmark::State& state) {
  const std::vector<PeriodicEdge> edges = edges_for(state);
  while (state.KeepRunning()) state.counters["ratio"] = solve_periodic(state.range(0), edges).ratio.value();
}

void boost_graph(benchmark::State& state) {
  const std::vector<PeriodicEdge> edges = edges_for(state);
  BoostGraph graph(state.range(0), edges);
  while (state.KeepRunning()) state.counters["ratio"] = graph.maximum_cycle_ratio();
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"nodes", "near"})
      ->ArgsProduct({{1 << 16, 1 << 19, 1 << 22}, {1, 0}})
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK(ours)->Apply(sizes);
BENCHMARK(boost_graph)->Apply(sizes);

}  // namespace
}  // namespace pimcycle

BENCHMARK_MAIN();
