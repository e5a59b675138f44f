#include "sim/model/simulate.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/target/errors.h"
#include "sim/model/chip.h"
#include "sim/model/summary.h"

namespace pimcycle {
namespace {

using model::Job;
using model::Run;

// Of the search for a repeat, whatever the budget.
constexpr int64_t kFewestGenerations = 12;
constexpr int64_t kMostGenerations = 2048;

// A step is a transfer of a serial core, and half an instruction of any other. Routing makes a transfer several.
int64_t budget_generations(const Job& job) {
  const int64_t transfer_steps = job.cost.network().routed() ? 4 : 1;
  int64_t steps = 1;
  for (const model::CoreScript& script : job.scripts) {
    steps += 1 + 2 * std::ssize(script.first.code.ops);
    for (const Action& action : script.first.code.actions) steps += action.external ? action.count * transfer_steps : 0;
  }
  return std::clamp(job.options.budget_steps / steps, kFewestGenerations, kMostGenerations);
}

// Exchanges block both sides, so cores that they join cannot drift apart.
bool cores_keep_together(const Job& job) {
  std::vector<int32_t> leader(job.cost.arch().cores);
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](int32_t core) {
    while (leader[core] != core) core = leader[core] = leader[leader[core]];
    return core;
  };
  int64_t groups = 0;
  for (const model::CoreScript& script : job.scripts) {
    groups += !script.program->code.empty();
    for (const Action& action : script.first.code.actions) {
      if (action.form != Form::send || find(script.program->id) == find(action.instruction.a)) continue;
      leader[find(script.program->id)] = find(action.instruction.a);
      --groups;
    }
  }
  return groups <= 1;
}

// The growth of the makespan over the second half of a run.
double estimate_interval(const Job& job, const Run& run) {
  if (run.makespan == 0) return 0;
  const int64_t half = run.generations / 2;
  const std::vector<Cycles>& ends = run.ledger.generation_ends;
  // Where fast cores finish early and leave the slow ones more room, only a shorter run shows a shorter run's makespan.
  const Cycles growth = cores_keep_together(job)
                            ? ends[run.generations - 1] - ends[half - 1]
                            : run.makespan - run_chip(job, {{half}, false, "estimating the interval"}).makespan;
  return static_cast<double>(growth) / static_cast<double>(run.generations - half);
}

Simulation simulate_to_steady_state(const Job& job) {
  const Arch& arch = job.cost.arch();
  const int64_t depth = job.program.manifest ? job.program.manifest->pipeline_depth : 0;
  SteadyState steady;
  steady.latency_ns = run_chip(job, {{depth + 1}, false, "measuring the latency"}).makespan * arch.core.period_ns;

  // The state of a user's model cannot be seen, so no repeat would prove anything.
  Run run = run_chip(job, {{budget_generations(job)}, !job.options.has_user_model(), "seeking the steady state"});
  if (run.repeat) {
    steady.interval_ns = static_cast<double>(run.repeat->cycles) / run.repeat->generations * arch.core.period_ns;
    steady.interval_exact = true;
    steady.period_generations = run.repeat->generations;
    steady.warm_up_generations = run.repeat->first;
  } else {
    steady.interval_ns = estimate_interval(job, run) * arch.core.period_ns;
  }
  steady.energy_per_inference_pj =
      generation_energy_pj(job) + static_power_mw(arch, std::ssize(job.scripts)).total() * steady.interval_ns;

  Simulation result = summarise(job, std::move(run));
  result.steady = steady;
  return result;
}

}  // namespace

Simulation simulate(const Program& program, const Arch& arch, const SimulationOptions& options,
                    const Progress& progress) {
  if (options.generations && *options.generations < 1) {
    throw InputError(fmt::format("cannot simulate {} generations; ask for at least 1", *options.generations));
  }
  if (options.time_limit_ns && !(*options.time_limit_ns > 0)) {
    throw InputError(fmt::format("cannot simulate for {} ns; ask for a time above 0", *options.time_limit_ns));
  }
  const CostModel cost(arch);
  model::ErrandPlanner planner(cost);
  const std::vector<model::CoreScript> scripts = model::write_scripts(program, cost, options, planner);
  const Job job{program, cost, options, scripts, progress};
  if (options.time_limit_ns) {
    return summarise(job, run_chip(job, {{INT64_MAX, whole_periods(*options.time_limit_ns / arch.core.period_ns)}}));
  }
  return options.generations ? summarise(job, run_chip(job, {{*options.generations}})) : simulate_to_steady_state(job);
}

Measurement measurement(const Simulation& simulation) {
  Measurement measured{simulation.generations, simulation.makespan_ns};
  if (simulation.steady) {
    measured.interval_ns = simulation.steady->interval_ns;
    measured.interval_exact = simulation.steady->interval_exact;
    measured.latency_ns = simulation.steady->latency_ns;
  }
  measured.contention = simulation.contention;
  measured.modelled = simulation.modelled;
  return measured;
}

}  // namespace pimcycle
