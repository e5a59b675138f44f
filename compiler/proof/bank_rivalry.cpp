#include "compiler/proof/bank_rivalry.h"

#include <algorithm>
#include <deque>

namespace pimcycle::proof {
namespace {

// Whether each request is made only after the one before it in the rehearsal has been served. Each core carries the
// number of requests that it knows to be over, and passes it on with every exchange and token. Two generations show it
// for all.
bool order_is_fixed(std::span<const Routine> routines, const Rehearsal& rehearsal) {
  std::vector<int64_t> known(routines.size());
  std::map<RegisterId, std::deque<int64_t>> tokens;
  int64_t requests = 0;
  for (int generation = 0; generation < 2; ++generation) {
    std::vector<size_t> next(routines.size());
    for (const auto [core, receiver] : rehearsal.turns) {
      const Routine& routine = routines[core];
      const Action& action = routine.action(routine.stops[next[core]++].op);
      if (action.form == Form::send) {
        ++next[receiver];
        known[core] = known[receiver] = std::max(known[core], known[receiver]);
      } else if (action.uses_global_memory()) {
        if (known[core] != requests) return false;
        known[core] = ++requests;
      } else if (const RegisterId id = register_of(routine, action); rehearsal.registers.at(id).fixed()) {
        std::deque<int64_t>& held = tokens[id];
        if (action.form == Form::sync) held.push_back(known[core]);
        for (int32_t taken = 0; action.form == Form::wait && taken < action.instruction.c; ++taken, held.pop_front()) {
          known[core] = std::max(known[core], held.front());
        }
      }
    }
  }
  return true;
}

}  // namespace

BankRivalry::BankRivalry(std::span<const Routine> routines, const Rehearsal& rehearsal, int64_t banks)
    : banks_(banks), by_core_(routines.size()), sum_(banks + 1) {
  std::vector<int32_t> users(banks + 1);
  for (size_t core = 0; core < routines.size(); ++core) {
    const Routine& routine = routines[core];
    if (std::ranges::none_of(routine.code.actions, &Action::uses_global_memory)) continue;
    Longest& longest = by_core_[core] = Longest(banks + 1, -1);
    for (const Stop& stop : routine.stops) {
      const Action& action = routine.action(stop.op);
      if (!action.uses_global_memory()) continue;
      total_load_ += action.global;
      if (stop.bank != kUnknownBank) banks_[stop.bank].load += action.global;
      Cycles& most = longest[stop.bank == kUnknownBank ? banks : stop.bank];
      most = std::max(most, action.global);
    }
    const Cycles anywhere = longest.back();
    longest.back() = std::ranges::max(longest);
    for (int64_t bank = 0; bank <= banks; ++bank) {
      users[bank] += std::max(longest[bank], anywhere) >= 0;
      sum_[bank] += longest[bank] = std::max({longest[bank], anywhere, Cycles{0}});
    }
  }
  const auto shared = [](int32_t count) { return count > 1; };
  if (std::none_of(users.begin(), users.end() - 1, shared) || order_is_fixed(routines, rehearsal)) return;
  contended_load_ = total_load_;
  for (int64_t bank = 0; bank < banks; ++bank) {
    banks_[bank].contended = shared(users[bank]);
    if (!banks_[bank].contended) contended_load_ -= banks_[bank].load;
  }
}

Cycles BankRivalry::longest_wait(uint32_t core, int32_t bank) const {
  const size_t at = bank == kUnknownBank ? banks_.size() : bank;
  return contended_load_ ? sum_[at] - by_core_[core][at] : 0;
}

}  // namespace pimcycle::proof
