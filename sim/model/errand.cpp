#include "sim/model/errand.h"

namespace pimcycle::model {

std::vector<Errand> ErrandPlanner::plan(int32_t core, const std::vector<Action>& actions) {
  std::vector<Errand> errands(actions.size());
  for (size_t index = 0; index < actions.size(); ++index) {
    const Action& action = actions[index];
    if (!action.external) continue;
    const int32_t peer = action.uses_global_memory() ? kGlobalMemory
                         : action.form == Form::wait ? core
                                                     : action.instruction.a;
    Errand& errand =
        errands[index] = {action.form, peer, action.layer, action.instruction.b, action.step.read + action.step.write};
    errand.action = &action;
    if (action.form == Form::send) errand.mailbox = mailbox(core, peer);
    if (action.form == Form::recv) errand.mailbox = mailbox(peer, core);
    for (const Posting& posting : postings(cost_.arch(), core, action))
      (posting.is_data ? errand.data : errand.flit) = passage(posting);
  }
  return errands;
}

Passage ErrandPlanner::passage(const Posting& posting) {
  const Network& network = cost_.network();
  const Cycles hold = network.queue_hold(posting.source, posting.target, posting.bytes);
  if (!network.routed()) return {hold};
  const int64_t flits = network.flits(posting.bytes);
  const auto [found, is_new] = routes_.try_emplace({posting.source, posting.target, flits});
  std::vector<Stage>& stages = found->second;
  if (is_new) {
    for (const Hop& hop : network.route(posting.source, posting.target))
      stages.push_back({hop.link, false, hop.latency, hop.occupancy(flits)});
  }
  if (stages.empty()) return {hold};
  stages.back().last = true;
  return {hold, stages.data()};
}

int32_t ErrandPlanner::mailbox(int32_t sender, int32_t receiver) {
  std::map<int32_t, int32_t>& boxes = mailboxes_[receiver];
  return boxes.try_emplace(sender, static_cast<int32_t>(boxes.size())).first->second;
}

}  // namespace pimcycle::model
