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
using backend::Overlap;
using backend::Recipe;

constexpr int64_t kUnpipelinedSteps = 48;  // a layer starts only when the one before it has done a step

Recipe unpipelined() { return {"unpipelined", kUnpipelinedSteps, 0.8, {false}, 1}; }

// Ever more frugal ways to build the program, for as long as none fits.
std::vector<Recipe> first_recipes(bool pipelined, const Arch& arch) {
  using enum backend::Waiting;
  // Overlap ends with each step, so cores that overlap take fewer.
  std::vector<Recipe> recipes{pipelined ? Recipe{"streamed", arch.core.rob_size > 1 ? 10 : 14} : unpipelined()};
  recipes.push_back({"small tiles", 128, 0.6, {pipelined, on_other_cores, 4, 0.01}});
  if (pipelined) recipes.push_back({"one inference at a time", 128, 0.4, {false, on_other_cores, 2}});
  recipes.push_back({"waiting data in global memory", 128, 0.5, {false, in_global_memory, 2}});
  recipes.push_back({"smallest tiles", 4096, 0.15, {false, in_global_memory, 1}});
  return recipes;
}

double memory_load(const Proof& proof) {
  double load = 0;
  for (const Load& each : proof.loads) load += each.resource == Resource::global_memory ? each.load_ns : 0;
  return load;
}

// Each of n cores may wait for all the memory's load, but has only an nth of the other work that accesses bring. That
// should end within the time of the average core, or add little to the load.
Recipe with_enough_memory_cores(Recipe recipe, const Outcome& outcome, double load, const Arch& arch) {
  const int64_t cores = arch.cores / recipe.core_divisor;
  const double needed = (outcome.memory_core - load) / std::max(0.15 * load, 0.9 * outcome.total / cores - load);
  recipe.memory_cores = static_cast<int64_t>(std::min<double>(std::max(std::ceil(needed), 2.0), cores));
  return recipe;
}

// Changes that answer what held a recipe back.
void try_remedies(Contest& contest, Recipe recipe, const Outcome& outcome, const Arch& arch) {
  const double interval = outcome.interval.lower_ns.value_or(outcome.busiest);
  const double load = memory_load(contest.winner()->proof);
  const bool waits_for_memory = recipe.memory_cores == 1 && arch.cores > 1 && outcome.memory_core > 0.85 * interval;
  if (waits_for_memory || recipe.memory_cores > 1) {
    // With no limit on the rivals, the upper bound adds the load to an interval that is no shorter than it.
    Recipe any = recipe;
    any.memory_cores = 0;
    if (contest.winner()->proof.interval.upper_ns >= 2 * load) contest.enter(any);
    if (waits_for_memory) contest.enter(with_enough_memory_cores(recipe, outcome, load, arch));
  } else if (recipe.pace.pipelined && outcome.parts == 1 && interval > 1.15 * outcome.busiest) {
    recipe.more_slack = true;
    contest.enter(recipe);
  }
}

// The planner is a heuristic, so a plan for a smaller chip now and then beats the one for this chip. Trying those keeps
// more hardware from giving a longer interval.
void try_smaller_chips(Contest& contest, const Arch& arch) {
  constexpr double kNear = 1.25;  // what the planner's luck can make up
  const auto best = [&] { return contest.winner()->proof.interval.lower_ns.value_or(0); };
  const auto comes_near = [&](const Recipe& recipe) {
    const std::optional<Outcome> outcome = contest.enter(recipe);
    if (!outcome || outcome->interval.lower_ns > kNear * best()) return false;
    const double excess = outcome->busiest / std::max(best(), contest.winner()->outcome.busiest);
    if (excess <= 1.05) try_remedies(contest, recipe, *outcome, arch);
    return excess <= kNear;
  };
  for (Recipe cores = contest.winner()->recipe; cores.core_divisor == 1 || comes_near(cores);) {
    for (Recipe recipe = cores; (recipe.crossbar_divisor *= 2) <= arch.core.matrix.crossbars;) {
      if (!comes_near(recipe)) break;
    }
    cores.core_divisor *= 2;
    const int64_t count = arch.cores / cores.core_divisor;
    if (count == 0 || contest.winner()->outcome.total / count > kNear * best()) break;
    cores.memory_cores = std::min(cores.memory_cores, count);
  }
}

// Parts that take turns are not pipelined, and a full one has no room to replicate its slow layers.
void try_other_parts(Contest& contest) {
  Recipe recipe = contest.winner()->recipe;
  if (recipe.steps < kUnpipelinedSteps) contest.enter(recipe = unpipelined());
  recipe.part_share = 0.5;
  contest.enter(recipe);
}

// Each varies the winner so far.
void try_variations(Contest& contest, const Arch& arch, bool by_latency) {
  if (contest.winner()->outcome.parts > 1) try_other_parts(contest);
  try_remedies(contest, contest.winner()->recipe, Outcome(contest.winner()->outcome), arch);
  for (const Overlap overlap : {Overlap::exchanges_too, Overlap::none}) {
    if (arch.core.rob_size == 1) break;
    Recipe recipe = contest.winner()->recipe;
    recipe.overlap = overlap;
    if (const std::optional<Outcome> outcome = contest.enter(recipe)) try_remedies(contest, recipe, *outcome, arch);
  }
  if (by_latency) {
    Recipe recipe = contest.winner()->recipe;
    recipe.haste = 2;
    contest.enter(recipe);
  } else {
    try_smaller_chips(contest, arch);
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
    const bool is_cramped = winner && winner->index + 1 == contest.candidates().size() && winner->outcome.is_cramped;
    if (!winner || is_cramped) contest.enter(recipe);
  }
  if (!contest.winner()) throw InputError(fmt::format("{}: {}", model.path.string(), contest.nearest_miss()));
  if (builder.has_twins() && !contest.winner()->outcome.twins_share && contest.winner()->outcome.parts == 1) {
    Recipe recipe = contest.winner()->recipe;
    recipe.twins_share = true;
    contest.enter(recipe);
  }
  try_variations(contest, arch, by_latency);

  Contest::Winner& winner = *contest.winner();
  return {std::move(winner.built.program),
          std::move(winner.proof),
          {std::move(winner.built.layers), contest.candidates(), floor_ns, floor.reason, winner.outcome.parts},
          graph.notes,
          std::move(winner.built.dumps)};
}

}  // namespace pimcycle
