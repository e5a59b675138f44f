#include "compiler/target/arch_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compiler/target/files.h"
#include "compiler/target/parameters.h"
#include "compiler/target/pimsim_chip.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr int kMaxExtends = 16;

// Without this, a sweep over a size would show what it gains and not what it costs.
void follow_sizes(const Arch& before, Arch& arch, const std::set<std::string>& given) {
  const auto follow = [&](const char* key, double& figure, double ratio) {
    if (!given.contains(key)) figure *= ratio;
  };
  const auto ratio = [](int64_t now, int64_t then) { return static_cast<double>(now) / static_cast<double>(then); };
  Core& core = arch.core;
  Converter& adc = core.matrix.adc;
  const double levels = core.matrix.serial_adc ? 1 : std::exp2(adc.bits - before.core.matrix.adc.bits);
  follow("core.matrix.adc.dynamic_power_mw", adc.dynamic_power_mw, levels);
  follow("core.matrix.adc.static_power_mw", adc.static_power_mw, levels);
  follow("core.matrix.adc.area_mm2", adc.area_mm2, levels);
  Crossbar& crossbar = core.matrix.crossbar;
  const Crossbar& earlier = before.core.matrix.crossbar;
  follow("core.matrix.crossbar.area_mm2", crossbar.area_mm2,
         ratio(crossbar.rows * crossbar.columns, earlier.rows * earlier.columns));
  follow("core.vector.area_mm2", core.vector.area_mm2, ratio(core.vector.width, before.core.vector.width));
  follow("core.local_memory.area_mm2", core.local_memory.area_mm2,
         ratio(core.local_memory.size, before.core.local_memory.size));
  follow("global_memory.area_mm2", arch.global_memory.area_mm2,
         ratio(arch.global_memory.size, before.global_memory.size));
}

void settle_table(Arch& arch, const std::set<std::string>& given, const fs::path& folder) {
  Interconnect& net = arch.interconnect;
  if (net.table_file.empty()) {
    net.table.reset();
    return;
  }
  if (net.topology != Topology::table) {
    throw InputError(
        "only the topology `table` reads interconnect.table_file; set that to nothing, and give latencies and energies "
        "by hops");
  }
  if (given.contains("interconnect.table_file") || given.contains("interconnect.table_memory_id")) {
    return load_link_table(arch, folder);
  }
  const std::string remedy = "set interconnect.table_file to another file, or to nothing for latencies by hops";
  if (arch.cores > net.table->cores) {
    throw InputError(fmt::format("cores is {}, but the latency table {} covers {}; {}", arch.cores, net.table_file,
                                 net.table->cores, remedy));
  }
  for (const char* key :
       {"base_latency_ns", "hop_latency_ns", "memory_latency_ns", "hop_energy_pj", "memory_energy_pj", "chips"}) {
    if (!given.contains(std::string("interconnect.") + key)) continue;
    throw InputError(fmt::format("interconnect.{} does nothing beside the table {}; {}", key, net.table_file, remedy));
  }
}

// What no key shows alone.
void check_together(const Arch& arch) {
  if (arch.cores % arch.interconnect.chips != 0) {
    throw InputError(fmt::format("{} cores do not divide among {} chips; change cores or interconnect.chips",
                                 arch.cores, arch.interconnect.chips));
  }
  if (weights_across(arch.core.matrix.crossbar, arch.precision.weight_bits) == 0) {
    throw InputError(
        fmt::format("a crossbar's row is too short for a weight of {} bits; raise its columns or cell_bits",
                    arch.precision.weight_bits));
  }
}

Arch load(const std::string& source, const fs::path& folder, int depth);

Arch from_text(std::string_view text, const std::string& name, const fs::path& folder, int depth) {
  Value root = parse_yaml(text, name);
  if (!root.is<Value::Map>()) throw InputError(name + ": is not a chip file; it should hold keys, such as `cores: 16`");
  if (is_pimsim_chip(root)) return pimsim_chip(root, name, folder);
  if (root.find("chip") && root.find("version")) root = Value(root.at("chip"));  // a result holds its chip

  Arch arch;
  std::vector<Setting> settings = {{"name", fs::path(name).stem(), name}};
  std::map<std::string, int32_t> lines;
  for (const Member& member : located(name, [&] { return flattened(root); })) {
    const std::string where = fmt::format("{}:{}", name, member.value.line);
    located(where, [&] {
      const auto [first, is_new] = lines.emplace(member.key, member.value.line);
      if (!is_new)
        throw InputError(fmt::format("{} was given on line {} already", in_quotes(member.key), first->second));
      const std::string value = located(printable(member.key), [&] { return member.value.text(); });
      if (member.key == "format") {
        require_format(root, kFormat);
      } else if (member.key == "extends") {
        arch = load(value, folder, depth + 1);
      } else {
        settings.push_back({member.key, value, where});
      }
    });
  }
  return with_settings(std::move(arch), settings, folder);
}

Arch load(const std::string& source, const fs::path& folder, int depth) {
  if (depth > kMaxExtends) {
    throw InputError(fmt::format("`extends` goes over {} files deep; does a file extend itself?", kMaxExtends));
  }
  std::vector<std::string> names;
  for (const Preset& preset : presets()) {
    if (preset.name == source) return from_text(preset.text, source, {}, depth);
    names.emplace_back(preset.name);
  }
  const fs::path path = folder / source;
  if (std::error_code ignored; source.find_first_of("./") == std::string::npos && !fs::is_regular_file(path, ignored)) {
    throw InputError(
        fmt::format("{} is neither a preset nor a file; {}", in_quotes(source), suggestion(source, names)));
  }
  return from_text(read_file(path, kMaxYamlBytes), path, path.parent_path(), depth);
}

Value nested(Arch arch, bool for_people) {
  Value root;
  root["format"] = kFormat;
  for (const Parameter& parameter : parameters_of(arch)) {
    Value* place = &root;
    std::string_view key = parameter.key;
    for (size_t dot = 0; (dot = key.find('.')) != std::string_view::npos; key.remove_prefix(dot + 1)) {
      place = &(*place)[key.substr(0, dot)];
    }
    const Value value = parameter.get();
    (*place)[key] = for_people && key == "size" ? format_bytes(value.integer()) : value;
  }
  return root;
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("--set {}: give a key and a value, such as core.rob_size=8", in_quotes(text)));
  }
  return {std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1)))};
}

Arch load_arch(const std::string& source, const fs::path& folder) { return load(source, folder, 0); }

Arch parse_arch(std::string_view text, const std::string& name, const fs::path& folder) {
  return from_text(text, name, folder, 0);
}

Arch with_settings(Arch arch, const std::vector<Setting>& settings, const fs::path& folder) {
  if (settings.empty()) return arch;
  const Arch before = arch;
  const std::vector<Parameter> parameters = parameters_of(arch);
  std::set<std::string> given;
  for (const Setting& setting : settings) {
    located(setting.where, [&] { find_parameter(parameters, setting.key).set(setting.value); });
    given.insert(setting.key);
  }
  follow_sizes(before, arch, given);
  located(settings.front().where, [&] {
    settle_table(arch, given, folder);
    check_together(arch);
  });
  return arch;
}

Value to_value(const Arch& arch) { return nested(arch, false); }

std::string to_yaml(const Arch& arch, const fs::path& folder) {
  Arch moved = arch;
  std::string& table = moved.interconnect.table_file;
  if (!table.empty() && !folder.empty()) table = fs::proximate(table, folder);
  return to_yaml(nested(moved, true));
}

}  // namespace pimcycle
