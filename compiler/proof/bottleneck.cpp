#include "compiler/proof/bottleneck.h"

#include <algorithm>
#include <map>

namespace pimcycle::proof {
namespace {

class Tally {
 public:
  explicit Tally(const Facts& facts) : has_layers_(facts.program.manifest && !facts.program.manifest->layers.empty()) {}

  void add(int32_t core, int32_t layer, Resource resource, double cycles) {
    if (cycles <= 0) return;
    cores_[core] += cycles;
    if (has_layers_) layers_[layer] += cycles;
    resources_[static_cast<int32_t>(resource)] += cycles;
    total_ += cycles;
  }

  void report(Bottleneck& bottleneck) const {
    bottleneck.cores = shares(cores_);
    bottleneck.layers = shares(layers_);
    bottleneck.resources = shares(resources_);
  }

 private:
  std::vector<Share> shares(const std::map<int32_t, double>& cycles) const {
    std::vector<Share> all;
    all.reserve(cycles.size());
    for (const auto& [id, spent] : cycles) all.push_back({id, spent / total_});
    std::ranges::stable_sort(all, std::greater(), &Share::share);
    return all;
  }

  bool has_layers_;
  std::map<int32_t, double> cores_;
  std::map<int32_t, double> layers_;
  std::map<int32_t, double> resources_;
  double total_ = 0;
};

// Calls `visit` with each resource that the ops of an edge use, and for how long.
template <class Visit>
void visit_work(const Routine& routine, const Origin& origin, Visit&& visit) {
  if (origin.opens_generation) {
    const bool has_ops = !routine.code.ops.empty();
    visit(has_ops ? routine.action(0) : Action{}, Resource::issue,
          has_ops ? routine.code.scalars_before(0) : routine.code.size);
  }
  for (uint32_t op = origin.first_op; op < origin.end_op; ++op) {
    const Action& action = routine.action(op);
    visit(action, Resource::local_port, port_time(action));
    if (origin.rest == Resource::local_port) continue;
    const Resource computes = action.unit == Unit::matrix    ? Resource::matrix
                              : action.unit == Unit::vector  ? Resource::vector
                              : action.form == Form::xbwrite ? Resource::crossbar_writes
                                                             : Resource::issue;
    visit(action, computes, action.step.compute);
    visit(action, Resource::global_memory, action.global);
    const uint32_t scalars =
        op + 1 < routine.code.ops.size() ? routine.code.scalars_before(op + 1) : routine.code.trailing_scalars();
    visit(action, Resource::issue, action.own_time() - action.step.total() + scalars);
  }
}

void add_span(const Routine& routine, const Origin& origin, double time_ns, std::vector<CriticalSpan>& spans) {
  const std::vector<Op>& ops = routine.code.ops;
  const auto pc = [&](size_t op) { return static_cast<int32_t>(op < ops.size() ? ops[op].pc : routine.code.size - 1); };
  if (spans.empty() || spans.back().core != routine.id() || pc(origin.first_op) < spans.back().first_instruction) {
    spans.push_back({routine.id(), origin.first_op ? pc(origin.first_op) : 0});
  }
  spans.back().last_instruction = std::max(spans.back().last_instruction, pc(origin.end_op));
  spans.back().time_ns += time_ns;
}

// For how long one generation's instances of an action keep a link.
Cycles time_on_link(const Facts& facts, int32_t core, const Action& action, int32_t link) {
  const Network& network = facts.cost.network();
  Cycles time = 0;
  for (const Posting& posting : postings(facts.cost.arch(), core, action)) {
    for (const Hop& hop : network.route(posting.source, posting.target))
      time += hop.link == link ? hop.occupancy(network.flits(posting.bytes)) : 0;
  }
  return action.count * time;
}

}  // namespace

Bottleneck cycle_bottleneck(const Facts& facts, const EventGraph& graph, std::span<const uint32_t> cycle) {
  Bottleneck bottleneck;
  Tally tally(facts);
  for (uint32_t index : cycle) {
    const PeriodicEdge& edge = graph.edges[index];
    const Origin& origin = graph.origins[index];
    const Routine& routine = facts.routines[origin.core];
    bottleneck.generations += edge.distance;
    if (edge.delay == 0) continue;

    // An edge may cover only a part of its first or last op.
    Cycles work = 0;
    visit_work(routine, origin,
               [&](const Action& /*action*/, Resource /*resource*/, Cycles cycles) { work += cycles; });
    const double scale = work > edge.delay ? static_cast<double>(edge.delay) / work : 1;
    visit_work(routine, origin, [&](const Action& action, Resource resource, Cycles cycles) {
      tally.add(routine.id(), action.layer, resource, cycles * scale);
    });
    const int32_t layer = origin.first_op < routine.code.ops.size() ? routine.action(origin.first_op).layer : 0;
    tally.add(routine.id(), layer, origin.rest, edge.delay - work);
    add_span(routine, origin, edge.delay * facts.cost.arch().core.period_ns, bottleneck.cycle);
  }
  tally.report(bottleneck);
  return bottleneck;
}

Bottleneck load_bottleneck(const Facts& facts, const Load& load) {
  Bottleneck bottleneck{.saturated = load};
  Tally tally(facts);
  for (const Routine& routine : facts.routines) {
    const auto add = [&](const Action& action, Cycles cycles) {
      tally.add(routine.id(), action.layer, load.resource, cycles);
    };
    if (load.resource == Resource::global_memory) {
      for (const Stop& stop : routine.stops) {
        if (load.id == kUnknownBank || stop.bank == load.id)
          add(routine.action(stop.op), routine.action(stop.op).global);
      }
    } else if (load.resource == Resource::network) {
      for (const Action& action : routine.code.actions) add(action, time_on_link(facts, routine.id(), action, load.id));
    } else if (routine.id() == load.id) {
      for (const Action& action : routine.code.actions) add(action, action.count * port_time(action));
    }
  }
  tally.report(bottleneck);
  return bottleneck;
}

}  // namespace pimcycle::proof
