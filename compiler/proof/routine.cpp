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

// From when the stop before `begin` resumes, through the ops [begin, end), one at a time.
Cycles serial_time(const Routine& routine, size_t begin, size_t end) {
  Cycles time = begin ? resumed_port_time(routine.action(begin - 1)) + kEndCycles : 0;
  for (size_t op = begin; op < end; ++op) time += routine.code.scalars_before(op) + routine.action(op).own_time();
  return time;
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
  size_t stops = 0;
  for (const Action& action : code.actions) {
    routine.port_load += action.count * port_time(action);
    stops += action.external ? action.count : 0;
  }
  routine.stops.reserve(stops);
  for (uint32_t op = 0; op < code.ops.size(); ++op) {
    if (routine.action(op).external) routine.stops.push_back({op});
  }
  if (arch.global_memory.banks > 1 && std::ranges::any_of(code.actions, &Action::uses_global_memory))
    find_banks(routine, arch.global_memory);

  if (arch.core.rob_size > 1 && !code.ops.empty())
    routine.overlap = find_overlap(routine, find_touches(routine), arch.core.rob_size);
  size_t begin = 0;
  for (Stop& stop : routine.stops) {
    stop.lead = serial_time(routine, begin, stop.op) + code.scalars_before(stop.op);
    begin = stop.op + 1;
  }
  routine.tail = serial_time(routine, begin, code.ops.size()) + code.trailing_scalars();
  return routine;
}

}  // namespace pimcycle::proof
