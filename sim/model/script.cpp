#include "sim/model/script.h"

#include <algorithm>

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

}  // namespace

std::vector<CoreScript> write_scripts(const Program& program, const CostModel& cost, const SimulationOptions& options,
                                      ErrandPlanner& planner) {
  const Arch& arch = cost.arch();
  const bool global_addresses_matter = arch.global_memory.banks > 1 || options.global_memory;
  std::vector<CoreScript> scripts;
  scripts.reserve(program.cores.size());
  CostedCode costed;
  for (const CoreProgram& core : program.cores) {
    CoreScript& script = scripts.emplace_back(CoreScript{.program = &core, .traced = is_traced(options, core.id)});
    cost_code(program, core, cost, {}, core.code.size(), costed);
    const bool needs_addresses = global_addresses_matter && std::any_of(costed.actions.begin(), costed.actions.end(),
                                                                        std::mem_fn(&Action::uses_global_memory));
    script.serial = arch.core.rob_size == 1 && !script.traced && !needs_addresses && !options.time_limit_ns;
    const auto write = [&] {
      GenerationScript generation = script.serial ? serial_script(costed) : GenerationScript{costed};
      generation.errands = planner.plan(core.id, generation.code.actions);
      return generation;
    };
    script.first = write();
    if (costed.differs_later()) {
      cost_code(program, core, cost, costed.last_widths, core.code.size(), costed);
      script.later = write();
    }
  }
  for (CoreScript& script : scripts) script.mailboxes = planner.mailboxes(script.program->id);
  return scripts;
}

}  // namespace pimcycle::model
