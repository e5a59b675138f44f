// The event graphs of a program. No event of any run is earlier than in the lower graph. None is later than in an upper
// graph, but for the time that it waited at the resources whose load the argument adds.
#pragma once

#include <vector>

#include "compiler/proof/facts.h"
#include "compiler/proof/periodic_edge.h"

namespace pimcycle::proof {

// What an edge's delay is spent on: the ops [first_op, end_op) of a core, and whatever is left on `rest`.
struct Origin {
  uint32_t core = 0;  // in Program::cores
  uint32_t first_op = 0;
  uint32_t end_op = 0;
  Resource rest = Resource::network;
  bool opens_generation = false;  // it also covers the scalars before the first op
};

// So many cycles after an event.
struct Moment {
  uint32_t node = 0;
  Cycles after = 0;
  Origin origin;

  Moment operator+(Cycles cycles) const { return {node, after + cycles, origin}; }
};

// Time 0 is when the cores issue their first instructions.
struct EventGraph {
  uint32_t nodes = 0;
  std::vector<PeriodicEdge> edges;
  bool is_lower = false;
  std::vector<Origin> origins;  // of each edge of a lower graph
  std::vector<Moment> ends;     // the latest is when the generation is over

  Moment add_node(uint32_t core, uint32_t op) { return {nodes++, 0, {core, op, op}}; }
  void add_edge(const Moment& from, const Moment& to, uint32_t distance = 0) {
    edges.push_back({from.node, to.node, from.after, distance});
    if (is_lower) origins.push_back(from.origin);
  }
};

EventGraph lower_graph(const Facts& facts);
EventGraph upper_graph(const Facts& facts, const Argument& argument);

}  // namespace pimcycle::proof
