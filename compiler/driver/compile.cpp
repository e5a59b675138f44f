// Which candidates are tried, and in what order.
#include "compiler/driver/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/driver/contest.h"
#include "compiler/driver/scheduler_weights.h"
#include "compiler/mapping/floor.h"
#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

using backend::Contest;
using backend::Outcome;
using backend::Recipe;

// Ever more frugal ways to build the program, for as long as none fits.
std::vector<Recipe> first_recipes(bool pipelined, const Arch& arch) {
  // Overlap ends with each step, so cores that overlap take fewer.
  const int64_t steps = !pipelined ? 48 : arch.core.rob_size > 1 ? 10 : 14;
  using enum backend::Waiting;
  std::vector<Recipe> recipes{{"streamed", steps, 0.8, {pipelined}, pipelined ? 0.0 : 1.0}};
  recipes.push_back({"small tiles", 128, 0.6, {pipelined, on_other_cores, 4, 0.01}});
  if (pipelined) recipes.push_back({"one inference at a time", 128, 0.4, {false, on_other_cores, 2}});
  recipes.push_back({"waiting data in global memory", 128, 0.5, {false, in_global_memory, 2}});
  recipes.push_back({"smallest tiles", 4096, 0.15, {false, in_global_memory, 1}});
  return recipes;
}

Recipe varied(Recipe recipe, std::string_view change) {
  recipe.name += fmt::format(", {}", change);
  return recipe;
}

void try_more_memory_cores(Contest& contest, const Recipe& recipe, const Outcome& outcome, const Arch& arch) {
  double load = 0;
  for (const Load& each : contest.winner()->proof.loads)
    load += each.resource == Resource::global_memory ? each.load_ns : 0;

  // Each of n cores may wait for all of that load, but has only an nth of the other work that accesses bring. That
  // should end within the time of the average core, or add little to the load.
  const double needed = (outcome.memory_core - load) / std::max(0.15 * load, 0.9 * outcome.total / arch.cores - load);
  const auto cores = static_cast<int64_t>(std::clamp<double>(std::ceil(needed), 2, arch.cores));
  Recipe some = varied(recipe, fmt::format("{} cores at global memory", cores));
  some.memory_cores = cores;
  contest.enter(some);

  // With no limit on the rivals, the upper bound adds the load to an interval that is no shorter than it.
  if (contest.winner()->proof.interval.upper_ns < 2 * load) return;
  Recipe any = varied(recipe, "any core at global memory");
  any.memory_cores = 0;
  contest.enter(any);
}

// Changes that answer what held a recipe back.
void try_remedies(Contest& contest, const Recipe& recipe, const Outcome& outcome, const Arch& arch) {
  const double interval = outcome.interval.lower_ns.value_or(outcome.busiest);
  if (arch.cores > 1 && outcome.memory_core > 0.85 * interval) {
    try_more_memory_cores(contest, recipe, outcome, arch);
  } else if (recipe.pace.pipelined && outcome.parts == 1 && interval > 1.15 * outcome.busiest) {
    Recipe slacker = varied(recipe, "more slack");
    slacker.pace.slack = 0.12;
    contest.enter(slacker);
  } else if (arch.core.rob_size > 1 && !recipe.in_order && interval < 0.92 * outcome.busiest) {
    Recipe hidden = varied(recipe, "exchanges behind multiplies");
    hidden.meeting = 0.05;
    contest.enter(hidden);
  }
}

// The planner is a heuristic, so a plan for a smaller chip now and then beats the one for this chip. Trying those keeps
// more hardware from giving a longer interval.
void try_smaller_chips(Contest& contest, const Recipe& base, const Arch& arch) {
  const auto best = [&] { return contest.winner()->proof.interval.lower_ns.value_or(0); };
  const auto comes_near = [&](const Recipe& recipe) {
    const std::optional<Outcome> outcome = contest.enter(recipe);
    if (!outcome || (outcome->busiest > 1.05 * best() && outcome->memory_core < outcome->busiest)) return false;
    try_remedies(contest, recipe, *outcome, arch);
    return true;
  };
  for (int64_t divisor = 2; divisor <= arch.core.matrix.crossbars; divisor *= 2) {
    Recipe recipe = varied(base, fmt::format("{} crossbars a core", arch.core.matrix.crossbars / divisor));
    recipe.crossbar_divisor = divisor;
    if (!comes_near(recipe)) break;
  }
  for (int64_t divisor = 2; divisor <= arch.cores; divisor *= 2) {
    if (contest.winner()->outcome.total * divisor / arch.cores > 1.25 * best()) break;
    Recipe recipe = varied(base, fmt::format("{} cores", arch.cores / divisor));
    recipe.core_divisor = divisor;
    if (!comes_near(recipe)) break;
  }
}

void try_variations(Contest& contest, const Arch& arch, bool by_latency) {
  const Recipe base = contest.winner()->recipe;
  const Outcome outcome = contest.winner()->outcome;
  try_remedies(contest, base, outcome, arch);
  if (by_latency) {
    Recipe recipe = varied(base, "layers spread twice as wide");
    recipe.haste = 2;
    contest.enter(recipe);
  } else if (outcome.parts == 1) {
    try_smaller_chips(contest, base, arch);
  }
  if (arch.core.rob_size > 1) {
    Recipe recipe = varied(base, "no overlap");
    recipe.in_order = true;
    contest.enter(recipe);
  }
}

}  // namespace

Compilation compile(const ModelSource& model, const Arch& arch, const CompileOptions& options,
                    const Progress& progress) {
  const backend::SchedulerWeights weights = backend::scheduler_weights(options);
  Graph graph = import_model(model, arch.precision, options.import, progress);
  if (options.batch > 1) graph = repeat_over_batch(graph, options.batch);

  const bool by_latency = options.objective == "latency";
  const backend::Builder builder(graph, arch, options, weights, progress);
  const backend::Floor floor = backend::interval_floor(graph, CostModel(arch));
  const double floor_ns = floor.cycles * arch.core.period_ns;
  Contest contest(builder, arch, by_latency, floor_ns, progress);
  for (const Recipe& recipe : first_recipes(!by_latency, arch)) {
    // A plan that only just fits has given up time for memory, so the next way may be faster too.
    const auto& winner = contest.winner();
    const bool is_cramped = winner && contest.candidates().size() == 1 && winner->outcome.is_cramped;
    if (!winner || is_cramped) contest.enter(recipe);
  }
  if (!contest.winner()) throw InputError(fmt::format("{}: {}", model.path.string(), contest.nearest_miss()));
  try_variations(contest, arch, by_latency);

  Contest::Winner& winner = *contest.winner();
  return {std::move(winner.built.program),
          std::move(winner.proof),
          {std::move(winner.built.layers), contest.candidates(), floor_ns, floor.reason, winner.outcome.parts},
          graph.notes,
          std::move(winner.built.dumps)};
}

}  // namespace pimcycle
