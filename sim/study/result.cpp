#include "sim/study/result.h"

#include <algorithm>
#include <map>

#include "compiler/target/arch_file.h"
#include "compiler/target/figures.h"
#include "compiler/target/files.h"
#include "compiler/target/routing.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr int kFormat = 1;

Value to_value(const Bounds& bounds) {
  return Value::Map{{"lower_ns", bounds.lower_ns}, {"upper_ns", bounds.upper_ns}};
}

Value named(std::span<const std::string_view> names, std::span<const double> numbers) {
  Value::Map map;
  map.reserve(names.size());
  for (size_t index = 0; index < names.size(); ++index) map.push_back({std::string(names[index]), numbers[index]});
  return map;
}

Value to_value(const ByComponent& figures) { return named(kComponentNames, figures); }

void add_time(const TimeShare& time, Value& value) {
  value.append("busy_ns", time.busy_ns);
  value.append("stall_ns", named(kStallNames, time.stall_ns));
  value.append("idle_ns", time.idle_ns);
}

Value to_value(const Load& load) {
  return Value::Map{{"name", load.name}, {"load_ns", load.load_ns}, {"contended", load.contended}};
}

// Each item as `row` describes it.
template <class Items, class Row>
Value table(const Items& items, Row row) {
  Value list = Value::List();
  for (const auto& item : items) list.append(row(item));
  return list;
}

const std::string& layer_name(const Study& study, int32_t layer) {
  return study.program->manifest->layers.at(layer).name;
}

int64_t crossbars_of(const CoreProgram& core) {
  std::map<int32_t, int64_t> by_part;
  int64_t most = 0;
  for (const ArrayGroup& group : core.groups) most = std::max(most, by_part[group.part] += group.crossbars);
  return most;
}

// The layer to which most of a core's instructions belong.
std::optional<int32_t> main_layer(const CoreProgram& core, const Program& program) {
  if (!program.manifest || core.purposes.empty()) return {};
  std::vector<int64_t> counts(program.manifest->layers.size());
  for (const uint32_t purpose : core.purposes) ++counts[program.manifest->purposes[purpose].layer];
  return std::ranges::max_element(counts) - counts.begin();
}

std::string program_hash(const Program& program) {
  std::string hashes;
  for (const CoreProgram& core : program.cores) {
    hashes += std::to_string(core.id) + hash_of(raw_bytes(core.code)) + hash_of(raw_bytes(core.groups));
  }
  return hash_of(hashes);
}

void add_proof(const Study& study, Value& result) {
  const Proof& proof = *study.proof;
  const Bottleneck& neck = proof.bottleneck;
  result["bounds"]["lower_argument"] = proof.lower_argument;
  result["bounds"]["upper_argument"] = proof.upper_argument;
  result["finite_run"] =
      Value::Map{{"head_start_ns", proof.finite_run.head_start_ns}, {"tail_ns", proof.finite_run.tail_ns}};
  Value& value = result["bottleneck"];
  value["saturated"] = neck.saturated ? to_value(*neck.saturated) : Value();
  value["generations"] = neck.generations;
  value["cores"] = table(neck.cores, [](Share s) { return Value::Map{{"core", s.id}, {"share", s.share}}; });
  value["layers"] = table(neck.layers, [&](Share s) {
    return Value::Map{{"layer", s.id}, {"name", layer_name(study, s.id)}, {"share", s.share}};
  });
  value["resources"] = table(neck.resources, [](Share s) {
    return Value::Map{{"resource", kResourceNames[s.id]}, {"share", s.share}};
  });
  value["cycle"] = table(neck.cycle, [](const CriticalSpan& span) {
    return Value::Map{{"core", span.core},
                      {"first_instruction", span.first_instruction},
                      {"last_instruction", span.last_instruction},
                      {"time_ns", span.time_ns}};
  });
  result["loads"] = table(proof.loads, [](const Load& load) { return to_value(load); });
}

Value cores_of(const Study& study) {
  const Program& program = *study.program;
  return table(program.cores, [&](const CoreProgram& core) {
    Value value = Value::Map{{"id", core.id},
                             {"program_length", core.code.size()},
                             {"crossbars", crossbars_of(core)},
                             {"main_layer", main_layer(core, program)}};
    if (!study.simulation) return value;
    const CoreStats& stats = study.simulation->cores.at(&core - program.cores.data());
    value["instructions"] = stats.instructions;
    value["finish_ns"] = stats.finish_ns;
    value["local_port_busy_ns"] = stats.local_port_busy_ns;
    value["dynamic_energy_pj"] = stats.dynamic_energy_pj;
    add_time(stats.time, value);
    Value& units = value["units"];
    for (size_t unit = 0; unit < kUnitNames.size(); ++unit) add_time(stats.units[unit], units[kUnitNames[unit]]);
    return value;
  });
}

Value layers_of(const Study& study) {
  Value::List layers;
  for (const Layer& layer : study.program->manifest->layers) {
    layers.emplace_back(Value::Map{{"name", layer.name}, {"kind", layer.kind}});
  }
  for (size_t index = 0; study.simulation && index < study.simulation->layers.size(); ++index) {
    const LayerStats& stats = study.simulation->layers[index];
    Value& layer = layers.at(index);
    layer["instructions"] = stats.instructions;
    add_time(stats.time, layer);
    layer["dynamic_energy_pj"] = to_value(stats.dynamic_energy_pj);
  }
  if (study.execution) {
    for (const LayerError& error : study.execution->errors) layers.at(error.layer)["relative_error"] = error.relative;
  }
  return layers;
}

void add_simulation(const Simulation& simulation, Value& result) {
  result["instructions"] = simulation.instructions;
  result["dynamic_energy_pj"] = to_value(simulation.dynamic_energy_pj);
  result["static_energy_pj"] = to_value(simulation.static_energy_pj);
  result["global_memory_busy_ns"] = simulation.global_memory_busy_ns;
  result["contention"] = Value::Map{{"local_port_ns", simulation.contention.local_port_ns},
                                    {"global_memory_ns", simulation.contention.global_memory_ns},
                                    {"link_ns", simulation.contention.link_ns}};
  result["links"] = table(simulation.links, [](const LinkStats& link) {
    return Value::Map{{"name", link.name},
                      {"from", link.ends.first},
                      {"to", link.ends.second},
                      {"busy_ns", link.busy_ns},
                      {"wait_ns", link.wait_ns}};
  });
  result["generation_ends_ns"] = simulation.generation_ends_ns;
  result["timeline"] = table(simulation.timeline, [](const GenerationSpan& span) {
    return Value::Map{
        {"core", span.core}, {"generation", span.generation}, {"start_ns", span.start_ns}, {"end_ns", span.end_ns}};
  });
}

Value explanation_of(const Study& study) {
  const Explanation& explanation = *study.explanation;
  Value value;
  value["floor_reason"] = explanation.floor_reason;
  value["parts"] = explanation.parts;
  value["layers"] = table(explanation.layers, [&](const LayerMapping& layer) {
    return Value::Map{{"layer", layer.layer},
                      {"name", layer_name(study, layer.layer)},
                      {"tiling", layer.tiling},
                      {"crossbars", layer.crossbars},
                      {"replicas", layer.replicas},
                      {"cores", layer.cores},
                      {"memory_bytes", layer.memory_bytes}};
  });
  value["candidates"] = table(explanation.candidates, [](const Candidate& candidate) {
    return Value::Map{{"name", candidate.name}, {"bounds", to_value(candidate.bounds)}, {"fate", candidate.fate}};
  });
  return value;
}

void summarize(const Study& study, const Simulation& simulation, Value& summary) {
  if (const auto& steady = simulation.steady) {
    summary.merge(rates_of(study, steady->interval_ns, steady->energy_per_inference_pj));
    summary["interval_exact"] = steady->interval_exact;
    summary["period_generations"] = steady->period_generations;
    summary["warm_up_generations"] = steady->warm_up_generations;
    summary["latency_ns"] = steady->latency_ns;
  }
  summary["generations"] = simulation.generations;
  summary["makespan_ns"] = simulation.makespan_ns;
  summary["energy_pj"] = simulation.energy_pj;
  if (const CrossbarWrites& writes = simulation.crossbar_writes; writes.writes_per_cell > 0) {
    summary["crossbar_writes"] = Value::Map{
        {"time_ns", writes.time_ns}, {"energy_pj", writes.energy_pj}, {"writes_per_cell", writes.writes_per_cell}};
  }
}

}  // namespace

Value rates_of(const Study& study, double interval_ns, double generation_energy_pj) {
  const std::optional<Manifest>& manifest = study.program->manifest;
  const double batch = manifest ? manifest->batch : 1;
  Value rates;
  rates["interval_ns"] = interval_ns;
  rates["throughput_per_s"] = batch * 1e9 / interval_ns;
  rates["energy_per_inference_pj"] = generation_energy_pj / batch;
  rates["power_mw"] = generation_energy_pj / interval_ns;
  if (manifest && manifest->multiply_accumulates > 0) {
    const double operations = 2 * batch * static_cast<double>(manifest->multiply_accumulates);
    const double tops = operations / interval_ns / 1e3;
    rates["tops"] = tops;
    rates["tops_per_w"] = operations / generation_energy_pj;
    if (const double area = area_mm2(study.arch).total(); area > 0) rates["tops_per_mm2"] = tops / area;
  }
  return rates;
}

Value summary_of(const Study& study) {
  const Program& program = *study.program;
  Value summary = Value::Map();
  if (study.feedback) summary["verdict"] = kVerdictNames[static_cast<size_t>(study.feedback->verdict)];
  if (study.simulation) summarize(study, *study.simulation, summary);
  if (study.proof) {
    summary["bounds"] = to_value(study.proof->interval);
    summary["latency_bounds"] = to_value(study.proof->latency);
  }
  if (study.explanation) summary["floor_ns"] = study.explanation->floor_ns;
  summary["pipeline_depth"] = program.manifest ? program.manifest->pipeline_depth : 0;
  summary["batch"] = program.manifest ? program.manifest->batch : 1;
  if (const double area = area_mm2(study.arch).total(); area > 0) summary["area_mm2"] = area;
  int64_t cores = 0;
  int64_t crossbars = 0;
  size_t length = 0;
  for (const CoreProgram& core : program.cores) {
    cores += !core.code.empty();
    crossbars += crossbars_of(core);
    length += core.code.size();
  }
  summary["cores_used"] = cores;
  summary["crossbars_used"] = crossbars;
  summary["program_length"] = length;
  if (study.execution) {
    summary["values"] = kValueModeNames[static_cast<size_t>(study.values.mode)];
    summary["inferences"] = study.execution->inferences;
    const std::vector<LayerError>& errors = study.execution->errors;
    if (!errors.empty()) summary["relative_error"] = std::ranges::max(errors, {}, &LayerError::layer).relative;
  }
  if (study.accuracy) summary["accuracy"] = *study.accuracy;
  return summary;
}

Value provenance_of(const Study& study) {
  Value value =
      Value::Map{{"format", kFormat}, {"version", version()}, {"seed", study.values.seed}, {"source", study.source}};
  if (const auto& manifest = study.program->manifest) {
    value["model"] = manifest->model_name;
    value["model_hash"] = manifest->model_hash;
    value["compile"]["objective"] = manifest->objective;
  } else if (study.proof) {  // beside a proof, one more pass over the program costs nothing
    value["program_hash"] = program_hash(*study.program);
  }
  if (study.options) value["compile"] = *study.options;
  value["chip"] = to_value(study.arch);
  if (study.arch.interconnect.table) value["table_hash"] = study.arch.interconnect.table->hash;
  return value;
}

Value result_of(const Study& study) {
  Value result = summary_of(study);
  result["notes"] = study.notes;
  if (const auto& feedback = study.feedback) {
    result["feedback"] =
        Value::Map{{"position", feedback->position},
                   {"excess_ns", feedback->excess_ns},
                   {"cause", feedback->cause ? kResourceNames[static_cast<size_t>(*feedback->cause)] : Value()},
                   {"explanation", feedback->explanation}};
  }
  result.merge(provenance_of(study));
  if (result.find("area_mm2")) result["area_by_component_mm2"] = to_value(area_mm2(study.arch));
  if (study.proof) add_proof(study, result);
  if (study.explanation) result["explanation"] = explanation_of(study);
  if (study.simulation) add_simulation(*study.simulation, result);
  if (study.program->manifest) result["layers"] = layers_of(study);
  result["cores"] = cores_of(study);
  const Network network(study.arch);
  Value& plan = result["floor_plan"];
  for (int core = 0; core < study.arch.cores; ++core) {
    plan["x"].append(network.position(core).first);
    plan["y"].append(network.position(core).second);
  }
  return result;
}

Value figures_of(const Arch& arch) {
  const Multiply multiply = multiply_on_one_crossbar(arch);
  const double crossbars = static_cast<double>(arch.cores * arch.core.matrix.crossbars);
  const ByComponent area = area_mm2(arch);
  const ByComponent power = peak_power_mw(arch);
  return Value::Map{{"area_mm2", area.total()},
                    {"peak_power_mw", power.total()},
                    {"multiply_ns", multiply.time_ns},
                    {"multiply_energy_pj", multiply.energy_pj},
                    {"matrix_tops", crossbars * multiply.operations / multiply.time_ns / 1e3},
                    {"matrix_tops_per_w", multiply.operations / multiply.energy_pj},
                    {"area_by_component_mm2", to_value(area)},
                    {"peak_power_by_component_mw", to_value(power)}};
}

}  // namespace pimcycle
