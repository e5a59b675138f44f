// Builds candidate programs, proves each, and keeps the best.
#include "compiler/driver/compile.h"

#include <fmt/format.h>

#include "compiler/driver/recipe.h"
#include "compiler/driver/scheduler_weights.h"
#include "compiler/driver/selection.h"
#include "compiler/mapping/floor.h"
#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

using backend::Builder;
using backend::Built;
using backend::Recipe;

class Contest {
 public:
  Contest(Builder& builder, const Arch& arch, const CompileOptions& options, const Progress& progress)
      : builder_(builder), arch_(arch), by_latency_(options.objective == "latency"), progress_(progress) {}

  void enter(const Recipe& recipe) {
    Candidate& candidate = candidates_.emplace_back(Candidate{recipe.name});
    try {
      Built built = builder_.build(recipe);
      Proof proof = prove_own(built.program);
      candidate.bounds = by_latency_ ? proof.latency : proof.interval;
      if (winner_ && !displaces(candidate.bounds, candidates_[winner_->index].bounds)) {
        candidate.fate =
            fmt::format("does not beat '{}' by {:.0f}% on both bounds", winner_->recipe.name, 100 * kSelectionMargin);
        return;
      }
      if (winner_) candidates_[winner_->index].fate = fmt::format("beaten by '{}'", recipe.name);
      candidate.fate = "chosen";
      winner_ = {candidates_.size() - 1, recipe, std::move(built), std::move(proof)};
    } catch (const backend::ResourceLimit& limit) {
      candidate.fate = limit.what();
    }
  }

  struct Winner {
    size_t index;
    Recipe recipe;
    Built built;
    Proof proof;
  };
  std::optional<Winner>& winner() { return winner_; }
  const std::vector<Candidate>& candidates() const { return candidates_; }

 private:
  Proof prove_own(const Program& program) const {
    try {
#ifdef PIMCYCLE_NO_PROOF
      return {};
#endif
      return prove(program, arch_, progress_);
    } catch (const ProgramFault& fault) {
      throw Bug(fmt::format("the compiler emitted a program that cannot run: {}", fault.what()));
    }
  }

  Builder& builder_;
  const Arch& arch_;
  bool by_latency_;
  const Progress& progress_;
  std::vector<Candidate> candidates_;
  std::optional<Winner> winner_;
};

// Ever more frugal ways to build the program, for as long as none fits.
std::vector<Recipe> first_recipes(bool pipelined) {
  std::vector<Recipe> recipes{{"streamed", pipelined ? 16 : 48, 0.8, pipelined}, {"small tiles", 128, 0.4, pipelined}};
  if (pipelined) recipes.push_back({"one inference at a time", 128, 0.4, false});
  recipes.push_back({"waiting data in global memory", 128, 0.5, false, true});
  recipes.push_back({"smallest tiles", 4096, 0.15, false, true});
  return recipes;
}

// Changes to a recipe that fits, each of which may pay.
std::vector<Recipe> variations(const Recipe& base, const Built& built, const Arch& arch) {
  std::vector<Recipe> recipes;
  const auto vary = [&](std::string_view change) -> Recipe& {
    Recipe& recipe = recipes.emplace_back(base);
    recipe.name += fmt::format(", {}", change);
    return recipe;
  };
  if (built.memory_core_is_busiest && arch.cores > 1) vary("several cores at global memory").one_memory_core = false;
  if (arch.core.rob_size > 1) vary("no overlap").in_order = true;
  return recipes;
}

}  // namespace

Compilation compile(const ModelSource& model, const Arch& arch, const CompileOptions& options,
                    const Progress& progress) {
  const backend::SchedulerWeights weights = backend::scheduler_weights(options);
  Graph graph = import_model(model, arch.precision, options.import, progress);
  if (options.batch > 1) graph = repeat_over_batch(graph, options.batch);

  Builder builder(graph, arch, options, weights, progress);
  Contest contest(builder, arch, options, progress);
  for (const Recipe& recipe : first_recipes(options.objective == "throughput")) {
    if (!contest.winner()) contest.enter(recipe);
  }
  if (!contest.winner()) throw InputError(fmt::format("{}: {}", model.path.string(), contest.candidates()[1].fate));
  for (const Recipe& recipe : variations(contest.winner()->recipe, contest.winner()->built, arch))
    contest.enter(recipe);

  Built& built = contest.winner()->built;
  const backend::Floor floor = backend::interval_floor(graph, CostModel(arch));
  return {
      std::move(built.program),
      std::move(contest.winner()->proof),
      {std::move(built.layers), contest.candidates(), floor.cycles * arch.core.period_ns, floor.reason, built.parts},
      graph.notes,
      std::move(built.dumps)};
}

}  // namespace pimcycle
