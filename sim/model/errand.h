// What the external transfers of a program send, and by which way, worked out before time starts.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "compiler/target/actions.h"

namespace pimcycle::model {

// A message's use of one link.
struct Stage {
  int32_t link = 0;
  bool last = false;
  Cycles latency = 0;
  Cycles occupancy = 0;
};

struct Passage {
  Cycles hold = 0;               // of its source's queue; under the table topology, all of its time
  const Stage* route = nullptr;  // null if it needs no link
};

// The part of an action that a transfer needs, in one cache line.
struct alignas(64) Errand {
  Form form = Form::nop;
  int32_t peer = 0;  // a core's id, or kGlobalMemory
  int32_t layer = 0;
  int32_t mailbox = 0;  // of an exchange, in which the receiver keeps its request; else the event register
  Cycles port = 0;      // of an exchange, the time of its read or write
  Passage flit;
  Passage data;
  const Action* action = nullptr;
};

// Owns the routes of the errands that it plans.
class ErrandPlanner {
 public:
  explicit ErrandPlanner(const CostModel& cost) : cost_(cost), mailboxes_(cost.arch().cores) {}

  // One for each action; only those of external transfers mean anything.
  std::vector<Errand> plan(int32_t core, const std::vector<Action>& actions);

  // One for each core that it exchanges with as the receiver, once all are planned.
  size_t mailboxes(int32_t core) const { return mailboxes_[core].size(); }

 private:
  Passage passage(const Posting& posting);
  int32_t mailbox(int32_t sender, int32_t receiver);

  const CostModel& cost_;
  std::vector<std::map<int32_t, int32_t>> mailboxes_;
  std::map<std::tuple<int32_t, int32_t, int64_t>, std::vector<Stage>> routes_;  // by source, target and flits
};

}  // namespace pimcycle::model
