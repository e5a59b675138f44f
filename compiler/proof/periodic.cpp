#include "compiler/proof/periodic.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>

namespace pimcycle {
namespace {

using Kind = GraphError::Kind;

constexpr size_t kMaxNodes = size_t{1} << 29;
constexpr size_t kMaxEdges = size_t{1} << 31;
constexpr int64_t kMaxTime = int64_t{1} << 62;
constexpr size_t kMostNodesNamed = 16;

// Returns whether the edges of distance 0 all lead forwards.
bool check_edges(size_t nodes, std::span<const PeriodicEdge> edges) {
  if (nodes > kMaxNodes || edges.size() > kMaxEdges) {
    throw GraphError(Kind::overflow,
                     fmt::format("overflow: {} nodes and {} edges; the limits are 2^29 and 2^31", nodes, edges.size()));
  }
  bool sorted = true;
  for (const PeriodicEdge& edge : edges) {
    if (edge.source >= nodes || edge.target >= nodes) {
      throw GraphError(Kind::node_out_of_range,
                       fmt::format("edge {}: node {} is out of range; there are {}", &edge - edges.data(),
                                   std::max(edge.source, edge.target), nodes));
    }
    if (edge.delay < 0) {
      throw GraphError(Kind::negative_delay,
                       fmt::format("edge {}: the delay {} is negative", &edge - edges.data(), edge.delay));
    }
    sorted &= edge.distance > 0 || edge.source < edge.target;
  }
  return sorted;
}

[[noreturn]] void refuse_cycle(std::vector<uint32_t> cycle) {
  const size_t length = cycle.size();
  cycle.resize(std::min(length, kMostNodesNamed));
  throw GraphError(Kind::zero_distance_cycle,
                   fmt::format("a cycle of distance zero passes through the nodes {}{}", fmt::join(cycle, ", "),
                               length > cycle.size() ? ", ..." : ""));
}

}  // namespace

PeriodicGraph::PeriodicGraph(size_t nodes, std::span<const PeriodicEdge> edges) {
  const bool sorted = check_edges(nodes, edges);
  place_.resize(nodes);
  std::iota(place_.begin(), place_.end(), 0);
  gather(edges);
  if (!sorted) {
    sort_nodes();
    gather(edges);
  }
  measure();
}

void PeriodicGraph::gather(std::span<const PeriodicEdge> edges) {
  first_.assign(size() + 2, 0);
  for (const PeriodicEdge& edge : edges) ++first_[place_[edge.target] + 2];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  arcs_.resize(edges.size());
  edge_of_.resize(edges.size());
  for (uint32_t index = 0; index < edges.size(); ++index) {
    const PeriodicEdge& edge = edges[index];
    const uint32_t at = first_[place_[edge.target] + 1]++;
    arcs_[at] = {place_[edge.source], edge.distance, edge.delay};
    edge_of_[at] = index;
  }
}

// Depth first, backwards along the edges of distance 0.
void PeriodicGraph::sort_nodes() {
  constexpr uint32_t kUnseen = UINT32_MAX;
  constexpr uint32_t kOpen = kUnseen - 1;
  struct Visit {
    uint32_t node;
    uint32_t arc;
  };
  std::fill(place_.begin(), place_.end(), kUnseen);
  std::vector<Visit> path;
  uint32_t placed = 0;
  const auto open = [&](uint32_t node) {
    place_[node] = kOpen;
    path.push_back({node, first_[node]});
  };
  for (uint32_t root = 0; root < size(); ++root) {
    if (place_[root] == kUnseen) open(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.arc == first_[visit.node + 1]) {
        place_[visit.node] = placed++;
        path.pop_back();
        continue;
      }
      const Arc& arc = arcs_[visit.arc++];
      if (arc.distance > 0 || place_[arc.source] < kOpen) continue;
      if (place_[arc.source] == kUnseen) {
        open(arc.source);
        continue;
      }
      std::vector<uint32_t> cycle{arc.source};
      for (; path.back().node != arc.source; path.pop_back()) cycle.push_back(path.back().node);
      refuse_cycle(std::move(cycle));
    }
  }
}

void PeriodicGraph::measure() {
  for (size_t node = 0; node < size(); ++node) {
    Arc most;
    for (const Arc& arc : arcs_into(node))
      most = {0, std::max(most.distance, arc.distance), std::max(most.delay, arc.delay)};
    if (most.delay >= kMaxTime - total_delay_) {
      throw GraphError(Kind::overflow,
                       "overflow: the delays along a path could add up to 2^62; use a coarser unit of time");
    }
    total_delay_ += most.delay;
    total_distance_ += most.distance;
    longest_distance_ = std::max(longest_distance_, most.distance);
  }
}

std::vector<int64_t> PeriodicGraph::earliest_times(int64_t generation) const {
  const auto overflow = [] {
    return GraphError(Kind::overflow, "overflow: a path over so many generations is 2^62 or longer");
  };
  std::deque<std::vector<int64_t>> recent;  // the latest generation first
  Int128 skipped = 0;
  for (int64_t now = 0; now <= generation; ++now) {
    if (recent.size() > longest_distance_) {
      std::rotate(recent.begin(), recent.end() - 1, recent.end());
    } else {
      recent.emplace_front(size());
    }
    std::vector<const int64_t*> rows;
    for (const std::vector<int64_t>& row : recent) rows.push_back(row.data());
    int64_t* const times = recent.front().data();
    bool from_the_start = false;
    for (size_t node = 0; node < size(); ++node) {
      int64_t time = -1;
      for (const Arc& arc : arcs_into(node)) {
        if (arc.distance < rows.size()) time = std::max(time, rows[arc.distance][arc.source] + arc.delay);
      }
      if (time >= kMaxTime) throw overflow();
      from_the_start |= time < 0;
      times[node] = std::max<int64_t>(time, 0);
    }
    // Once a generation is the one before it, all later by the same time, so are those that follow.
    if (longest_distance_ != 1 || now == 0 || from_the_start) continue;
    const int64_t shift = times[0] - rows[1][0];
    if (std::equal(times, times + size(), rows[1], [&](int64_t a, int64_t b) { return a - b == shift; })) {
      skipped = Int128{shift} * (generation - now);
      break;
    }
  }
  if (skipped >= kMaxTime) throw overflow();
  std::vector<int64_t> times(size());
  for (size_t node = 0; node < size(); ++node)
    times[node] = recent.front()[place_[node]] + static_cast<int64_t>(skipped);
  return times;
}

}  // namespace pimcycle
