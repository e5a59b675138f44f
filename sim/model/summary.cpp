#include "sim/model/summary.h"

#include <algorithm>
#include <map>

namespace pimcycle::model {
namespace {

double messages_pj(const CostModel& cost, int32_t core, const Action& action) {
  double energy = 0;
  for (const Posting& posting : postings(cost.arch(), core, action)) {
    energy += cost.network().message_energy_pj(posting.source, posting.target, posting.bytes);
  }
  return energy;
}

// Adds up what depends only on which instructions ran, and not on when.
class Census {
 public:
  explicit Census(const Job& job) : layers(std::max<size_t>(job.layers(), 1)), cost_(job.cost) {}

  struct CoreTotals {
    int64_t instructions = 0;
    double energy_pj = 0;
    double port_cycles = 0;
    double write_cycles = 0;
    double crossbars_written = 0;
  };

  void add(int32_t core, const CostedCode& code, int64_t times, CoreTotals& totals) {
    if (times <= 0) return;
    const Arch& arch = cost_.arch();
    const ByComponent scalar = step_energy_pj(arch, {Opcode::sldi}, {});
    int64_t scalars = code.size - code.setbws - code.nops;
    ByComponent all;
    for (const Action& action : code.actions) {
      const auto count = static_cast<double>(action.count * times);
      ByComponent each = step_energy_pj(arch, action.instruction, action.widths, action.crossbars);
      each.of(Component::interconnect) = messages_pj(cost_, core, action);
      all.add(each, count);
      scalars -= action.count;
      LayerStats& layer = layers[action.layer];
      layer.instructions += (action.count + action.scalars) * times;
      layer.dynamic_energy_pj.add(each, count);
      layer.dynamic_energy_pj.add(scalar, static_cast<double>(action.scalars * times));
      totals.port_cycles += count * (action.step.read + action.step.write);
      if (action.form != Form::xbwrite) continue;
      totals.write_cycles += count * action.step.compute;
      totals.crossbars_written += count * action.crossbars;
    }
    all.add(scalar, 1.0 * scalars * times);
    all.add(step_energy_pj(arch, {Opcode::setbw}, {}), 1.0 * code.setbws * times);
    all.add(step_energy_pj(arch, {Opcode::nop}, {}), 1.0 * code.nops * times);
    energy.add(all);
    totals.energy_pj += all.total();
    totals.instructions += code.size * times;
  }

  std::vector<LayerStats> layers;
  ByComponent energy;

 private:
  const CostModel& cost_;
};

Census::CoreTotals count_core(const Job& job, const CoreScript& script, const CoreAccounts& accounts, Census& census) {
  const CoreProgram& core = *script.program;
  Census::CoreTotals totals;
  const int64_t like_first = script.later ? std::min<int64_t>(accounts.issued, 1) : accounts.issued;
  census.add(core.id, script.of(0).code, like_first, totals);
  census.add(core.id, script.of(1).code, accounts.issued - like_first, totals);
  if (accounts.issued_more) {
    CostedCode part;
    cost_code(job.program, core, job.cost, accounts.issued ? script.first.code.last_widths : Widths{},
              accounts.issued_more, part);
    census.add(core.id, part, 1, totals);
  }
  return totals;
}

// The most that the core holds at one time.
int64_t crossbars_in_use(const CoreProgram& core) {
  std::map<int32_t, int64_t> by_part;
  int64_t most = 1;
  for (const ArrayGroup& group : core.groups) most = std::max(most, by_part[group.part] += group.crossbars);
  return most;
}

TimeShare share_of(const Account& account, Cycles total, double period_ns) {
  TimeShare share;
  Cycles busy = account.total;
  for (size_t cause = 0; cause < account.stalls.size(); ++cause) {
    share.stall_ns[cause] = account.stalls[cause] * period_ns;
    busy -= account.stalls[cause];
  }
  share.busy_ns = busy * period_ns;
  share.idle_ns = (total - account.total) * period_ns;
  return share;
}

// Whatever time the issue stage did not spend issuing, or on a hazard or a unit, it spent on the reorder buffer.
void complete_issue_stage(CoreAccounts& accounts, int64_t instructions) {
  Account& stage = accounts.of(Unit::scalar);
  stage.total = std::max<Cycles>(0, accounts.time.total - kFillCycles);
  stage.stall(Stall::reorder_buffer) =
      stage.total - instructions - stage.stall(Stall::hazard) - stage.stall(Stall::busy_unit);
}

void summarise_resources(const Job& job, const Run& run, Simulation& result) {
  const double period_ns = run.ledger.period_ns;
  result.contention.local_port_ns = run.local_port_waits * period_ns;
  for (const Port& bank : run.banks) {
    result.global_memory_busy_ns = std::max(result.global_memory_busy_ns, bank.busy * period_ns);
    result.contention.global_memory_ns += bank.waited * period_ns;
  }
  for (size_t link = 0; link < run.links.size(); ++link) {
    const Port& port = run.links[link];
    if (port.busy == 0) continue;
    result.links.push_back({job.cost.network().link_name(link), port.busy * period_ns, port.waited * period_ns,
                            job.cost.network().link_ends(link)});
    result.contention.link_ns += port.waited * period_ns;
  }
  std::ranges::stable_sort(result.links, std::greater(), &LinkStats::busy_ns);
}

}  // namespace

Simulation summarise(const Job& job, Run run) {
  Ledger& ledger = run.ledger;
  const double period_ns = ledger.period_ns;
  const size_t layers = job.layers();
  Simulation result{.generations = run.generations, .makespan_ns = run.makespan * period_ns};
  result.modelled = !job.options.has_user_model();

  Census census(job);
  for (size_t index = 0; index < job.scripts.size(); ++index) {
    const CoreProgram& core = job.program.cores[index];
    CoreAccounts& accounts = ledger.cores[index];
    const Census::CoreTotals totals = count_core(job, job.scripts[index], accounts, census);
    complete_issue_stage(accounts, totals.instructions);
    CoreStats& stats = result.cores.emplace_back(
        CoreStats{core.id, totals.instructions, accounts.time.total * period_ns, totals.port_cycles * period_ns,
                  totals.energy_pj, share_of(accounts.time, run.makespan, period_ns)});
    for (size_t unit = 0; unit < stats.units.size(); ++unit)
      stats.units[unit] = share_of(accounts.units[unit], run.makespan, period_ns);
    result.instructions += totals.instructions;
    if (totals.crossbars_written == 0) continue;
    CrossbarWrites& writes = result.crossbar_writes;
    writes.time_ns += totals.write_cycles * period_ns;
    writes.writes_per_cell = std::max(writes.writes_per_cell, totals.crossbars_written / crossbars_in_use(core));
  }
  result.layers.assign(census.layers.begin(), census.layers.begin() + layers);
  for (size_t layer = 0; layer < layers; ++layer) {
    result.layers[layer].time = share_of(ledger.layers[layer], ledger.layers[layer].total, period_ns);
  }

  result.dynamic_energy_pj = census.energy;
  result.static_energy_pj.add(static_power_mw(job.cost.arch(), std::ssize(job.scripts)), result.makespan_ns);
  result.energy_pj = result.dynamic_energy_pj.total() + result.static_energy_pj.total();
  result.crossbar_writes.energy_pj = census.energy.of(Component::crossbar_writes);
  summarise_resources(job, run, result);

  ledger.generation_ends.resize(std::min<size_t>(ledger.generation_ends.size(), run.generations));
  for (Cycles end : ledger.generation_ends) result.generation_ends_ns.push_back(end * period_ns);
  result.timeline = std::move(ledger.timeline);
  std::ranges::stable_sort(result.timeline, {}, &GenerationSpan::core);
  if (job.options.trace) {
    std::ranges::stable_sort(ledger.trace.events, {}, &TraceEvent::core);
    for (TraceEvent& event : ledger.trace.events) event.layer = layers ? event.layer : -1;
    result.trace = std::move(ledger.trace);
  }
  return result;
}

double generation_energy_pj(const Job& job) {
  Census census(job);
  Census::CoreTotals totals;
  for (const CoreScript& script : job.scripts) census.add(script.program->id, script.of(1).code, 1, totals);
  return totals.energy_pj;
}

}  // namespace pimcycle::model
