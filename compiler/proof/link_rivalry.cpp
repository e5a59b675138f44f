#include "compiler/proof/link_rivalry.h"

#include <algorithm>

namespace pimcycle::proof {
namespace {

constexpr int64_t kNoInput = INT64_MIN;

}  // namespace

LinkRivalry::LinkRivalry(std::span<const Routine> routines, const Rehearsal& rehearsal, const CostModel& cost)
    : network_(cost.network()) {
  if (!network_.routed()) return;
  links_.resize(network_.links());
  inputs_.resize(network_.links(), kNoInput);
  for (const Routine& routine : routines) {
    for (const Action& action : routine.code.actions) {
      const bool is_spare =
          action.form == Form::sync && !rehearsal.registers.at(register_of(routine, action)).balanced();
      for (const Posting& posting : postings(cost.arch(), routine.id(), action)) add(posting, action, is_spare);
    }
  }
  sum_up();
}

void LinkRivalry::add(const Posting& posting, const Action& action, bool is_spare_token) {
  const auto [found, is_new] = flows_.try_emplace(key(posting.source, posting.target));
  Flow& flow = found->second;
  if (is_new) add_flow(posting.source, posting.target, flow);
  const int64_t flits = network_.flits(posting.bytes);
  if (posting.is_data) flow.most_flits = std::max(flow.most_flits, flits);
  for (const Hop& hop : flow.route) {
    Link& link = links_[hop.link];
    link.load += action.count * hop.occupancy(flits);
    if (!is_spare_token) link.awaited_load += action.count * hop.occupancy(flits);
    link.carries_tokens |= action.form == Form::sync;
  }
}

// Messages that all come from one link or one core's queue, and go no slower here than there, are spaced out already.
void LinkRivalry::add_flow(int32_t source, int32_t target, Flow& flow) {
  flow.route = network_.route(source, target);
  int64_t input = -1 - int64_t{source == kGlobalMemory ? target : source};  // the memory has no queue of its own
  double pace = network_.injection_pace();
  for (const Hop& hop : flow.route) {
    if (inputs_[hop.link] == kNoInput) inputs_[hop.link] = input;
    links_[hop.link].contended |= inputs_[hop.link] != input || hop.pace != pace;
    input = hop.link;
    pace = hop.pace;
  }
}

void LinkRivalry::sum_up() {
  std::vector<Cycles> backlogs(links_.size());
  for (const auto& [ends, flow] : flows_) {
    for (const Hop& hop : flow.route) backlogs[hop.link] += flow.backlog(hop);
  }
  for (auto& [ends, flow] : flows_) {
    for (const Hop& hop : flow.route) {
      if (!links_[hop.link].contended || links_[hop.link].carries_tokens) continue;
      flow.behind_others += backlogs[hop.link] - flow.backlog(hop);
      flow.behind_own_data += hop.occupancy(flow.most_flits);
    }
  }
  for (const Link& link : links_) {
    if (link.contended) contended_load_ += link.load;
    if (link.contended && link.carries_tokens) token_link_load_ += link.load;
  }
}

// Only the request of an exchange can catch up with data of its own flow: all else waits for that data to arrive.
Cycles LinkRivalry::longest_wait(int32_t source, int32_t target, bool is_request) const {
  if (contended_load_ == 0) return 0;
  const Flow& flow = flows_.at(key(source, target));
  return flow.behind_others + (is_request ? flow.behind_own_data : 0);
}

}  // namespace pimcycle::proof
