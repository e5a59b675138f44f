#include "sim/model/links.h"

#include <algorithm>
#include <functional>

namespace pimcycle::model {

void Links::launch(const Message& message, int64_t flits, std::vector<Message>& arrivals) {
  const uint32_t ends = (message.source - kGlobalMemory) << 16 | (message.target - kGlobalMemory);
  const auto [found, is_new] = routes_.try_emplace(ends);
  std::vector<Hop>& route = found->second;
  if (is_new) route = network_.route(message.source, message.target);
  if (route.empty()) {
    arrivals.emplace_back(message).time += network_.launch() + network_.injection(flits);
    return;
  }

  if (vacant_.empty()) {
    vacant_.push_back(flights_.size());
    flights_.emplace_back();
  }
  const uint32_t flight = vacant_.back();
  vacant_.pop_back();
  flights_[flight] = {message, flits, route.data(), route.data() + route.size()};
  const uint64_t rank = uint64_t{ends} << 3 | static_cast<uint64_t>(message.kind);
  heads_.push_back({message.time + network_.launch(), rank << kFlightBits | flight});
  std::push_heap(heads_.begin(), heads_.end(), std::greater());
}

void Links::advance(Cycles until, std::vector<Message>& arrivals) {
  while (heads_.front().time <= until) {
    Head& head = heads_.front();
    Flight& flight = flights_[head.flight()];
    const Hop& hop = *flight.next++;
    const Cycles occupancy = hop.occupancy(flight.flits);
    head.time = ports_[hop.link].reserve(head.time, occupancy) + hop.latency;
    if (flight.next != flight.end) {
      sink_first();
      continue;
    }
    arrivals.emplace_back(flight.message).time = head.time + occupancy;
    vacant_.push_back(head.flight());
    head = heads_.back();
    heads_.pop_back();
    if (!heads_.empty()) sink_first();
    return;
  }
}

// A message's next hop is usually the next thing to happen anywhere, and then this is two comparisons.
void Links::sink_first() {
  const Head sinking = heads_.front();
  size_t at = 0;
  for (size_t child = 1; child < heads_.size(); at = child, child = 2 * child + 1) {
    child += child + 1 < heads_.size() && heads_[child] > heads_[child + 1];
    if (heads_[child] > sinking) break;
    heads_[at] = heads_[child];
  }
  heads_[at] = sinking;
}

void Links::record(Snapshot& snapshot) const {
  for (const Port& port : ports_) snapshot.add_free(port.free);
  std::vector<Head> heads = heads_;
  std::sort(heads.begin(), heads.end(), std::greater());
  snapshot.add(std::ssize(heads));
  for (const Head& head : heads) {
    const Flight& flight = flights_[head.flight()];
    snapshot.add_time(head.time);
    snapshot.add(flight.end - flight.next);
    flight.message.record(snapshot);
  }
}

}  // namespace pimcycle::model
