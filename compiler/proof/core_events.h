// The part of an event graph that lies inside one core. The rest of the graph asks it when each stop starts, and tells
// it when that stop resumes.
#pragma once

#include <memory>

#include "compiler/proof/event_graph.h"

namespace pimcycle::proof {

class CoreEvents {
 public:
  virtual ~CoreEvents() = default;

  // For each stop in turn, first the one and then the other.
  virtual Moment start(const Stop& stop) = 0;
  virtual void resume(const Stop& stop, const Moment& moment) = 0;

  // After the last stop.
  virtual void close() = 0;
};

// One chain from stop to stop, by Stop::lead. Exact with a reorder buffer of one, and an upper bound with any other.
std::unique_ptr<CoreEvents> chained_events(EventGraph& graph, const Routine& routine, uint32_t core);

// An event for each op, with every dependence that surely holds and no waiting at the port: a lower bound.
std::unique_ptr<CoreEvents> overlapped_events(EventGraph& graph, const Routine& routine, uint32_t core);

}  // namespace pimcycle::proof
