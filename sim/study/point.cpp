#include "sim/study/point.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/target/npy.h"
#include "compiler/target/parameters.h"
#include "compiler/target/text.h"
#include "sim/study/result.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRunKeys[] = {"model", "arch", "input", "labels", "calibrate", "values", "seed", "budget"};

// The figures that a proof limits on their better side, and the others.
const Goal kBoundedColumns[] = {{"interval_ns", false},     {"latency_ns", false}, {"energy_per_inference_pj", false},
                                {"throughput_per_s", true}, {"tops", true},        {"tops_per_w", true},
                                {"tops_per_mm2", true}};
constexpr std::string_view kOtherColumns[] = {"bounds.lower_ns",
                                              "bounds.upper_ns",
                                              "latency_bounds.lower_ns",
                                              "latency_bounds.upper_ns",
                                              "floor_ns",
                                              "pipeline_depth",
                                              "batch",
                                              "area_mm2",
                                              "cores_used",
                                              "crossbars_used",
                                              "program_length",
                                              "accuracy",
                                              "relative_error",
                                              "inferences",
                                              "power_mw",
                                              "warm_up_generations",
                                              "period_generations",
                                              "generations",
                                              "makespan_ns",
                                              "energy_pj",
                                              "seed",
                                              "budget"};

// A result leaves these out where nothing is rewritten. A row has 0, so that such a point can be on the front.
constexpr std::string_view kWriteColumns[] = {"crossbar_writes.time_ns", "crossbar_writes.energy_pj",
                                              "crossbar_writes.writes_per_cell"};

constexpr std::string_view kAtBest = "at_best.";

// An interval that is only estimated can lie a little below a bound that is right.
constexpr double kEstimateMargin = 0.99;

std::vector<std::string> chip_keys() {
  Arch arch;
  std::vector<std::string> keys;
  for (const Parameter& parameter : parameters_of(arch)) keys.push_back(parameter.key);
  return keys;
}

// "input" for "input.NAME".
std::string_view family(std::string_view key) {
  const std::string_view first = key.substr(0, key.find('.'));
  return first == "input" || first == "calibrate" || first == "dim" ? first : key;
}

bool is_run_key(std::string_view key) { return std::ranges::count(kRunKeys, family(key)) > 0; }
bool is_compile_key(std::string_view key) {
  return key.starts_with("dim.") || std::ranges::count(compile_option_keys(), key) > 0;
}

struct Request {
  CompileOptions compile;
  std::vector<std::string> compile_keys;  // those that are given
  RunOptions run;
};

Request request_of(const Task& task) {
  Request request;
  for (const auto& entry : task.point) {
    const std::string& key = entry.first;
    const std::string value =
        names_file(key) && !entry.second.empty() ? (fs::path(task.folder) / entry.second).string() : entry.second;
    const std::string_view kind = family(key);
    const auto array = [&] { return NamedArray{key.substr(std::min(key.size(), kind.size() + 1)), read_npy(value)}; };
    if (is_compile_key(key) || kind == "calibrate") request.compile_keys.push_back(key);
    if (is_compile_key(key)) set_compile_option(request.compile, key, value);
    if (kind == "calibrate") request.compile.import.calibration.push_back(array());
    if (kind == "input") request.run.data.inputs.push_back(array());
    if (key == "labels") request.run.data.labels = array().array;
    if (key == "values" || key == "seed" || key == "budget") set_run_option(request.run, key, value);
  }
  return request;
}

// Without the messages, so never more than a simulation finds.
double least_energy_pj(const Study& study, double interval_ns) {
  double energy = static_power_mw(study.arch, std::ssize(study.program->cores)).total() * interval_ns;
  for (const CoreProgram& core : study.program->cores) {
    Widths widths;
    for (const Instruction& instruction : core.code) {
      if (instruction.op == Opcode::setbw) widths = {instruction.b, instruction.c};
      const int64_t crossbars = instruction.op == Opcode::mvmul ? core.groups[instruction.c].crossbars : 0;
      energy += step_energy_pj(study.arch, instruction, widths, crossbars).total();
    }
  }
  return energy;
}

Value row_of(const Study& study, std::string_view status) {
  Value row = failure(status, "");
  row.merge(flattened(summary_of(study)));
  if (study.options) row.merge(*study.options);
  return row;
}

Value pruned_row(const Study& study, const Proof& proof) {
  Value row = row_of(study, "pruned");
  row["reason"] = "its proved bounds keep it off the Pareto front";
  const double interval_ns = proof.interval.lower_ns.value_or(0) * kEstimateMargin;
  Value best = rates_of(study, interval_ns, least_energy_pj(study, interval_ns) * kEstimateMargin);
  best["latency_ns"] = proof.latency.lower_ns;
  for (const Goal& goal : kBoundedColumns) {
    if (const Value* value = best.find(goal.column)) row[std::string(kAtBest) + goal.column] = *value;
  }
  return row;
}

Value run_point(const Task& task) {
  const Arch arch = with_settings(parse_arch(to_json(task.chip)), chip_settings(task.point), task.folder);
  const Request request = request_of(task);
  const fs::path model = fs::path(task.folder) / task.point.at("model");
  const bool compiles = is_model(model);
  if (!compiles) refuse_compile_options(model, request.compile_keys);
  const Weights weights = request.run.data.inputs.empty() ? Weights::skip : Weights::load;
  Study study = compiles ? study_model({model}, arch, request.compile, ignore_progress)
                         : study_program(std::make_shared<Program>(read_program(model, weights)), arch, model);
  add_proof(study, ignore_progress);
  add_values(study, request.run.data, ignore_progress);
  if (!task.front.empty()) {
    Value row = pruned_row(study, study.proof.value());
    Value with_chip = flattened(to_value(arch));
    with_chip.merge(row);
    if (ruled_out(with_chip, task.goals, task.front)) return row;
  }
  add_simulation(study, request.run.simulation, ignore_progress);
  Value row = row_of(study, "ok");
  for (const std::string_view column : kWriteColumns) {
    if (!row.find(column)) row[column] = 0.0;
  }
  return row;
}

}  // namespace

void check_key(const std::string& key) {
  if (is_run_key(key) || is_compile_key(key)) return;
  std::vector<std::string> keys = chip_keys();
  keys.insert(keys.end(), std::begin(kRunKeys), std::end(kRunKeys));
  std::ranges::copy(compile_option_keys(), std::back_inserter(keys));
  require_known("key", key, keys);
}

bool names_file(std::string_view key) {
  constexpr std::string_view kKeys[] = {
      "model", "input", "labels", "calibrate", "scheduler_weights", "interconnect.table_file"};
  return std::ranges::count(kKeys, family(key)) > 0;
}

std::vector<Setting> chip_settings(const Point& point) {
  std::vector<Setting> settings;
  for (const auto& [key, value] : point) {
    if (!is_run_key(key) && !is_compile_key(key)) settings.push_back({key, value, "the chip"});
  }
  return settings;
}

bool sets_workload(std::string_view key, const std::vector<Goal>& goals) {
  constexpr std::string_view kKeys[] = {"model", "dim", "input", "labels"};
  return std::ranges::count(kKeys, family(key)) > 0 && std::ranges::count(goals, key, &Goal::column) == 0;
}

void check_column(const std::string& column) {
  std::vector<std::string> columns = chip_keys();
  columns.insert(columns.end(), std::begin(kWriteColumns), std::end(kWriteColumns));
  columns.insert(columns.end(), std::begin(kOtherColumns), std::end(kOtherColumns));
  for (const Goal& goal : kBoundedColumns) columns.push_back(goal.column);
  if (!column.starts_with("dim.")) require_known("column", column, columns);
}

Costs costs_of(const Value& row, const std::vector<Goal>& goals) {
  Costs costs;
  for (const Goal& goal : goals) {
    const Value* value = row.find(goal.column);
    const bool is_number = value && (value->is<double>() || value->is<int64_t>());
    costs.push_back(is_number ? value->real() * (goal.maximize ? -1 : 1) : NAN);
  }
  return costs;
}

bool ruled_out(const Value& row, const std::vector<Goal>& goals, const std::vector<Costs>& front) {
  std::vector<Goal> hopes = goals;
  for (Goal& goal : hopes) {
    const Goal* bounded = std::ranges::find(kBoundedColumns, goal.column, &Goal::column);
    if (bounded != std::end(kBoundedColumns) && bounded->maximize == goal.maximize) goal.column.insert(0, kAtBest);
  }
  const Costs best = costs_of(row, hopes);  // nothing dominates a NaN
  return std::ranges::any_of(front, [&](const Costs& member) { return dominates(member, best); });
}

Value Task::to_value() const {
  Value value = Value::Map{{"folder", folder}, {"chip", chip}, {"front", front}, {"goals", Value::Map()}};
  for (const auto& [key, text] : point) value["point"].append(key, text);
  for (const Goal& goal : goals) value["goals"].append(goal.column, goal.maximize);
  return value;
}

Task Task::from_value(const Value& value) {
  Task task{.folder = value.at("folder").text(), .chip = value.at("chip")};
  for (const auto& [key, text] : value.at("point").map()) task.point[key] = text.text();
  for (const auto& [column, maximize] : value.at("goals").map()) task.goals.push_back({column, maximize.boolean()});
  for (const Value& member : value.at("front").list()) {
    Costs& costs = task.front.emplace_back();
    for (const Value& cost : member.list()) costs.push_back(cost.real());
  }
  return task;
}

Value failure(std::string_view status, std::string_view reason) {
  return Value::Map{{"status", status}, {"reason", reason}};
}

Value evaluate(const Task& task) {
  try {
    return run_point(task);
  } catch (const InputError& error) {
    return failure("refused", error.what());
  } catch (const ProgramFault& fault) {
    return failure("fault", fault.what());
  } catch (const std::bad_alloc&) {
    return failure("crashed", "out of memory");
  } catch (const std::exception& error) {
    return failure("crashed", fmt::format("a bug in pimcycle: {}", error.what()));
  }
}

}  // namespace pimcycle
