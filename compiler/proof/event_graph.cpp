// An exchange is one event, the departure of its grant:
//
//   sender:    private work -> request --+                   +-> grant -> read -> private work
//                                        +-> grant departs --+
//   receiver:  private work -------------+                   +-> grant -> read -> data -> write -> private work
//
// Events are made in the order of the rehearsal, so the edges within a generation all lead forwards.
#include "compiler/proof/event_graph.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "compiler/proof/core_events.h"

namespace pimcycle::proof {
namespace {

class GraphBuilder {
 public:
  // Without an argument it builds the lower graph.
  GraphBuilder(const Facts& facts, std::optional<Argument> upper)
      : facts_(facts), network_(facts.cost.network()), upper_(upper) {
    size_t edges = 2 * facts.routines.size();
    for (const Routine& routine : facts.routines) {
      edges += (routine.overlap.first.empty() ? 2 : 6) * routine.stops.size() + routine.overlap.first.size() +
               routine.overlap.dependences.size();
    }
    graph_.edges.reserve(edges);
    graph_.is_lower = !upper;
    graph_.origins.reserve(upper ? 0 : edges);
    for (uint32_t core = 0; core < facts.routines.size(); ++core) add_core(core);
  }

  EventGraph build() {
    for (const auto [core, receiver] : facts_.rehearsal.turns) {
      const Side side = next_side(core);
      if (side.action.form == Form::send) exchange(side, next_side(receiver));
      if (side.action.form == Form::sync) signal(side);
      if (side.action.form == Form::wait) wait(side);
      if (side.action.uses_global_memory()) access(side);
    }
    for (CoreState& core : cores_) {
      if (core.events) core.events->close();
      if (core.queue && core.first_queue)
        graph_.add_edge(*core.queue + core.events->last_position(), *core.first_queue, 1);
    }
    return std::move(graph_);
  }

 private:
  struct CoreState {
    std::unique_ptr<CoreEvents> events;
    size_t next_stop = 0;
    // When its outgoing queue is free, less the position of the stop that filled it. Empty if that is before its next
    // stop anyway.
    std::optional<Moment> queue;
    std::optional<Moment> first_queue;  // the same, as the generation begins
  };

  // A core at one of its stops.
  struct Side {
    uint32_t index;
    int32_t id;
    CoreState& core;
    const Routine& routine;
    const Stop& stop;
    const Action& action;
    Moment start;
    Tolls tolls;
  };

  void add_core(uint32_t index) {
    const Routine& routine = facts_.routines[index];
    CoreState& core = cores_.emplace_back();
    if (routine.code.size == 0) return;
    core.events = routine.overlap.reach.empty() ? chained_events(graph_, routine, index)
                                                : overlapped_events(graph_, routine, index, upper_.has_value());
    // A queue of tokens that no wait needs may grow for ever, and hold nothing back.
    const auto is_awaited = [&](const Action& action) {
      if (action.form == Form::sync)
        return upper_ || facts_.rehearsal.registers.at(register_of(routine, action)).balanced();
      return action.external && action.form != Form::wait;
    };
    const auto last = std::find_if(routine.stops.rbegin(), routine.stops.rend(),
                                   [&](const Stop& stop) { return routine.action(stop.op).form != Form::wait; });
    const bool leaves_queue_busy = last != routine.stops.rend() && (routine.action(last->op).form == Form::send ||
                                                                    routine.action(last->op).form == Form::sync);
    if (leaves_queue_busy && std::ranges::any_of(routine.code.actions, is_awaited))
      core.queue = core.first_queue = graph_.add_node(index, 0);
  }

  Side next_side(uint32_t index) {
    CoreState& core = cores_[index];
    const Routine& routine = facts_.routines[index];
    const Stop& stop = routine.stops[core.next_stop++];
    return {index,
            routine.id(),
            core,
            routine,
            stop,
            routine.action(stop.op),
            core.events->start(stop),
            core.events->tolls(stop)};
  }

  Cycles message(int32_t source, int32_t target, int64_t bytes, bool is_request = false) const {
    const bool charged = upper_ && !upper_->adds_link_load;
    return network_.message(source, target, bytes) +
           (charged ? facts_.network.longest_wait(source, target, is_request) : 0);
  }

  // Makes `event` follow the departure of a message that is posted at `posted`, by `delay`.
  void follow_departure(const Side& side, Moment posted, Cycles delay, const Moment& event) {
    std::optional<Moment> queue = std::exchange(side.core.queue, std::nullopt);
    if (queue) queue->after += side.tolls.position;
    if (queue && queue->node == posted.node) posted.after = std::max(posted.after, queue->after);
    if (queue && queue->node != posted.node) graph_.add_edge(*queue + delay, event);
    graph_.add_edge(posted + delay, event);
  }

  // The grant's departure as one side sees it: a path from the other side pays to enter.
  Moment grant(const Side& side, const Moment& own, const Moment& other) {
    const Origin origin{side.index, side.stop.op, side.stop.op};
    if (own.node == other.node) return {own.node, 0, origin};
    const Moment event{graph_.nodes++, 0, origin};
    graph_.add_edge(own, event);
    graph_.add_edge(other + side.tolls.entry, event);
    return event;
  }

  void exchange(const Side& sender, const Side& receiver) {
    // Where entering a core costs something, the paths from the two sides must be kept apart.
    const Moment requested = graph_.add_node(sender.index, sender.stop.op);
    const Moment ready =
        sender.tolls.entry + receiver.tolls.entry ? graph_.add_node(receiver.index, receiver.stop.op) : requested;
    follow_departure(sender, sender.start, message(sender.id, receiver.id, kFlitOnly, true), requested);
    follow_departure(receiver, receiver.start, 0, ready);

    const Cycles granting = message(receiver.id, sender.id, kFlitOnly);
    const Moment granted = grant(sender, requested, ready) + granting;
    const Cycles hold = network_.queue_hold(sender.id, receiver.id, sender.action.bytes);
    sender.core.queue = granted + (sender.tolls.read_staying + hold - sender.tolls.position);
    sender.core.events->resume(sender.stop, granted);
    const Cycles sending = granting + sender.tolls.read_leaving + message(sender.id, receiver.id, sender.action.bytes);
    receiver.core.events->resume(receiver.stop, grant(receiver, ready, requested) + sending);
  }

  void access(const Side& side) {
    const Action& action = side.action;
    const bool stores = action.form == Form::st;
    const Moment departure = graph_.add_node(side.index, side.stop.op);
    Moment start = side.start;
    if (stores || action.form == Form::ldrow) start = start + side.tolls.read_staying;
    follow_departure(side, start, 0, departure);
    Cycles time =
        message(side.id, kGlobalMemory, stores ? action.bytes : kFlitOnly) + action.global + action.step.compute;
    if (upper_ && !upper_->adds_memory_load) time += facts_.memory.longest_wait(side.index, side.stop.bank);
    if (!stores && facts_.cost.arch().interconnect.charge_load_reply)
      time += message(kGlobalMemory, side.id, action.bytes);
    side.core.events->resume(side.stop, departure + time);
  }

  void signal(const Side& side) {
    const int32_t target = side.action.instruction.a;
    const Moment departure = graph_.add_node(side.index, side.stop.op);
    follow_departure(side, side.start, 0, departure);
    side.core.queue = departure + (network_.queue_hold(side.id, target, kFlitOnly) - side.tolls.position);
    Moment arrival = departure + message(side.id, target, kFlitOnly);
    arrival.origin.rest = Resource::event_register;
    tokens_[register_of(side.routine, side.action)].push_back(arrival);
    side.core.events->resume(side.stop, side.start + side.action.step.compute);
  }

  // Where other tokens may do instead, those of the rehearsal are enough but not needed: an upper bound only.
  void wait(const Side& side) {
    const RegisterId id = register_of(side.routine, side.action);
    const TokenFlow& flow = facts_.rehearsal.registers.at(id);
    const Moment released = graph_.add_node(side.index, side.stop.op);
    graph_.add_edge(side.start + side.action.step.compute, released);
    std::deque<Moment>& tokens = tokens_[id];
    for (int32_t left = side.action.instruction.c; left > 0; --left, tokens.pop_front()) {
      if ((upper_ || flow.fixed()) && (flow.shared || left == 1))
        graph_.add_edge(tokens.front() + side.tolls.entry, released);
    }
    side.core.events->resume(side.stop, released);
  }

  const Facts& facts_;
  const Network& network_;
  std::optional<Argument> upper_;
  EventGraph graph_;
  std::vector<CoreState> cores_;
  std::map<RegisterId, std::deque<Moment>> tokens_;
};

}  // namespace

EventGraph lower_graph(const Facts& facts) { return GraphBuilder(facts, std::nullopt).build(); }

EventGraph upper_graph(const Facts& facts, const Argument& argument) { return GraphBuilder(facts, argument).build(); }

}  // namespace pimcycle::proof
