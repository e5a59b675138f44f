// The solver of periodic dependencies. It knows nothing of chips, and the same edges always give the same answer.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/proof/periodic_edge.h"
#include "compiler/target/errors.h"

namespace pimcycle {

struct GraphError : InputError {
  enum class Kind { node_out_of_range, negative_delay, zero_distance_cycle, overflow };

  GraphError(Kind which, const std::string& message) : InputError(message), kind(which) {}

  Kind kind;
};

struct Periodicity {
  // The largest delay / distance over all cycles, in lowest terms; 0 for an acyclic graph.
  Ratio ratio;

  // The edges of a cycle with that ratio, by their place in the input, each leading to the next. Empty for ratio 0.
  std::vector<uint32_t> critical_cycle;

  // The longest path within one generation, that is, along edges of distance 0.
  int64_t span = 0;

  // For each node, at least 0, with potential[target] >= potential[source] + denominator x delay - numerator x distance
  // on every edge. So (potential + numerator x g) / denominator is a schedule, and no cycle is slower than the ratio.
  std::vector<Int128> potentials;
};

class PeriodicGraph {
 public:
  // Throws GraphError. It is an overflow if the largest delays into each node add up to 2^62 or more.
  PeriodicGraph(size_t nodes, std::span<const PeriodicEdge> edges);

  Periodicity solve() const;

  // For each node, the longest path that reaches it in generation `generation` from any node in generation 0 or later.
  std::vector<int64_t> earliest_times(int64_t generation) const;

 private:
  template <class Value>
  friend class PolicyIteration;

  // An edge, as its target keeps it.
  struct Arc {
    uint32_t source = 0;
    uint32_t distance = 0;
    int64_t delay = 0;
  };

  size_t size() const { return place_.size(); }
  std::span<const Arc> arcs_into(size_t node) const {
    return {arcs_.data() + first_[node], arcs_.data() + first_[node + 1]};
  }
  void gather(std::span<const PeriodicEdge> edges);
  void sort_nodes();
  void measure();

  // Nodes are renumbered so that edges of distance 0 lead forwards.
  std::vector<uint32_t> place_;  // the new number of each
  std::vector<uint32_t> first_;  // of each node's arcs
  std::vector<Arc> arcs_;
  std::vector<uint32_t> edge_of_;  // each arc

  int64_t total_delay_ = 0;  // no simple path or cycle has more
  int64_t total_distance_ = 0;
  uint32_t longest_distance_ = 0;
};

inline Periodicity solve_periodic(size_t nodes, std::span<const PeriodicEdge> edges) {
  return PeriodicGraph(nodes, edges).solve();
}

}  // namespace pimcycle
