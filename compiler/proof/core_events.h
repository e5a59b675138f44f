// The part of an event graph that lies inside one core. The rest of the graph asks it when each stop starts, and tells
// it when that stop resumes.
#pragma once

#include <memory>

#include "compiler/proof/event_graph.h"

namespace pimcycle::proof {

// What the local port adds to the paths through a stop.
struct Tolls {
  Cycles position = 0;      // a path within the core pays the difference between two stops' positions
  Cycles entry = 0;         // a path that comes from another core pays this as the stop resumes
  Cycles read_staying = 0;  // the stop's read, on a path that stays in the core
  Cycles read_leaving = 0;  // the same, on a path that leaves with the data
};

class CoreEvents {
 public:
  virtual ~CoreEvents() = default;

  // For each stop in turn, first the one and then the other.
  virtual Moment start(const Stop& stop) = 0;
  virtual void resume(const Stop& stop, const Moment& moment) = 0;

  virtual Tolls tolls(const Stop& stop) const = 0;
  virtual Cycles last_position() const { return 0; }

  // After the last stop.
  virtual void close() = 0;
};

// For a routine in which nothing overlaps: one exact chain from stop to stop.
std::unique_ptr<CoreEvents> chained_events(EventGraph& graph, const Routine& routine, uint32_t core);

// For any other: an event for each op. The lower graph has the dependences that surely hold, and no waiting at the
// port. The upper graph has all that may hold, and pays for the port as PortCharges says.
std::unique_ptr<CoreEvents> overlapped_events(EventGraph& graph, const Routine& routine, uint32_t core, bool upper);

}  // namespace pimcycle::proof
