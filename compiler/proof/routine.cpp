#include "compiler/proof/routine.h"

#include <algorithm>

#include "compiler/proof/overlap.h"

namespace pimcycle::proof {
namespace {

Cycles own_time(const CostedCode& code) {
  Cycles total = 0;
  for (const Action& action : code.actions) total += action.count * action.own_time();
  return total;
}

// Calls `visit` for each op, with what the registers hold at it in every generation.
template <class Visit>
void walk_addresses(const Routine& routine, Visit&& visit) {
  const Code& code = routine.program->code;
  Registers registers;
  for (const Instruction& instruction : code) {
    if (instruction.op > Opcode::nop && instruction.op < Opcode::setbw) registers.unknown |= 1U << instruction.rd;
  }
  bool widths_known = !routine.code.differs_later();
  uint32_t pc = 0;
  for (size_t op = 0; op < routine.code.ops.size(); ++op, ++pc) {
    for (; pc < routine.code.ops[op].pc; ++pc) {
      registers.execute(code[pc]);
      widths_known |= code[pc].op == Opcode::setbw;
    }
    visit(op, code[pc], registers, widths_known);
  }
}

void find_banks(Routine& routine, const Memory& memory) {
  auto stop = routine.stops.begin();
  walk_addresses(routine,
                 [&](size_t op, const Instruction& instruction, const Registers& registers, bool /*widths_known*/) {
                   if (!routine.action(op).external) return;
                   const GlobalAddress address = global_address(instruction, registers);
                   stop++->bank = address.known ? bank_of(memory, address.value) : kUnknownBank;
                 });
}

std::vector<Touch> find_touches(const Routine& routine) {
  std::vector<Touch> touches;
  touches.reserve(routine.code.ops.size());
  walk_addresses(routine,
                 [&](size_t op, const Instruction& instruction, const Registers& registers, bool widths_known) {
                   const Action& action = routine.action(op);
                   touches.push_back(widths_known ? Touch{footprint(instruction, action, registers, kNothing),
                                                          footprint(instruction, action, registers)}
                                                  : Touch{{}, {kEverything, {}, {}, true, true}});
                 });
  return touches;
}

// The private ops [begin, end) that follow a stop, or the start of the generation.
struct Stretch {
  size_t begin = 0;
  size_t end = 0;

  size_t with_stop() const { return begin ? begin - 1 : 0; }
};

// One instruction at a time.
Cycles serial_time(const Routine& routine, const Stretch& stretch) {
  Cycles time = stretch.begin ? resumed_port_time(routine.action(stretch.begin - 1)) + kEndCycles : 0;
  for (size_t op = stretch.begin; op < stretch.end; ++op)
    time += routine.code.scalars_before(op) + routine.action(op).own_time();
  return time;
}

// The longest chain of dependences, were the port to take no time, from a moment at which all older ops have ended.
Cycles chain_off_port(const Routine& routine, const Stretch& stretch) {
  using Kind = Dependence::Kind;
  struct Times {
    Cycles start = 0;
    Cycles last_step = 0;
  };
  const size_t base = stretch.with_stop();
  std::vector<Times> times(stretch.end - base);
  Cycles clock = stretch.begin ? 1 : 0;
  Cycles all_ended = stretch.begin ? kEndCycles : 0;
  for (size_t op = stretch.begin; op < stretch.end; ++op) {
    const Cycles scalars = routine.code.scalars_before(op);
    Cycles issue = clock + scalars;
    Cycles start = 0;
    for (const auto [back, kind] : routine.overlap.of(op)) {
      if (back > op - base) continue;
      const Times& older = times[op - base - back];
      const Cycles free = older.last_step + kFreeCycles;
      const Cycles end = older.last_step + kEndCycles + (kind == Kind::entry ? scalars : 0);
      if (kind == Kind::group) start = free;
      if (kind != Kind::group)
        issue = std::max(issue, kind == Kind::slot ? older.start : kind == Kind::unit ? free : end);
    }
    const Action& action = routine.action(op);
    start = std::max(start, issue + (action.unit == Unit::matrix ? kSlotCycles : 0));
    times[op - base] = {start, start + action.step.compute};
    all_ended = std::max(all_ended, start + action.step.compute + kEndCycles);
    clock = issue + 1;
  }
  return all_ended;
}

// A chain of dependences waits only while the port is busy: with the stretch's own work, or with that of the younger
// ops that can issue before the stretch is over.
Cycles overlapped_time(const Routine& routine, const Stretch& stretch) {
  const size_t count = routine.code.ops.size();
  Cycles load = stretch.begin ? resumed_port_time(routine.action(stretch.begin - 1)) : 0;
  size_t reach = stretch.end;
  for (size_t op = stretch.with_stop(); op < stretch.end; ++op) reach = std::max(reach, op + routine.overlap.reach[op]);
  for (size_t op = stretch.begin; op < reach; ++op) load += port_time(routine.action(op % count));
  return chain_off_port(routine, stretch) + load;
}

// Each younger op that is in flight has at most one request ahead of the transfer's.
Cycles port_wait(const Routine& routine, size_t transfer) {
  Cycles multiplies = 0;
  Cycles vector = 0;
  for (size_t op = transfer + 1; op < transfer + routine.overlap.reach[transfer]; ++op) {
    const Action& action = routine.action(op % routine.code.ops.size());
    const Cycles request = std::max(action.step.read, action.step.write);
    action.unit == Unit::matrix ? multiplies += request : vector = std::max(vector, request);
  }
  return multiplies + vector;
}

}  // namespace

Routine analyse_core(const Program& program, const CoreProgram& core, const CostModel& cost) {
  const Arch& arch = cost.arch();
  Routine routine{&core};
  CostedCode& code = routine.code;
  cost_code(program, core, cost, {}, core.code.size(), code);
  if (code.differs_later()) {
    const Cycles first = own_time(code);
    cost_code(program, core, cost, code.last_widths, core.code.size(), code);
    routine.first_generation_saving = own_time(code) - first;
  }
  code.ops.shrink_to_fit();
  for (const Action& action : code.actions) routine.port_load += action.count * port_time(action);
  for (uint32_t op = 0; op < code.ops.size(); ++op) {
    if (routine.action(op).external) routine.stops.push_back({op});
  }
  if (arch.global_memory.banks > 1 && std::ranges::any_of(code.actions, &Action::uses_global_memory))
    find_banks(routine, arch.global_memory);

  const bool overlaps = arch.core.rob_size > 1 && !code.ops.empty();
  if (overlaps) routine.overlap = find_overlap(routine, find_touches(routine), arch.core.rob_size);
  const auto longest = overlaps ? overlapped_time : serial_time;
  size_t begin = 0;
  for (Stop& stop : routine.stops) {
    stop.lead = longest(routine, {begin, stop.op}) + code.scalars_before(stop.op);
    stop.port_wait = overlaps ? port_wait(routine, stop.op) : 0;
    begin = stop.op + 1;
  }
  routine.tail = longest(routine, {begin, code.ops.size()}) + code.trailing_scalars();
  return routine;
}

}  // namespace pimcycle::proof
