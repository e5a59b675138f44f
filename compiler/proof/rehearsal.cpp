#include "compiler/proof/rehearsal.h"

#include <fmt/core.h>

#include <queue>

#include "compiler/target/deadlock.h"
#include "compiler/target/errors.h"

namespace pimcycle::proof {
namespace {

std::map<RegisterId, TokenFlow> count_tokens(std::span<const Routine> routines) {
  std::map<RegisterId, TokenFlow> registers;
  for (const Routine& routine : routines) {
    for (const Action& action : routine.code.actions) {
      if (action.form == Form::wait)
        registers[register_of(routine, action)].takes += action.count * action.instruction.c;
      if (action.form != Form::sync) continue;
      TokenFlow& flow = registers[register_of(routine, action)];
      flow.signals += action.count;
      flow.shared |= flow.signaller >= 0 && flow.signaller != routine.id();
      flow.signaller = routine.id();
    }
  }
  return registers;
}

// Whether a core can go on never depends on the order. Cores take turns by their private work all the same, so that
// the waits on a shared register meet the tokens that are likely to come first, which makes for a tighter bound.
class Rehearser {
 public:
  Rehearser(const Program& program, std::span<const Routine> routines, int64_t chip_cores)
      : routines_(routines), indices_(core_indices(program, chip_cores)), cores_(routines.size()) {}

  std::vector<Turn> run() {
    for (uint32_t core = 0; core < cores_.size(); ++core) approach(core, 0);
    while (!ready_.empty()) {
      const auto [time, core] = ready_.top();
      ready_.pop();
      arrive(core, time);
    }
    return std::move(turns_);
  }

  std::vector<Standstill> standstills() const {
    std::vector<Standstill> all(cores_.size());
    for (uint32_t core = 0; core < cores_.size(); ++core) {
      if (cores_[core].blocked) all[core].blocked_at = pc(core);
    }
    return all;
  }

 private:
  struct Place {
    size_t stop = 0;
    bool blocked = false;
  };
  using Arrival = std::pair<double, uint32_t>;

  uint32_t op(uint32_t core) const { return routines_[core].stops[cores_[core].stop].op; }
  uint32_t pc(uint32_t core) const { return routines_[core].code.ops[op(core)].pc; }
  const Action& action(uint32_t core) const { return routines_[core].action(op(core)); }

  // The core with this id, if it is blocked at an instruction of this form; else -1.
  int32_t blocked_at(int32_t id, Form form) const {
    const int32_t core = indices_[id];
    return core >= 0 && cores_[core].blocked && action(core).form == form ? core : -1;
  }

  void approach(uint32_t core, double time) {
    const std::vector<Stop>& stops = routines_[core].stops;
    if (cores_[core].stop < stops.size()) ready_.emplace(time + stops[cores_[core].stop].lead, core);
  }

  void pass(uint32_t core, double time) {
    cores_[core] = {cores_[core].stop + 1, false};
    approach(core, time);
  }

  void take_turn(uint32_t core, double time) {
    turns_.push_back({core});
    pass(core, time);
  }

  void try_wait(uint32_t core, double time) {
    int64_t& tokens = tokens_[register_of(routines_[core], action(core))];
    if (tokens < action(core).instruction.c) return;
    tokens -= action(core).instruction.c;
    take_turn(core, time);
  }

  void exchange(uint32_t sender, uint32_t receiver, double time) {
    if (action(sender).bytes != action(receiver).bytes) {
      throw InputError(fmt::format(
          "core {}, instruction {}: sends {} bytes, but core {}, instruction {} receives {}; make them equal",
          routines_[sender].id(), pc(sender), action(sender).bytes, routines_[receiver].id(), pc(receiver),
          action(receiver).bytes));
    }
    turns_.push_back({sender, receiver});
    pass(sender, time);
    pass(receiver, time);
  }

  void arrive(uint32_t core, double time) {
    const Action& own = action(core);
    cores_[core].blocked = true;
    if (own.form == Form::send || own.form == Form::recv) {
      const bool sends = own.form == Form::send;
      const int32_t peer = blocked_at(own.instruction.a, sends ? Form::recv : Form::send);
      if (peer < 0 || action(peer).instruction.a != routines_[core].id()) return;
      sends ? exchange(core, peer, time) : exchange(peer, core, time);
    } else if (own.form == Form::wait) {
      try_wait(core, time);
    } else {
      take_turn(core, time);
      if (own.form != Form::sync) return;
      ++tokens_[register_of(routines_[core], own)];
      if (const int32_t waiter = blocked_at(own.instruction.a, Form::wait); waiter >= 0) try_wait(waiter, time);
    }
  }

  std::span<const Routine> routines_;
  std::vector<int32_t> indices_;
  std::vector<Place> cores_;
  std::map<RegisterId, int64_t> tokens_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> ready_;
  std::vector<Turn> turns_;
};

}  // namespace

Rehearsal rehearse(const Program& program, std::span<const Routine> routines, int64_t chip_cores) {
  Rehearser rehearser(program, routines, chip_cores);
  Rehearsal rehearsal{rehearser.run(), count_tokens(routines)};
  const std::string deadlock = describe_deadlock(program, rehearser.standstills());
  if (!deadlock.empty()) throw ProgramFault(deadlock);
  return rehearsal;
}

}  // namespace pimcycle::proof
