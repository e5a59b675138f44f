// How messages meet on the links of a bus, mesh or torus. Under the table topology there are none.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/proof/rehearsal.h"

namespace pimcycle::proof {

class LinkRivalry {
 public:
  struct Link {
    Cycles load = 0;          // in one generation
    Cycles awaited_load = 0;  // without the tokens that may outlive the run
    bool contended = false;
    bool carries_tokens = false;  // sync does not block, so any number of them may be queued
  };

  LinkRivalry(std::span<const Routine> routines, const Rehearsal& rehearsal, const CostModel& cost);

  const std::vector<Link>& links() const { return links_; }

  // Sums over the contended links, and over those of them that carry tokens.
  Cycles contended_load() const { return contended_load_; }
  Cycles token_link_load() const { return token_link_load_; }

  // The longest that a message can wait on all the links of its route that carry no tokens.
  Cycles longest_wait(int32_t source, int32_t target, bool is_request) const;

 private:
  // All the messages from one end to another. At most one block of data and one other flit of it are under way.
  struct Flow {
    std::vector<Hop> route;
    int64_t most_flits = 0;  // of data
    Cycles behind_others = 0;
    Cycles behind_own_data = 0;

    Cycles backlog(const Hop& hop) const { return hop.occupancy(most_flits) + hop.occupancy(1); }
  };

  static uint32_t key(int32_t source, int32_t target) {
    return (source - kGlobalMemory) << 16 | (target - kGlobalMemory);
  }
  void add(const Posting& posting, const Action& action, bool is_spare_token);
  void add_flow(int32_t source, int32_t target, Flow& flow);
  void sum_up();

  const Network& network_;
  std::vector<Link> links_;
  std::vector<int64_t> inputs_;  // where the first flow on each link comes from
  std::unordered_map<uint32_t, Flow> flows_;
  Cycles contended_load_ = 0;
  Cycles token_link_load_ = 0;
};

}  // namespace pimcycle::proof
