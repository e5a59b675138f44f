// Messages under way on a bus, mesh or torus. A message's head asks for one link after another, and each link is then
// its own for as long as its flits take to follow. Routers have room for all that waits in them.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/target/routing.h"
#include "sim/model/port.h"
#include "sim/model/protocol.h"

namespace pimcycle::model {

class Links {
 public:
  explicit Links(const Network& network) : network_(network), ports_(network.links()) {}

  // `message.time` is when it leaves its source. If it needs no link, it goes straight to `arrivals`.
  void launch(const Message& message, int64_t flits, std::vector<Message>& arrivals);

  bool idle() const { return heads_.empty(); }
  Cycles next_time() const { return heads_.front().time; }

  // Hands out links, first come, first served, until one message's arrival is known or the next request is after
  // `until`.
  void advance(Cycles until, std::vector<Message>& arrivals);

  const std::vector<Port>& ports() const { return ports_; }
  void record(Snapshot& snapshot) const;

 private:
  struct Flight {
    Message message;
    int64_t flits = 0;
    const Hop* next = nullptr;
    const Hop* end = nullptr;
  };

  // A request for a link.
  struct Head {
    Cycles time = 0;
    uint64_t rank = 0;  // breaks ties: by source, then target. Its low bits are the flight

    bool operator>(const Head& other) const { return time != other.time ? time > other.time : rank > other.rank; }
    uint32_t flight() const { return rank & kFlightMask; }
  };
  static constexpr int kFlightBits = 28;
  static constexpr uint64_t kFlightMask = (uint64_t{1} << kFlightBits) - 1;

  void sink_first();

  const Network& network_;
  std::vector<Port> ports_;
  std::unordered_map<uint32_t, std::vector<Hop>> routes_;
  std::vector<Flight> flights_;
  std::vector<uint32_t> vacant_;
  std::vector<Head> heads_;  // a heap
};

}  // namespace pimcycle::model
