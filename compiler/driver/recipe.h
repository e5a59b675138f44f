// One way to build a program, and the passes that carry it out.
#pragma once

#include <map>

#include "compiler/codegen/schedule.h"
#include "compiler/driver/compile.h"

namespace pimcycle::backend {

struct Recipe {
  std::string name;
  int64_t steps = 16;           // in which a piece does its work
  double memory_share = 0.8;    // of a core's local memory that the plan may count on
  bool pipelined = true;        // successive inferences are in different layers at once
  bool spill = false;           // data may wait in global memory
  bool one_memory_core = true;  // only one core uses global memory
  bool in_order = false;        // planned as if the reorder buffer had one entry
};

struct Built {
  Program program;
  std::vector<LayerMapping> layers;
  int32_t parts = 1;
  bool memory_core_is_busiest = false;
  std::vector<std::pair<std::string, std::string>> dumps;
};

class Builder {
 public:
  Builder(const Graph& graph, const Arch& arch, const CompileOptions& options, const SchedulerWeights& weights,
          const Progress& progress);

  // Throws ResourceLimit.
  Built build(const Recipe& recipe);

 private:
  struct Draft;

  Draft best_draft(const Recipe& recipe, const CostModel& costs);
  Draft draft(const Recipe& recipe, const CostModel& costs, Plan plan) const;
  [[noreturn]] void refuse_memory(const Draft& draft, int32_t core, int64_t bytes) const;

  const Graph& graph_;
  const Arch& arch_;
  const CompileOptions& options_;
  SchedulerWeights weights_;
  const Progress& progress_;
  std::vector<Stage> stages_;
  CostModel costs_;
  CostModel in_order_costs_;
  std::map<std::tuple<int64_t, double, bool>, Planner> planners_;  // their searches serve several recipes
};

}  // namespace pimcycle::backend
