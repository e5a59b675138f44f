#include "compiler/target/pimsim_chip.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/parameters.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

// Their key under chip_config, and ours. Several of theirs that share one of ours add up; an empty one has no effect
// in pimsim-nn either. The two halves of a pair are written with an index.
using Translation = std::vector<std::pair<std::string, std::string>>;

void add(Translation& keys, const std::string& theirs, const std::string& ours,
         std::initializer_list<std::pair<const char*, const char*>> rows) {
  for (const auto& [from, to] : rows) keys.emplace_back("chip_config." + theirs + from, *to ? ours + to : "");
}

// clang-format off
Translation translation() {
  Translation keys;
  add(keys, "", "", {
      {"core_cnt", "cores"}, {"global_memory_switch_id", "interconnect.table_memory_id"},
      {"core_config.global_memory_switch_id", ""}});
  add(keys, "network_config.", "interconnect.", {
      {"bus_topology", ""}, {"bus_width", "flit_bytes"}, {"layout[0]", ""}, {"layout[1]", "columns"},
      {"net_config_file_path", "table_file"}});
  for (const auto& [theirs, ours] : {std::pair{"global_memory_config.", "global_memory."},
                                     {"core_config.local_memory_config.", "core.local_memory."}}) {
    add(keys, theirs, ours, {
        {"memory_size", "size"}, {"data_width", "word_bytes"}, {"period", "period_ns"},
        {"static_power", "static_power_mw"}, {"read_latency_cycle", "read_latency_cycles"},
        {"write_latency_cycle", "write_latency_cycles"}, {"read_dynamic_energy", "read_energy_pj"},
        {"write_dynamic_energy", "write_energy_pj"}});
  }
  add(keys, "core_config.", "core.", {
      {"period", "period_ns"}, {"rob_size", "rob_size"}, {"transfer_dynamic_power", ""},
      {"controller_dynamic_power", "control.fetch_power_mw"}, {"inst_fetch_dynamic_power", "control.fetch_power_mw"},
      {"inst_decode_dynamic_power", "control.decode_power_mw"},
      {"inst_decode_offset_dynamic_power", "control.decode_power_mw"},
      {"reg_file_read_dynamic_power", "control.register_read_power_mw"},
      {"reg_file_write_dynamic_power", "control.register_write_power_mw"},
      {"scalar_dynamic_power", "control.scalar_power_mw"}});
  for (const char* part : {"controller", "inst_fetch", "inst_decode", "inst_decode_offset", "reg_file", "scalar", "transfer"}) {
    add(keys, std::string("core_config.") + part, "core.control.", {{"_static_power", "static_power_mw"}});
  }
  add(keys, "core_config.vector_", "core.vector.", {
      {"width", "width"}, {"latency_cycle", "latency_cycles"}, {"alu_static_power", "static_power_mw"},
      {"reg_static_power", "static_power_mw"}, {"alu_dynamic_energy", "alu_energy_pj"},
      {"reg_read_dynamic_energy", "register_read_energy_pj"}, {"reg_write_dynamic_energy", "register_write_energy_pj"}});
  add(keys, "core_config.matrix_config.", "core.matrix.", {
      {"xbar_array_count", "crossbars"}, {"period", "period_ns"}, {"pipeline_mode", "pipelined"},
      {"xbar_size[0]", "crossbar.rows"}, {"xbar_size[1]", "crossbar.columns"}, {"cell_precision", "crossbar.cell_bits"},
      {"xbar_latency", "crossbar.read_latency_ns"}, {"xbar_read_power", "crossbar.read_power_mw"},
      {"dac_resolution", "dac.bits"}, {"dac_count", "dac.count"}, {"adc_resolution", "adc.bits"}, {"adc_count", "adc.count"}});
  for (const std::string stage : {"input_buffer", "dac", "sample_hold", "adc", "shift_adder", "output_buffer"}) {
    add(keys, "core_config.matrix_config." + stage, "core.matrix." + stage, {
        {"_latency_cycle", ".latency_cycles"}, {"_static_power", ".static_power_mw"}, {"_dynamic_power", ".dynamic_power_mw"}});
  }
  for (const char* key : {"sim_mode", "sim_time", "latency_timeout_ms", "report_verbose_level"}) {
    keys.emplace_back(std::string("sim_config.") + key, "");
  }
  return keys;
}
// clang-format on

Arch pimsim_defaults() {
  Arch arch;
  arch.core.matrix.crossbars = 1;
  arch.core.matrix.period_ns = 1 / 1.28;
  arch.core.matrix.adc.bits = 1;
  arch.core.matrix.input_reads = 8;
  arch.core.local_memory.static_power_mw = 1;
  arch.global_memory.static_power_mw = 1;
  arch.interconnect.charge_load_reply = false;
  return arch;
}

void translate(const std::string& key, const Value& value, const Translation& keys,
               const std::vector<Parameter>& parameters) {
  if (value.is<Value::List>()) {
    if (value.list().size() != 2) throw InputError(printable(key) + ": a list here must have two numbers");
    for (const int index : {0, 1}) translate(fmt::format("{}[{}]", key, index), value.list()[index], keys, parameters);
    return;
  }
  const auto found = std::ranges::find(keys, key, &Translation::value_type::first);
  if (found == keys.end()) {
    std::vector<std::string> known;
    for (const auto& row : keys) known.push_back(row.first);
    throw InputError(fmt::format("a pimsim-nn chip has no key {}; {}", in_quotes(key), suggestion(key, known)));
  }
  if (found->second.empty()) return;
  const Parameter& parameter = find_parameter(parameters, found->second);
  const bool adds_up = std::ranges::count(keys, found->second, &Translation::value_type::second) > 1;
  const double earlier = adds_up ? parameter.get().real() : 0;
  located(key, [&] { parameter.set(value.text()); });
  if (adds_up) *std::get<double*>(parameter.member) += earlier;
}

}  // namespace

bool is_pimsim_chip(const Value& root) {
  return root.is<Value::Map>() && (root.find("chip_config") || root.find("sim_config"));
}

Arch pimsim_chip(const Value& root, const std::string& name, const std::filesystem::path& folder) {
  Arch arch = pimsim_defaults();
  arch.name = std::filesystem::path(name).stem();
  const Translation keys = translation();
  const std::vector<Parameter> parameters = parameters_of(arch);
  for (const Member& member : flattened(root)) {
    located(fmt::format("{}:{}", name, member.value.line),
            [&] { translate(member.key, member.value, keys, parameters); });
  }
  if (arch.interconnect.table_file.empty()) {
    throw InputError(name + ": chip_config.network_config.net_config_file_path is missing; name the network file");
  }
  located(name, [&] { load_link_table(arch, folder); });
  return arch;
}

PimsimRun pimsim_run(const Value& root, const std::string& name) {
  PimsimRun run;
  const Value* config = is_pimsim_chip(root) ? root.find("sim_config") : nullptr;
  if (!config) return run;
  located(fmt::format("{}:{}: sim_config", name, config->line), [&] {
    if (const Value* mode = config->find("sim_mode")) run.mode = mode->integer();
    if (const Value* time = config->find("sim_time")) run.time_ms = time->real();
    if (const Value* level = config->find("report_verbose_level")) run.verbose_level = level->integer();
    if (run.mode != 0 && run.mode != 1) throw InputError("sim_mode must be 0 (throughput) or 1 (latency)");
    if (run.time_ms <= 0 || run.time_ms > 1e9) throw InputError("sim_time must be above 0 and at most 1e9 ms");
  });
  return run;
}

}  // namespace pimcycle
