// Howard's policy iteration, in exact integers.
//
// A policy picks one edge into each node. Following those edges backwards leads to a cycle, which gives the node a
// ratio, and the path from that cycle gives it a potential. A node then switches to any edge that offers a higher
// ratio, or the same ratio and a higher potential, until none does. Since each node has a ratio of its own, the graph
// need not be cut into strongly connected components first. Nodes switch in the order of the edges of distance 0, and
// see the switches before them, so one sweep carries an improvement through a whole generation.
#include <algorithm>
#include <numeric>

#include "compiler/proof/periodic.h"

namespace pimcycle {

// Value holds a potential, times the denominator of the node's ratio.
template <class Value>
class PolicyIteration {
 public:
  explicit PolicyIteration(const PeriodicGraph& graph)
      : graph_(graph), labels_(graph.size()), policy_(graph.size()), cycle_of_(graph.size()) {
    for (uint32_t node = 0; node < graph.size(); ++node) {
      const std::span<const Arc> arcs = graph.arcs_into(node);
      if (arcs.empty()) {
        policy_[node] = {node, 1, 0};  // as if it recurred with no delay
      } else {
        adopt(node,
              *std::ranges::max_element(arcs, {}, [](const Arc& arc) { return arc.delay / (arc.distance + 1.0); }));
      }
    }
  }

  Periodicity run() {
    int round = 0;
    do {
      evaluate();
      if (++round % kRoundsBetweenFloods == 0 && flood()) evaluate();
    } while (improve());

    Periodicity result{ratios_.back()};
    if (result.ratio.numerator > 0) result.critical_cycle = critical_cycle();
    result.potentials = common_potentials();
    return result;
  }

 private:
  using Arc = PeriodicGraph::Arc;
  static constexpr int kRoundsBetweenFloods = 8;
  static constexpr uint32_t kUnseen = UINT32_MAX;
  static constexpr uint32_t kOnPath = kUnseen - 1;

  struct Label {
    Value potential = 0;
    uint32_t rank = 0;  // in ratios_
    uint32_t arc = 0;   // that the policy picks
  };

  struct Cycle {
    Ratio ratio;
    uint32_t root = 0;  // its lowest node, whose potential is 0 for as long as the cycle stays in the policy
  };

  static Value weight(const Arc& arc, const Ratio& ratio) {
    return Value{ratio.denominator} * arc.delay - Value{ratio.numerator} * arc.distance;
  }

  void adopt(uint32_t node, const Arc& arc) {
    policy_[node] = arc;
    labels_[node].arc = &arc - graph_.arcs_.data();
  }

  void inherit(uint32_t node) {
    const Arc& arc = policy_[node];
    cycle_of_[node] = cycle_of_[arc.source];
    labels_[node].potential = labels_[arc.source].potential + weight(arc, cycles_[cycle_of_[node]].ratio);
  }

  // `cycle` lists the nodes against the direction of the edges.
  void add_cycle(std::span<uint32_t> cycle) {
    int64_t delay = 0;
    int64_t distance = 0;
    for (uint32_t node : cycle) {
      delay += policy_[node].delay;
      distance += policy_[node].distance;
    }
    const int64_t divisor = std::gcd(delay, distance);
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
    cycle_of_[cycle.front()] = cycles_.size();
    labels_[cycle.front()].potential = 0;
    cycles_.push_back({{delay / divisor, distance / divisor}, cycle.front()});
    std::for_each(cycle.rbegin(), cycle.rend() - 1, [&](uint32_t node) { inherit(node); });
  }

  void evaluate() {
    cycles_.clear();
    std::fill(cycle_of_.begin(), cycle_of_.end(), kUnseen);
    for (uint32_t start = 0; start < graph_.size(); ++start) {
      if (cycle_of_[start] != kUnseen) continue;
      if (cycle_of_[policy_[start].source] != kUnseen) {
        inherit(start);
        continue;
      }
      uint32_t node = start;
      for (; cycle_of_[node] == kUnseen; node = policy_[node].source) {
        cycle_of_[node] = kOnPath;
        path_.push_back(node);
      }
      if (cycle_of_[node] == kOnPath) {
        const auto first = std::ranges::find(path_, node);
        add_cycle({first, path_.end()});
        path_.erase(first, path_.end());
      }
      for (; !path_.empty(); path_.pop_back()) inherit(path_.back());
    }

    ratios_.assign(1, Ratio{});
    for (const Cycle& cycle : cycles_) ratios_.push_back(cycle.ratio);
    std::sort(ratios_.begin(), ratios_.end());
    ratios_.erase(std::unique(ratios_.begin(), ratios_.end()), ratios_.end());
    std::vector<uint32_t> ranks;
    for (const Cycle& cycle : cycles_)
      ranks.push_back(std::lower_bound(ratios_.begin(), ratios_.end(), cycle.ratio) - ratios_.begin());
    for (uint32_t node = 0; node < graph_.size(); ++node) labels_[node].rank = ranks[cycle_of_[node]];
  }

  void index_by_source() {
    first_out_.assign(graph_.size() + 2, 0);
    for (const Arc& arc : graph_.arcs_) ++first_out_[arc.source + 2];
    std::partial_sum(first_out_.begin(), first_out_.end(), first_out_.begin());
    outs_.resize(graph_.arcs_.size());
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      for (const Arc& arc : graph_.arcs_into(node))
        outs_[first_out_[arc.source + 1]++] = {node, static_cast<uint32_t>(&arc - graph_.arcs_.data())};
    }
  }

  // A sweep carries a ratio across only one edge that leads backwards, and a long pipeline has many in a row. This
  // gives each node the highest ratio that can reach it. Returns whether any node switched.
  bool flood() {
    if (first_out_.empty()) index_by_source();
    std::vector<Cycle> highest_first = cycles_;
    std::ranges::stable_sort(highest_first, [](const Cycle& a, const Cycle& b) { return b.ratio < a.ratio; });
    std::vector<bool> reached(graph_.size());
    std::vector<uint32_t> queue;
    bool switched = false;
    for (const Cycle& cycle : highest_first) {
      if (reached[cycle.root]) continue;
      reached[cycle.root] = true;
      queue.assign(1, cycle.root);
      for (size_t next = 0; next < queue.size(); ++next) {
        const uint32_t source = queue[next];
        for (uint32_t out = first_out_[source]; out < first_out_[source + 1]; ++out) {
          const auto [target, arc] = outs_[out];
          if (reached[target]) continue;
          reached[target] = true;
          queue.push_back(target);
          if (labels_[target].rank == labels_[cycle.root].rank) continue;
          adopt(target, graph_.arcs_[arc]);
          switched = true;
        }
      }
    }
    return switched;
  }

  // Returns whether any node switched.
  bool improve() {
    bool switched = false;
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      Label best = labels_[node];
      const Arc* choice = nullptr;
      for (const Arc& arc : graph_.arcs_into(node)) {
        const Label& from = labels_[arc.source];
        if (from.rank < best.rank) continue;
        const Value potential = from.potential + weight(arc, ratios_[from.rank]);
        if (from.rank == best.rank && potential <= best.potential) continue;
        best = {potential, from.rank};
        choice = &arc;
      }
      if (!choice) continue;
      labels_[node] = best;
      adopt(node, *choice);
      switched = true;
    }
    return switched;
  }

  std::vector<uint32_t> critical_cycle() const {
    const uint32_t root = std::ranges::find(cycles_, ratios_.back(), &Cycle::ratio)->root;
    std::vector<uint32_t> edges;
    uint32_t node = root;
    do {
      edges.push_back(graph_.edge_of_[labels_[node].arc]);
      node = policy_[node].source;
    } while (node != root);
    std::ranges::reverse(edges);
    return edges;
  }

  // What is a schedule at one ratio is one at any higher ratio, and rounding down keeps it so. Edges lead only to equal
  // or higher ranks, so each rank can then be moved later by as much as the ranks before it require.
  std::vector<Int128> common_potentials() const {
    const Ratio top = ratios_.back();
    std::vector<Int128> potentials(graph_.size());
    std::vector<Int128> shifts(ratios_.size());
    std::vector<std::pair<uint32_t, const Arc*>> crossings;
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      const auto [potential, rank, unused] = labels_[node];
      const int64_t scale = ratios_[rank].denominator;
      if (scale == top.denominator) {
        potentials[node] = potential;
      } else {
        const Int128 rest = (potential % scale + scale) % scale;
        potentials[node] = (potential - rest) / scale * top.denominator + rest * top.denominator / scale;
      }
      shifts[rank] = std::max(shifts[rank], -potentials[node]);
      for (const Arc& arc : graph_.arcs_into(node)) {
        if (labels_[arc.source].rank != rank) crossings.emplace_back(node, &arc);
      }
    }
    std::ranges::sort(crossings, {}, [&](const auto& crossing) { return labels_[crossing.first].rank; });
    for (const auto& [node, arc] : crossings) {
      const Int128 earliest = potentials[arc->source] + shifts[labels_[arc->source].rank] +
                              Int128{top.denominator} * arc->delay - Int128{top.numerator} * arc->distance;
      shifts[labels_[node].rank] = std::max(shifts[labels_[node].rank], earliest - potentials[node]);
    }
    std::vector<Int128> by_input(graph_.size());
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      const uint32_t place = graph_.place_[node];
      by_input[node] = potentials[place] + shifts[labels_[place].rank];
    }
    return by_input;
  }

  const PeriodicGraph& graph_;
  std::vector<Label> labels_;
  std::vector<Arc> policy_;
  std::vector<uint32_t> cycle_of_;
  std::vector<Cycle> cycles_;
  std::vector<Ratio> ratios_;  // rising
  std::vector<uint32_t> path_;

  std::vector<uint32_t> first_out_;                  // these two are made for the first flood
  std::vector<std::pair<uint32_t, uint32_t>> outs_;  // target and arc
};

Periodicity PeriodicGraph::solve() const {
  // A potential is at most four times the product of these two.
  const bool fits_64_bits = Int128{total_delay_ + 1} * (total_distance_ + 1) < Int128{1} << 60;
  Periodicity result = fits_64_bits ? PolicyIteration<int64_t>(*this).run() : PolicyIteration<Int128>(*this).run();
  for (int64_t time : earliest_times(0)) result.span = std::max(result.span, time);
  return result;
}

}  // namespace pimcycle
