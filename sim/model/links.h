// Messages under way on a bus, mesh or torus. A message's head asks for one link after another, and each link is then
// its own for as long as its flits take to follow. Routers have room for all that waits in them.
#pragma once

#include <vector>

#include "sim/model/calendar.h"
#include "sim/model/port.h"

namespace pimcycle::model {

class Links {
 public:
  explicit Links(size_t links) : ports_(links), asked_at_(links) {}

  // `message.time` is when it asks for the first link of its route.
  void launch(Message& message) {
    message.stage = message.passage->route;
    heads_.add(message);
  }

  bool idle() const { return heads_.empty(); }
  Cycles next_time() const { return heads_.next_time(); }

  // Hands out links, first come, first served, until some message's arrival is known, or the next request is after
  // `until`.
  void advance(Cycles until, MessageStack& arrivals);

  const std::vector<Port>& ports() const { return ports_; }
  void record(Snapshot& snapshot) const;

 private:
  void pass(Message& message, MessageStack& arrivals);

  std::vector<Port> ports_;
  std::vector<Cycles> asked_at_;  // for each link; these two are scratch
  std::vector<Message*> tied_;
  Calendar heads_;  // by when each asks for its next link
};

}  // namespace pimcycle::model
