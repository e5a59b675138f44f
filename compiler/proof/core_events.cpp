#include "compiler/proof/core_events.h"

#include <algorithm>

namespace pimcycle::proof {
namespace {

class ChainedEvents final : public CoreEvents {
 public:
  ChainedEvents(EventGraph& graph, const Routine& routine, uint32_t core)
      : graph_(graph), routine_(routine), core_(core), first_(graph.add_node(core, 0)), last_(first_) {}

  Moment start(const Stop& stop) override { return after_last(stop.lead, stop.op); }
  void resume(const Stop& /*stop*/, const Moment& moment) override { last_ = moment; }

  void close() override {
    const Moment end = after_last(routine_.tail, routine_.code.ops.size());
    graph_.add_edge(end, first_, 1);
    graph_.ends.push_back(end);
  }

 private:
  Moment after_last(Cycles cycles, uint32_t end_op) const {
    const bool opens_generation = last_.node == first_.node && last_.origin.first_op == 0;
    return {
        last_.node, last_.after + cycles, {core_, last_.origin.first_op, end_op, Resource::network, opens_generation}};
  }

  EventGraph& graph_;
  const Routine& routine_;
  uint32_t core_;
  Moment first_;
  Moment last_;
};

class OverlappedEvents final : public CoreEvents {
 public:
  OverlappedEvents(EventGraph& graph, const Routine& routine, uint32_t core)
      : graph_(graph), routine_(routine), core_(core), first_(graph.add_node(core, 0)), ops_(routine.code.ops.size()) {}

  Moment start(const Stop& stop) override {
    issue_through(stop.op);
    add_port_load(stop.op);
    return {ops_[stop.op].issue, 0, {core_, stop.op, stop.op}};
  }

  void resume(const Stop& stop, const Moment& moment) override {
    ops_[stop.op].last_step = {moment.node, moment.after + resumed_port_time(routine_.action(stop.op))};
  }

  void close() override {
    const auto count = static_cast<uint32_t>(ops_.size());
    issue_through(count - 1);
    const Moment end = after_issue(count - 1, 1 + routine_.code.trailing_scalars());
    graph_.add_edge(end, first_, 1);
    graph_.ends.push_back(end);
    for (uint32_t op = 0; op < count; ++op) {
      if (op + routine_.overlap.reach[op] >= count) graph_.ends.push_back(after_last_step(op, kEndCycles));
    }
    for (const auto& [op, dependence] : wrapping_) depend(op, dependence);
  }

 private:
  using Kind = Dependence::Kind;

  struct Offset {
    uint32_t node = 0;
    Cycles after = 0;
  };
  struct OpEvents {
    uint32_t issue = 0;
    Offset start;
    Offset last_step;
  };

  Moment after_issue(uint32_t op, Cycles cycles, Resource on = Resource::issue) const {
    return {ops_[op].issue, cycles, {core_, op, op, on}};
  }
  Moment after_last_step(uint32_t op, Cycles cycles) const {
    const Resource rest = routine_.action(op).external ? Resource::network : Resource::issue;
    return {ops_[op].last_step.node, ops_[op].last_step.after + cycles, {core_, op, op + 1, rest}};
  }

  void issue_through(uint32_t last) {
    for (; next_ <= last; ++next_) {
      const uint32_t op = next_;
      const Action& action = routine_.action(op);
      const std::span<const Dependence> dependences = routine_.overlap.of(op);
      OpEvents& events = ops_[op];
      events.issue = graph_.nodes++;
      const Cycles scalars = routine_.code.scalars_before(op);
      graph_.add_edge(
          op ? after_issue(op - 1, 1 + scalars) : Moment{first_.node, scalars, {core_, 0, 0, Resource::issue}},
          {events.issue});
      events.start = {events.issue, action.unit == Unit::matrix ? kSlotCycles : 0};
      if (std::ranges::find(dependences, Kind::group, &Dependence::kind) != dependences.end()) {
        events.start = {graph_.nodes++, 0};
        graph_.add_edge(after_issue(op, kSlotCycles), {events.start.node});
      }
      events.last_step = {events.start.node, events.start.after + action.step.total()};
      for (const Dependence& dependence : dependences) {
        dependence.back <= op ? depend(op, dependence) : wrapping_.push_back({op, dependence});
      }
    }
  }

  void depend(uint32_t op, const Dependence& dependence) {
    const auto count = static_cast<uint32_t>(ops_.size());
    const uint32_t distance = dependence.back <= op ? 0 : ceil_div(dependence.back - op, count);
    const uint32_t older = op + distance * count - dependence.back;
    const Moment issue{ops_[op].issue};
    switch (dependence.kind) {
      case Kind::entry:
        return graph_.add_edge(after_last_step(older, kEndCycles + routine_.code.scalars_before(op)), issue, distance);
      case Kind::hazard:
        return graph_.add_edge(after_last_step(older, kEndCycles), issue, distance);
      case Kind::unit:
        return graph_.add_edge(after_last_step(older, kFreeCycles), issue, distance);
      case Kind::group:
        return graph_.add_edge(after_last_step(older, kFreeCycles), {ops_[op].start.node}, distance);
      case Kind::slot:
        return graph_.add_edge(
            {ops_[older].start.node, ops_[older].start.after, {core_, older, older, Resource::issue}}, issue, distance);
      case Kind::possible_hazard:
        return;
    }
  }

  // The ops that issue after one stop and are surely over before the next all pass the port in between.
  void add_port_load(uint32_t stop) {
    Cycles load = 0;
    for (uint32_t op = last_stop_; op < stop; ++op)
      load += op + routine_.overlap.reach[op] <= stop ? port_time(routine_.action(op)) : 0;
    if (load > 0 && stop > last_stop_ + 1) {
      graph_.add_edge({ops_[last_stop_].issue, load, {core_, last_stop_, stop, Resource::local_port}},
                      {ops_[stop].issue});
    }
    last_stop_ = stop;
  }

  EventGraph& graph_;
  const Routine& routine_;
  uint32_t core_;
  Moment first_;
  std::vector<OpEvents> ops_;
  uint32_t next_ = 0;
  uint32_t last_stop_ = 0;
  std::vector<std::pair<uint32_t, Dependence>> wrapping_;  // on ops of an earlier generation, which have no events yet
};

}  // namespace

std::unique_ptr<CoreEvents> chained_events(EventGraph& graph, const Routine& routine, uint32_t core) {
  return std::make_unique<ChainedEvents>(graph, routine, core);
}

std::unique_ptr<CoreEvents> overlapped_events(EventGraph& graph, const Routine& routine, uint32_t core) {
  return std::make_unique<OverlappedEvents>(graph, routine, core);
}

}  // namespace pimcycle::proof
