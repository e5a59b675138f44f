// Random periodic graphs, and Boost.Graph's answer to them.
#pragma once

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/howard_cycle_ratio.hpp>
#include <random>
#include <vector>

#include "compiler/proof/periodic_edge.h"

namespace pimcycle {

// A ring through all the nodes, and twice as many edges again to nodes at most `reach` away.
inline std::vector<PeriodicEdge> random_periodic_graph(uint32_t nodes, uint32_t reach, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<PeriodicEdge> edges;
  edges.reserve(3 * size_t{nodes});
  for (uint32_t source = 0; source < nodes; ++source) {
    for (int edge = 0; edge < 3; ++edge) {
      const auto target =
          static_cast<uint32_t>((edge ? source + nodes - reach + random() % (2 * reach) : source + 1) % nodes);
      const auto distance = static_cast<uint32_t>(target > source ? random() % 2 : 1 + random() % 3);
      edges.push_back({source, target, static_cast<int64_t>(1 + random() % 1000), distance});
    }
  }
  return edges;
}

class BoostGraph {
 public:
  BoostGraph(uint32_t nodes, const std::vector<PeriodicEdge>& edges) : graph_(nodes) {
    for (const PeriodicEdge& edge : edges) {
      add_edge(edge.source, edge.target, Weights{static_cast<double>(edge.delay), static_cast<double>(edge.distance)},
               graph_);
    }
  }

  double maximum_cycle_ratio() {
    return boost::maximum_cycle_ratio(graph_, get(boost::vertex_index, graph_), get(&Weights::delay, graph_),
                                      get(&Weights::distance, graph_));
  }

 private:
  struct Weights {
    double delay = 0;
    double distance = 0;
  };

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Weights> graph_;
};

}  // namespace pimcycle
