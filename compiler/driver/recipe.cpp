// The passes, in order: plan, lower, measure, pace, assign, place, schedule, allocate, emit.
#include "compiler/driver/recipe.h"

#include <fmt/format.h>

#include "compiler/codegen/emit.h"
#include "compiler/codegen/lower.h"
#include "compiler/codegen/pace.h"
#include "compiler/driver/explain.h"

namespace pimcycle::backend {
namespace {

constexpr int kRounds = 4;                     // of planning, each corrected by the code of the last
constexpr int64_t kRoundsActions = 1'200'000;  // no further round starts after this many actions were drafted

Arch as_scheduled(Arch arch, const Recipe& recipe) {
  if (recipe.overlap == Overlap::none) arch.core.rob_size = 1;
  // The upper bound lets every access wait for one of each rival. A schedule that allows for that keeps the bounds
  // close.
  arch.global_memory.read_latency_cycles *= std::max<int64_t>(recipe.memory_cores, 1);
  arch.global_memory.write_latency_cycles *= std::max<int64_t>(recipe.memory_cores, 1);
  return arch;
}

Arch as_planned(Arch arch, const Recipe& recipe) {
  arch.cores /= recipe.core_divisor;
  arch.core.matrix.crossbars /= recipe.crossbar_divisor;
  return as_scheduled(std::move(arch), recipe);
}

std::vector<Correction> corrections_from(const Plan& plan, const Work& work) {
  std::vector<Demand> largest(plan.expected.size());
  std::vector<int64_t> pieces(plan.expected.size());
  for (const Piece& piece : work.pieces) {
    if (piece.only_holds) continue;
    Demand& demand = largest[piece.stage];
    demand = {std::max(demand.cycles, piece.demand.cycles), 0,
              std::max(demand.memory_bytes, piece.demand.memory_bytes)};
    ++pieces[piece.stage];
  }
  std::vector<Correction> corrections;
  for (size_t stage = 0; stage < largest.size(); ++stage) {
    const Demand& expected = plan.expected[stage];
    corrections.push_back({(largest[stage].cycles + 1) / (expected.cycles + 1),
                           std::max<int64_t>(largest[stage].memory_bytes - expected.memory_bytes, 0) * pieces[stage]});
  }
  return corrections;
}

int64_t count_actions(const Work& work) {
  int64_t count = 0;
  for (const Job& job : work.jobs) count += std::ssize(job.actions);
  return count;
}

int64_t count_products(const Graph& graph) {
  int64_t count = 0;
  for (const Operation& operation : graph.operations) {
    const int64_t outputs = graph.tensors[operation.output].extent.size();
    if (const auto* product = std::get_if<Product>(&operation.kind)) count += outputs * product->depth;
    if (const auto* conv = std::get_if<Conv>(&operation.kind)) {
      count += outputs * conv->window.y.kernel * conv->window.x.kernel * (conv->input_channels / conv->groups);
    }
  }
  return count;
}

void describe_model(Manifest& manifest, const Graph& graph, const Work& work, const Allocation& allocation,
                    const Arch& arch) {
  manifest.model_name = graph.name;
  manifest.model_hash = graph.hash;
  manifest.batch = graph.batch;
  manifest.crossbar_rows = arch.core.matrix.crossbar.rows;
  manifest.weights_across = weights_across(arch.core.matrix.crossbar, arch.precision.weight_bits);
  manifest.activation_bits = arch.precision.activation_bits;
  manifest.weight_bits = arch.precision.weight_bits;
  manifest.partial_sum_bits = arch.precision.partial_sum_bits;
  manifest.layers = layers_with_ports(graph);
  manifest.multiply_accumulates = count_products(graph) / graph.batch;
  const auto regions = [&](const std::vector<Port>& ports, const std::vector<int32_t>& buffers) {
    std::vector<Region> result;
    for (size_t i = 0; i < ports.size(); ++i)
      result.emplace_back(ports[i].region).address = allocation.addresses[buffers[i]];
    return result;
  };
  manifest.inputs = regions(graph.inputs, work.input_buffers);
  manifest.outputs = regions(graph.outputs, work.output_buffers);
}

}  // namespace

std::string name_of(const Recipe& recipe, const Arch& arch) {
  std::string name(recipe.basis);
  if (recipe.core_divisor > 1) name += fmt::format(", cores: {}", arch.cores / recipe.core_divisor);
  if (recipe.crossbar_divisor > 1)
    name += fmt::format(", crossbars: {}", arch.core.matrix.crossbars / recipe.crossbar_divisor);
  if (recipe.memory_cores > 1) name += fmt::format(", {} memory cores", recipe.memory_cores);
  if (recipe.memory_cores == 0) name += ", any memory cores";
  if (recipe.overlap != Overlap::work) name += recipe.overlap == Overlap::none ? ", no overlap" : ", hidden exchanges";
  if (recipe.part_share < 1) name += ", smaller parts";
  if (recipe.twins_share) name += ", shared crossbars";
  if (recipe.more_slack) name += ", more slack";
  if (recipe.haste > 1) name += ", spread wider";
  return name;
}

Builder::Builder(const Graph& graph, const Arch& arch, const CompileOptions& options, const SchedulerWeights& weights,
                 const Progress& progress)
    : graph_(graph),
      arch_(arch),
      options_(options),
      weights_(weights),
      progress_(progress),
      stages_(form_stages(graph, arch.cores)) {}

Draft Builder::draft_plan(const Recipe& recipe, const CostModel& costs, Plan plan) const {
  Work work = lower(graph_, stages_, plan, costs, options_.import.base_isa);
  measure(work, costs, recipe.overlap == Overlap::work ? 0.3 : 0.05);
  double total = 1;
  double largest = 1;
  for (const Piece& piece : work.pieces) {
    total += piece.demand.cycles;
    largest = std::max(largest, piece.demand.cycles);
  }
  PaceRules rules = recipe.pace;
  if (recipe.more_slack) rules.slack = 0.12;
  rules.pipelined &= plan.parts == 1;
  pace(work, costs, rules, std::max(largest, total / costs.arch().cores / plan.parts));
  Assignment assignment = assign(work, plan, costs.arch());
  return {std::move(plan), std::move(work), std::move(assignment)};
}

Draft Builder::draft(const Recipe& recipe) const {
  const CostModel costs(as_planned(arch_, recipe));
  const int64_t memory = arch_.core.local_memory.size;
  const TilingRules tiling{options_.tiling == "quick" ? TilingSolver::quick : TilingSolver::search, recipe.steps,
                           static_cast<int64_t>(recipe.memory_share * memory)};
  const PlanSpace space(graph_, stages_, costs, tiling, progress_);
  PlanRules rules{.memory_cores = recipe.memory_cores,
                  .memory_share = recipe.memory_share,
                  .eager_parts = recipe.pace.waiting == Waiting::in_global_memory,
                  .part_share = recipe.part_share,
                  .twins_share = recipe.twins_share,
                  .haste = recipe.haste,
                  .corrections = std::vector<Correction>(stages_.size())};
  const auto rank = [&](const Draft& draft) {
    return std::pair(std::max(draft.assignment.fullest_bytes, memory), draft.assignment.busiest_cycles);
  };
  std::optional<Draft> best;
  std::vector<Tiling> previous;
  int64_t actions = 0;
  for (int round = 0; round < kRounds && (round < 2 || actions < kRoundsActions || rank(*best).first > memory);
       ++round) {
    progress_("mapping", static_cast<double>(round) / kRounds);
    Plan plan = make_plan(space, rules);
    if (std::exchange(previous, plan.tilings) == plan.tilings) break;
    Draft next = draft_plan(recipe, costs, std::move(plan));
    actions += count_actions(next.work);
    rules.corrections = corrections_from(next.plan, next.work);
    if (!best || rank(next) < rank(*best)) best = std::move(next);
  }
  return std::move(*best);
}

void Builder::refuse_memory(const Draft& draft, int32_t core, int64_t bytes) const {
  const Piece* largest = nullptr;
  for (size_t i = 0; i < draft.work.pieces.size(); ++i) {
    const Piece& piece = draft.work.pieces[i];
    if (draft.assignment.core_of_piece[i] != core) continue;
    if (!largest || piece.demand.memory_bytes > largest->demand.memory_bytes) largest = &piece;
  }
  throw memory_limit(graph_, stages_[largest->stage], arch_.core.local_memory.size, bytes);
}

Built Builder::finish(const Recipe& recipe, Draft& draft) const {
  const CostModel costs(as_scheduled(arch_, recipe));
  const Work& work = draft.work;
  place(draft.assignment, work, costs);
  const std::vector<int32_t>& cores = draft.assignment.core_of_piece;

  Schedule order;
  Allocation allocation;
  for (double boldness : {0.7, 0.2, 0.0}) {
    progress_("scheduling", 0);
    order = schedule(work, cores, costs, {weights_, draft.assignment.busiest_cycles / draft.plan.parts, boldness},
                     progress_);
    allocation = allocate(work, order, cores, arch_);
    const auto fullest = std::ranges::max_element(allocation.local_bytes);
    if (*fullest <= arch_.core.local_memory.size) break;
    if (boldness == 0 || *fullest > 2 * arch_.core.local_memory.size) {
      refuse_memory(draft, static_cast<int32_t>(fullest - allocation.local_bytes.begin()), *fullest);
    }
  }
  if (const int64_t limit = std::min<int64_t>(arch_.global_memory.size, INT32_MAX); allocation.global_bytes > limit) {
    throw ResourceLimit(fmt::format("global_memory.size offers {} bytes, but the inputs, outputs, tables and other "
                                    "data there need {}; raise it",
                                    limit, allocation.global_bytes),
                        1);
  }

  Built built{emit(work, order, allocation, cores, arch_), map_layers(stages_, draft.plan, work, cores)};
  describe_model(*built.program.manifest, graph_, work, allocation, arch_);
  built.program.manifest->objective = options_.objective;
  for (const CoreProgram& core : built.program.cores) {
    if (arch_.core.instruction_memory > 0 && std::ssize(core.code) > arch_.core.instruction_memory) {
      throw ResourceLimit(
          fmt::format("core.instruction_memory is {}, but core {} needs {} instructions; raise it or add cores",
                      arch_.core.instruction_memory, core.id, core.code.size()),
          1);
    }
  }
  if (options_.dump) built.dumps = dump_stages(graph_, stages_, draft.plan, work, cores, allocation);
  return built;
}

}  // namespace pimcycle::backend
