#include "compiler/target/routing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pimcycle {
namespace {

enum Direction { kEast, kWest, kSouth, kNorth };

// Signed steps along one dimension. A ring goes the shorter way round, and forwards on a tie.
int32_t steps_between(int32_t from, int32_t to, int32_t size, bool wraps) {
  if (!wraps) return to - from;
  const int32_t forwards = (to - from + size) % size;
  return 2 * forwards <= size ? forwards : forwards - size;
}

}  // namespace

int32_t Network::Grid::next(int32_t node, int direction) const {
  const int32_t row = node / columns + (direction == kSouth) - (direction == kNorth);
  const int32_t column = node % columns + (direction == kEast) - (direction == kWest);
  return (row + rows) % rows * columns + (column + columns) % columns;
}

Network::Grid Network::grid_of(int64_t nodes, int64_t columns, bool wraps) {
  columns = columns ? std::min(columns, nodes) : static_cast<int64_t>(std::ceil(std::sqrt(nodes)));
  return {static_cast<int32_t>(columns), static_cast<int32_t>(ceil_div(nodes, columns)), wraps};
}

Network::Network(const Arch& arch)
    : net_(arch.interconnect),
      cycles_per_ns_(1 / arch.core.period_ns),
      cores_per_chip_(ceil_div(arch.cores, net_.chips)),
      routers_(grid_of(cores_per_chip_, net_.columns, net_.topology == Topology::torus)),
      chips_(grid_of(net_.chips, 0, false)) {
  places_.reserve(arch.cores);
  for (int32_t core = 0; core < arch.cores; ++core) {
    const int32_t router = core % cores_per_chip_;
    places_.push_back({core / cores_per_chip_, router / routers_.columns, router % routers_.columns});
  }
  // Passing a router takes at least a cycle, so that a cause and its effect never meet at a link in the same one.
  const auto latency = [&](double ns) { return std::max<Cycles>(1, whole_periods(ns * cycles_per_ns_)); };
  launch_ = latency(net_.base_latency_ns);
  on_chip_ = {0, latency(net_.hop_latency_ns), net_.flit_ns * cycles_per_ns_};
  between_chips_ = {0, latency(net_.chip_latency_ns), net_.chip_flit_ns * cycles_per_ns_};
  to_memory_ = {0, latency(net_.memory_latency_ns), on_chip_.pace};
}

template <class Visit>
void Network::walk(int source, int target, Visit&& visit) const {
  double pace = on_chip_.pace;
  const auto take = [&](Hop hop, int32_t link) {
    hop.link = link;
    hop.pace = pace = std::max(pace, hop.pace);
    visit(hop);
  };
  const auto cross = [&](const Grid& grid, int32_t node, int32_t to, const Hop& hop, int32_t first_link) {
    const int32_t across = steps_between(node % grid.columns, to % grid.columns, grid.columns, grid.wraps);
    const int32_t down = steps_between(node / grid.columns, to / grid.columns, grid.rows, grid.wraps);
    for (int32_t step = 0; step < std::abs(across) + std::abs(down); ++step) {
      const int direction = step < std::abs(across) ? (across > 0 ? kEast : kWest) : (down > 0 ? kSouth : kNorth);
      take(hop, first_link + 4 * node + direction);
      node = grid.next(node, direction);
    }
  };
  const auto on_chip = [&](int32_t chip, int32_t from, int32_t to) {
    const int32_t first_link = 4 * chip * routers_.size();
    net_.topology == Topology::bus ? take(on_chip_, first_link) : cross(routers_, from, to, on_chip_, first_link);
  };
  const auto router = [&](const Place& at) { return at.row * routers_.columns + at.column; };

  const Place& from = place(source);
  const Place& to = place(target);
  if (source == kGlobalMemory) take(to_memory_, memory_links() + 1);
  if (from.chip == to.chip) {
    on_chip(from.chip, router(from), router(to));
  } else {
    on_chip(from.chip, router(from), 0);
    cross(chips_, from.chip, to.chip, between_chips_, chip_links());
    on_chip(to.chip, 0, router(to));
  }
  if (target == kGlobalMemory) take(to_memory_, memory_links());
}

std::vector<Hop> Network::route(int source, int target) const {
  std::vector<Hop> hops;
  walk(source, target, [&](const Hop& hop) { hops.push_back(hop); });
  return hops;
}

// The length of the route that walk() takes, without taking it.
Network::Distance Network::distance(int source, int target) const {
  const auto hops = [&](const Place& from, const Place& to) {
    if (net_.topology == Topology::bus) return 1;
    return std::abs(steps_between(from.column, to.column, routers_.columns, routers_.wraps)) +
           std::abs(steps_between(from.row, to.row, routers_.rows, routers_.wraps));
  };
  const Place& from = place(source);
  const Place& to = place(target);
  if (from.chip == to.chip) return {hops(from, to), 0};
  const int32_t columns = chips_.columns;
  return {hops(from, {}) + hops({}, to),
          std::abs(from.chip / columns - to.chip / columns) + std::abs(from.chip % columns - to.chip % columns)};
}

Cycles Network::message(int source, int target, int64_t bytes) const {
  const auto [hops, crossings] = distance(source, target);
  const bool memory = source == kGlobalMemory || target == kGlobalMemory;
  if (routed()) {
    const double pace = std::max(on_chip_.pace, crossings ? between_chips_.pace : 0);
    return launch_ + hops * on_chip_.latency + crossings * between_chips_.latency + (memory ? to_memory_.latency : 0) +
           whole_periods(pace * flits(bytes));
  }
  const double flit_ns = net_.table ? net_.table->latency_ns[net_.table->index(source, target)]
                         : memory   ? net_.memory_latency_ns
                                    : net_.base_latency_ns + net_.hop_latency_ns * hops;
  const double ns = flits(bytes) * (flit_ns + crossings * net_.chip_flit_ns) + crossings * net_.chip_latency_ns;
  return whole_periods(ns * cycles_per_ns_);
}

double Network::message_energy_pj(int source, int target, int64_t bytes) const {
  const auto [hops, crossings] = distance(source, target);
  const bool memory = source == kGlobalMemory || target == kGlobalMemory;
  double flit_pj = (memory ? net_.memory_energy_pj : 0) + (routed() || !memory ? hops * net_.hop_energy_pj : 0);
  if (net_.table && !routed()) flit_pj = net_.table->energy_pj[net_.table->index(source, target)];
  return flits(bytes) * (flit_pj + crossings * net_.chip_energy_pj);
}

std::pair<int32_t, int32_t> Network::link_ends(int32_t link) const {
  if (link >= memory_links()) return link == memory_links() ? std::pair(0, -1) : std::pair(-1, 0);
  if (link >= chip_links()) {
    const int32_t chip = (link - chip_links()) / 4;
    return {chip * cores_per_chip_, chips_.next(chip, link % 4) * cores_per_chip_};
  }
  if (net_.topology == Topology::bus) return {-1, -1};
  const int32_t first = link / 4 / routers_.size() * cores_per_chip_;
  const auto core = [&](int32_t router) { return router < cores_per_chip_ ? first + router : -1; };
  const int32_t router = link / 4 % routers_.size();
  return {core(router), core(routers_.next(router, link % 4))};
}

std::string Network::link_name(int32_t link) const {
  if (link >= memory_links()) return link == memory_links() ? "link to global memory" : "link from global memory";
  if (link >= chip_links()) {
    const int32_t chip = (link - chip_links()) / 4;
    return fmt::format("link from chip {} to chip {}", chip, chips_.next(chip, link % 4));
  }
  const int32_t chip = link / 4 / routers_.size();
  const std::string where = net_.chips > 1 ? fmt::format(" of chip {}", chip) : "";
  if (net_.topology == Topology::bus) return "bus" + where;
  const int32_t router = link / 4 % routers_.size();
  return fmt::format("link from router {} to router {}{}", router, routers_.next(router, link % 4), where);
}

}  // namespace pimcycle
