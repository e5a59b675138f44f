#include "sim/model/script.h"

#include <algorithm>

#include "compiler/target/halves.h"

namespace pimcycle::model {
namespace {

GenerationScript serial_script(CostedCode& costed) {
  GenerationScript script;
  std::vector<Cycles> times;  // negative for an external transfer
  int64_t transfers = 0;
  for (const Action& action : costed.actions) {
    times.push_back(action.external ? -1 : action.own_time() - 1);
    transfers += action.external ? action.count : 0;
  }
  script.legs.reserve(transfers);

  // Each instruction since the last transfer takes a cycle to issue, and `beyond_issue` is the rest of their time.
  Cycles beyond_issue = 0;
  uint32_t leg_start = 0;
  for (const Op& op : costed.ops) {
    if (times[op.action] >= 0) {
      beyond_issue += times[op.action];
      continue;
    }
    script.legs.push_back({beyond_issue + (op.pc - leg_start), op});
    beyond_issue = 0;
    leg_start = op.pc + 1;
  }
  script.last_private_work = beyond_issue + (costed.size - leg_start);

  std::vector<Op> storage = std::move(costed.ops);
  costed.ops.clear();
  script.code = costed;
  costed.ops = std::move(storage);
  return script;
}

bool is_traced(const SimulationOptions& options, int32_t core) {
  if (!options.trace) return false;
  const std::vector<int32_t>& cores = options.trace->cores;
  return cores.empty() || std::find(cores.begin(), cores.end(), core) != cores.end();
}

CoreScript write_script(const Program& program, const CoreProgram& core, const CostModel& cost,
                        const SimulationOptions& options, CostedCode& scratch) {
  const Arch& arch = cost.arch();
  CoreScript script{.program = &core, .traced = is_traced(options, core.id)};
  cost_code(program, core, cost, {}, core.code.size(), scratch);
  const bool needs_addresses = (arch.global_memory.banks > 1 || options.global_memory) &&
                               std::ranges::any_of(scratch.actions, &Action::uses_global_memory);
  script.serial = arch.core.rob_size == 1 && !script.traced && !needs_addresses && !options.time_limit_ns;
  const auto write = [&] { return script.serial ? serial_script(scratch) : GenerationScript{scratch}; };
  script.first = write();
  if (scratch.differs_later()) {
    cost_code(program, core, cost, scratch.last_widths, core.code.size(), scratch);
    script.later = write();
  }
  return script;
}

}  // namespace

std::vector<CoreScript> write_scripts(const Program& program, const CostModel& cost, const SimulationOptions& options,
                                      ErrandPlanner& planner) {
  std::vector<CoreScript> scripts(program.cores.size());
  in_halves(program, [&](size_t first, size_t end) {
    CostedCode scratch;
    for (size_t index = first; index < end; ++index)
      scripts[index] = write_script(program, program.cores[index], cost, options, scratch);
  });
  for (CoreScript& script : scripts) {
    script.first.errands = planner.plan(script.program->id, script.first.code.actions);
    if (script.later) script.later->errands = planner.plan(script.program->id, script.later->code.actions);
  }
  for (CoreScript& script : scripts) script.mailboxes = planner.mailboxes(script.program->id);
  return scripts;
}

}  // namespace pimcycle::model
