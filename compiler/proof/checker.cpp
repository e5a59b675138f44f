// Checks a certificate in one pass over the event graphs. It uses nothing of the solver.
#include <fmt/core.h>

#include "compiler/proof/certificate.h"
#include "compiler/proof/event_graph.h"
#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw InputError(fmt::format("the certificate proves nothing: {}", otherwise));
}

// Each turn of a cycle takes its delay and advances by its distance, so no run is faster than their ratio.
void verify_cycle(const Certificate& certificate, const std::vector<PeriodicEdge>& edges) {
  const std::vector<uint32_t>& cycle = certificate.cycle;
  for (uint32_t edge : cycle) require(edge < edges.size(), "its cycle has an edge that does not exist");
  Int128 delay = 0;
  Int128 distance = 0;
  for (size_t i = 0; i < cycle.size(); ++i) {
    require(edges[cycle[i]].target == edges[cycle[(i + 1) % cycle.size()]].source, "its cycle is not closed");
    delay += edges[cycle[i]].delay;
    distance += edges[cycle[i]].distance;
  }
  require(delay <= INT64_MAX && distance > 0 && distance <= INT64_MAX, "its cycle is too long");
  require(Ratio{static_cast<int64_t>(delay), static_cast<int64_t>(distance)} == certificate.lower,
          "its cycle has another ratio than it claims");
}

// Potentials that satisfy every edge are a schedule at the claimed ratio, and no event is later than in a schedule.
void verify_potentials(const Certificate& certificate, const proof::EventGraph& graph) {
  const auto [numerator, denominator] = certificate.upper;
  const std::vector<Int128>& potentials = certificate.potentials;
  require(potentials.size() == graph.nodes, "it does not have one potential for each event");
  for (const PeriodicEdge& edge : graph.edges) {
    const Int128 earliest =
        potentials[edge.source] + Int128{denominator} * edge.delay - Int128{numerator} * edge.distance;
    require(potentials[edge.target] >= earliest, "its potentials put an event before one that it waits for");
  }
}

}  // namespace

Bounds verify(const Certificate& certificate, const proof::Facts& facts) {
  if (certificate.cycle.empty()) {
    const std::vector<proof::Facts::WholeLoad> loads = facts.loads();
    require(certificate.lower == Ratio{loads.empty() ? 0 : loads.front().cycles},
            "its lower bound is not the heaviest load");
  } else {
    verify_cycle(certificate, lower_graph(facts).edges);
  }
  verify_potentials(certificate, upper_graph(facts, certificate.argument));
  const double period_ns = facts.cost.arch().core.period_ns;
  return {certificate.lower.value() * period_ns,
          (certificate.upper.value() + facts.added_load(certificate.argument)) * period_ns};
}

}  // namespace pimcycle
