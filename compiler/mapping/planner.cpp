#include "compiler/mapping/planner.h"

#include <fmt/format.h>

#include "compiler/mapping/chooser.h"
#include "compiler/target/text.h"

namespace pimcycle::backend {
namespace {

// Cores past the end of the chip belong to further parts.
void append(Plan& plan, const Choice& choice, int64_t cores) {
  size_t next = 0;
  int32_t parts = plan.parts;
  for (size_t i = 0; i < choice.options.size(); ++i) {
    for (int64_t piece = 0; piece < choice.options[i]->pieces; ++piece) {
      const int32_t bundle = choice.bundle_of[next++];
      const int32_t bin = choice.packing.bin_of[bundle];
      plan.pieces.push_back({static_cast<int32_t>(plan.tilings.size()), static_cast<int32_t>(plan.parts + bin / cores),
                             static_cast<int32_t>(bin % cores), bundle});
      parts = std::max(parts, plan.pieces.back().part + 1);
    }
    plan.tilings.push_back(choice.options[i]->tiling);
    plan.expected.push_back(choice.expected[i]);
  }
  plan.parts = parts;
}

// A memory that is too small forces tiny pieces, which then run out of cores. The memory is the cause to name.
void require_memory(const PlanSpace& space) {
  const int64_t size = space.costs.arch().core.local_memory.size;
  for (size_t stage = 0; stage < space.stages.size(); ++stage) {
    int64_t least = INT64_MAX;
    for (const TilingOption& option : space.options[stage]) least = std::min(least, option.demand.memory_bytes);
    if (least > size) throw memory_limit(space.graph, space.stages[stage], size, least);
  }
}

// Each part takes as many stages as fit. A stage that is larger than the chip spreads over several parts.
Plan plan_in_parts(const PlanSpace& space, PlanRules rules) {
  const int64_t cores = space.costs.arch().cores;
  const auto count = std::ssize(space.stages);
  rules.memory_cores = 0;
  rules.twins_share = false;
  Plan plan;
  for (Range range{0, 1}; range.begin < count; range = {range.end, range.end + 1}) {
    Choice smallest = Chooser(space, rules, range).smallest();
    while (range.end < count && smallest.packing.bins <= cores) {
      Choice longer = Chooser(space, rules, {range.begin, range.end + 1}).smallest();
      if (longer.packing.bins > rules.part_share * cores) break;
      smallest = std::move(longer);
      ++range.end;
    }
    append(plan, smallest.packing.bins > cores ? smallest : Chooser(space, rules, range).fastest(smallest), cores);
  }
  return plan;
}

}  // namespace

ResourceLimit memory_limit(const Graph& graph, const Stage& stage, int64_t size, int64_t needed) {
  return ResourceLimit(
      fmt::format("core.local_memory.size is {} bytes, but the core that runs {} needs about {}; raise it or add cores",
                  size, in_quotes(layers_with_ports(graph)[stage.layer].name), needed),
      static_cast<double>(needed) / size);
}

PlanSpace::PlanSpace(const Graph& graph, const std::vector<Stage>& stages, const CostModel& costs,
                     const TilingRules& rules, const Progress& progress)
    : graph(graph), stages(stages), costs(costs) {
  for (const Stage& stage : stages) {
    progress("tiling", static_cast<double>(options.size()) / stages.size());
    options.push_back(solve_tilings(graph, stage, costs, rules));
  }
}

Plan make_plan(const PlanSpace& space, const PlanRules& rules) {
  const Arch& arch = space.costs.arch();
  const bool can_rewrite = arch.core.matrix.crossbar.write_latency_ns > 0;
  // Estimates of memory add up buffers that never live at the same time, so they alone do not rule a plan out.
  PlanRules tried = rules;
  int32_t least_needed = INT32_MAX;
  for (const bool twins_share : {false, true}) {
    if (twins_share ? !has_twins(space.stages) : rules.twins_share) continue;
    tried.twins_share = twins_share;
    int32_t needed = 0;
    for (double share : {rules.memory_share, 1.5, 1e6}) {
      tried.memory_share = share;
      const Chooser chooser(space, tried, {0, std::ssize(space.stages)});
      Choice smallest = chooser.smallest();
      needed = std::max(needed, smallest.packing.bins);
      if (smallest.packing.bins <= arch.cores) {
        Plan plan{.memory_cores = rules.memory_cores, .twins_share = twins_share};
        append(plan, chooser.fastest(std::move(smallest)), arch.cores);
        return plan;
      }
      if (can_rewrite && rules.eager_parts) break;
    }
    least_needed = std::min(least_needed, needed);
  }
  if (can_rewrite) return plan_in_parts(space, rules);
  require_memory(space);
  throw ResourceLimit(
      fmt::format("the network needs about {} cores to hold it, but the chip has {}; raise cores, or set "
                  "core.matrix.crossbar.write_latency_ns so that the crossbars can be rewritten",
                  least_needed, arch.cores));
}

}  // namespace pimcycle::backend
