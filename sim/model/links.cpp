#include "sim/model/links.h"

#include <algorithm>
#include <tuple>

namespace pimcycle::model {
namespace {

constexpr auto kServedFirst = [](const Message* a, const Message* b) {
  return std::tie(a->time, a->source, a->target, a->kind) < std::tie(b->time, b->source, b->target, b->kind);
};

}  // namespace

inline void Links::pass(Message& message, MessageStack& arrivals) {
  const Stage& stage = *message.stage++;
  message.time = ports_[stage.link].reserve(message.time, stage.occupancy) + stage.latency;
  if (!stage.last) return heads_.add(message);
  message.time += stage.occupancy;
  arrivals.push(message);
}

void Links::advance(Cycles until, MessageStack& arrivals) {
  while (arrivals.empty()) {
    const Cycles time = heads_.next_time();
    if (time > until) return;
    MessageStack due = heads_.take(time);
    Message& first = due.pop();
    if (due.empty()) {
      pass(first, arrivals);
      continue;
    }

    // Their order matters only if two want the same link.
    tied_.assign(1, &first);
    asked_at_[first.stage->link] = time;
    bool clash = false;
    while (!due.empty()) {
      tied_.push_back(&due.pop());
      clash |= std::exchange(asked_at_[tied_.back()->stage->link], time) == time;
    }
    if (clash) std::sort(tied_.begin(), tied_.end(), kServedFirst);
    for (Message* message : tied_) pass(*message, arrivals);
  }
}

void Links::record(Snapshot& snapshot) const {
  for (const Port& port : ports_) snapshot.add_free(port.free);
  std::vector<const Message*> heads = heads_.all();
  std::sort(heads.begin(), heads.end(), kServedFirst);
  snapshot.add(std::ssize(heads));
  for (const Message* head : heads) {
    snapshot.add_time(head->time);
    snapshot.add(head->stage->link);
    head->record(snapshot);
  }
}

}  // namespace pimcycle::model
