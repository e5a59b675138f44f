// One way to build a program, and the passes that carry it out.
#pragma once

#include "compiler/codegen/assign.h"
#include "compiler/codegen/pace.h"
#include "compiler/codegen/schedule.h"
#include "compiler/driver/compile.h"

namespace pimcycle::backend {

// What a plan counts on a reorder buffer for.
enum class Overlap {
  work,           // multiplies and additions overlap, but the ends of an exchange wait for what the other has in flight
  exchanges_too,  // those hide behind the multiplies
  none,
};

struct Recipe {
  std::string_view basis;
  int64_t steps = 16;         // in which a piece does its work
  double memory_share = 0.8;  // of a core's local memory that the plan may count on
  PaceRules pace;
  double haste = 0;  // these four as in PlanRules
  int64_t memory_cores = 1;
  double part_share = 1;
  bool twins_share = false;
  Overlap overlap = Overlap::work;
  bool more_slack = false;
  int64_t core_divisor = 1;      // planned as if the chip had this many times fewer cores,
  int64_t crossbar_divisor = 1;  // and each core this many times fewer crossbars
};

// Its basis, and how it departs from that.
std::string name_of(const Recipe& recipe, const Arch& arch);

// A plan with its code, measured but not yet scheduled.
struct Draft {
  Plan plan;
  Work work;
  Assignment assignment;
};

struct Built {
  Program program;
  std::vector<LayerMapping> layers;
  std::vector<std::pair<std::string, std::string>> dumps;
};

// Both steps throw ResourceLimit.
class Builder {
 public:
  Builder(const Graph& graph, const Arch& arch, const CompileOptions& options, const SchedulerWeights& weights,
          const Progress& progress);

  bool has_twins() const { return backend::has_twins(stages_); }

  Draft draft(const Recipe& recipe) const;
  Built finish(const Recipe& recipe, Draft& draft) const;

 private:
  Draft draft_plan(const Recipe& recipe, const CostModel& costs, Plan plan) const;
  [[noreturn]] void refuse_memory(const Draft& draft, int32_t core, int64_t bytes) const;

  const Graph& graph_;
  const Arch& arch_;
  const CompileOptions& options_;
  SchedulerWeights weights_;
  const Progress& progress_;
  std::vector<Stage> stages_;
};

}  // namespace pimcycle::backend
