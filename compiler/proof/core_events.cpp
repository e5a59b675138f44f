#include "compiler/proof/core_events.h"

#include <algorithm>

#include "compiler/proof/port_charges.h"

namespace pimcycle::proof {
namespace {

class ChainedEvents final : public CoreEvents {
 public:
  ChainedEvents(EventGraph& graph, const Routine& routine, uint32_t core)
      : graph_(graph), routine_(routine), core_(core), first_(graph.add_node(core, 0)), last_(first_) {}

  Moment start(const Stop& stop) override { return after_last(stop.lead, stop.op); }
  void resume(const Stop& /*stop*/, const Moment& moment) override { last_ = moment; }

  Tolls tolls(const Stop& stop) const override {
    const Cycles read = routine_.action(stop.op).step.read;
    return {0, 0, read, read};
  }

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
  OverlappedEvents(EventGraph& graph, const Routine& routine, uint32_t core, bool upper)
      : graph_(graph),
        routine_(routine),
        core_(core),
        upper_(upper),
        charges_(routine, upper),
        first_(graph.add_node(core, 0)),
        ops_(routine.code.ops.size()) {}

  Moment start(const Stop& stop) override {
    issue_through(stop.op);
    if (!upper_) add_port_load(stop.op);
    const std::span<const Outwait> outwaits = charges_.outwaited(stop.op);
    if (outwaits.empty()) return {ops_[stop.op].issue, 0, {core_, stop.op, stop.op}};
    const Moment clear = graph_.add_node(core_, stop.op);
    graph_.add_edge(after_issue(stop.op, 0), clear);
    for (const Outwait& each : outwaits)
      graph_.add_edge(after_last_step(each.op, charges_.position(stop.op) - charges_.position(each.op)), clear);
    return clear;
  }

  void resume(const Stop& stop, const Moment& moment) override {
    const Action& action = routine_.action(stop.op);
    const bool uses_port =
        action.form == Form::send || action.form == Form::recv || action.form == Form::ld || action.form == Form::ldrow;
    ops_[stop.op].last_step = {moment.node,
                               moment.after + (uses_port ? charges_.request(stop.op, resumed_port_time(action)) : 0)};
  }

  Tolls tolls(const Stop& stop) const override {
    const Cycles read = routine_.action(stop.op).step.read;
    return {charges_.position(stop.op), charges_.entry(stop.op), charges_.request(stop.op, read),
            read + charges_.longest_wait(stop.op)};
  }

  Cycles last_position() const override { return charges_.position(ops_.size()); }

  void close() override {
    const auto count = static_cast<uint32_t>(ops_.size());
    issue_through(count - 1);
    const auto to_the_end = [&](uint32_t op) { return last_position() - charges_.position(op); };
    issued_ = graph_.add_node(core_, count);
    graph_.add_edge(after_issue(count - 1, 1 + routine_.code.trailing_scalars() + to_the_end(count - 1)), issued_);
    graph_.add_edge(issued_, first_, 1);
    graph_.ends.push_back(issued_);
    for (uint32_t op = 0; op < count; ++op) {
      if (op + routine_.overlap.reach[op] >= count)
        graph_.ends.push_back(after_last_step(op, kEndCycles + to_the_end(op)));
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

  Moment after_issue(uint32_t op, Cycles cycles) const {
    return {ops_[op].issue, cycles, {core_, op, op, Resource::issue}};
  }
  Moment after_last_step(uint32_t op, Cycles cycles) const {
    const Resource rest = routine_.action(op).external ? Resource::network : Resource::issue;
    return {ops_[op].last_step.node, ops_[op].last_step.after + cycles, {core_, op, op + 1, rest}};
  }

  // From its start to its last step.
  Cycles private_time(uint32_t op) const {
    const Action& action = routine_.action(op);
    if (action.unit == Unit::transfer) return charges_.request(op, port_time(action));
    return charges_.request(op, action.step.read) + action.step.compute + charges_.request(op, action.step.write);
  }

  void issue_through(uint32_t last) {
    for (; next_ <= last; ++next_) {
      const uint32_t op = next_;
      const std::span<const Dependence> dependences = routine_.overlap.of(op);
      OpEvents& events = ops_[op];
      events.issue = graph_.nodes++;
      const Moment decoding = op ? after_issue(op - 1, 1 + charges_.position(op) - charges_.position(op - 1))
                                 : Moment{first_.node, 0, {core_, 0, 0, Resource::issue}};
      graph_.add_edge(decoding + routine_.code.scalars_before(op), {events.issue});
      events.start = {events.issue, routine_.action(op).unit == Unit::matrix ? kSlotCycles : 0};
      if (std::ranges::find(dependences, Kind::group, &Dependence::kind) != dependences.end()) {
        events.start = {graph_.nodes++, 0};
        graph_.add_edge(after_issue(op, kSlotCycles), {events.start.node});
      }
      events.last_step = {events.start.node, events.start.after + private_time(op)};
      for (const Dependence& dependence : dependences) {
        dependence.back <= op ? depend(op, dependence) : wrapping_.push_back({op, dependence});
      }
    }
  }

  void depend(uint32_t op, const Dependence& dependence) {
    const auto [back, kind] = dependence;
    if (kind == Kind::possible_hazard && !upper_) return;
    const auto count = static_cast<uint32_t>(ops_.size());
    const uint32_t distance = back <= op ? 0 : ceil_div(back - op, count);
    const uint32_t older = op + distance * count - back;
    const Moment cause =
        kind == Kind::slot
            ? Moment{ops_[older].start.node, ops_[older].start.after, {core_, older, older, Resource::issue}}
        : kind == Kind::unit || kind == Kind::group
            ? after_last_step(older, kFreeCycles)
            : after_last_step(older, kEndCycles + (kind == Kind::entry ? routine_.code.scalars_before(op) : 0));
    const Cycles passed = distance * last_position() + charges_.position(op) - charges_.position(older);
    if (kind == Kind::entry && op == 0) {
      // The scalars at the end of the list wait for the same entry as the first op of the next generation.
      return graph_.add_edge(after_last_step(older, kEndCycles + routine_.code.trailing_scalars() + passed), issued_,
                             distance - 1);
    }
    graph_.add_edge(cause + passed, {kind == Kind::group ? ops_[op].start.node : ops_[op].issue}, distance);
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
  bool upper_;
  PortCharges charges_;
  Moment first_;
  Moment issued_;  // the whole list
  std::vector<OpEvents> ops_;
  uint32_t next_ = 0;
  uint32_t last_stop_ = 0;
  std::vector<std::pair<uint32_t, Dependence>> wrapping_;  // on ops of an earlier generation, which have no events yet
};

}  // namespace

std::unique_ptr<CoreEvents> chained_events(EventGraph& graph, const Routine& routine, uint32_t core) {
  return std::make_unique<ChainedEvents>(graph, routine, core);
}

std::unique_ptr<CoreEvents> overlapped_events(EventGraph& graph, const Routine& routine, uint32_t core, bool upper) {
  return std::make_unique<OverlappedEvents>(graph, routine, core, upper);
}

}  // namespace pimcycle::proof
