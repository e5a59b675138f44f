// The commands that run nothing: convert and presets.
#include <fmt/core.h>

#include "compiler/target/files.h"
#include "compiler/target/parameters.h"
#include "compiler/target/text.h"
#include "sim/cli/commands.h"
#include "sim/cli/format.h"
#include "sim/study/result.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

Answer list_keys() {
  Arch defaults;
  Answer answer;
  Rows rows = {{"key", "default", "meaning"}};
  for (const Parameter& parameter : parameters_of(defaults)) {
    const Value value = parameter.get();
    answer.json.append(parameter.key, Value::Map{{"default", value}, {"meaning", parameter.meaning}});
    rows.push_back({parameter.key, value.text(), std::string(parameter.meaning)});
  }
  answer.text = format_table(rows, "lll");
  return answer;
}

Answer list_presets() {
  Answer answer;
  Rows rows;
  for (const Preset& preset : presets()) {
    answer.json[preset.name] = preset.description();
    rows.push_back({std::string(preset.name), std::string(preset.description())});
  }
  answer.text = format_table(rows, "ll");
  return answer;
}

// A chip file, with the chip's figures as comments before it.
Answer show_chip(const Arch& arch) {
  Value json = figures_of(arch);
  const auto figure = [&](const char* key) { return json.at(key).real(); };
  Rows rows = {{"component", "area mm2", "peak mW"}};
  for (const auto& [name, area] : json.at("area_by_component_mm2").map()) {
    const double power = json.at("peak_power_by_component_mw").at(name).real();
    if (area.real() + power > 0) rows.push_back({name, format_number(area.real()), format_number(power)});
  }
  rows.push_back({"chip", format_number(figure("area_mm2")), format_number(figure("peak_power_mw"))});
  for (auto& row : rows) row.insert(row.begin(), "#");
  const std::string text = fmt::format(
      "{}  #  A crossbar multiplies in {} for {}: {} TOPS at {} TOPS/W in the matrix units alone.\n{}",
      format_table(rows, "llrr"), format_time(figure("multiply_ns")), format_energy(figure("multiply_energy_pj")),
      format_number(figure("matrix_tops")), format_number(figure("matrix_tops_per_w")), to_yaml(arch));
  json["chip"] = to_value(arch);
  return {json, text};
}

}  // namespace

Answer convert_command(const Arguments& args, const Progress& progress) {
  const fs::path target = args.output;
  keep_inputs({args.source}, target);
  Answer answer{.json = Value::Map{{"written", args.output}}};
  if (target.extension() == ".yaml" || target.extension() == ".yml") {
    const InputLog inputs;
    const Arch arch = with_settings(load_arch(args.source), settings_of(args));
    keep_inputs(inputs.paths(), target);
    write_file(target, to_yaml(arch, fs::absolute(target).parent_path()));
    return answer;
  }
  if (!args.settings.empty()) throw InputError("--set changes a chip, and a chip is written to a .yaml file");
  keep_inputs(program_files(args.source), target);
  const ProgramForm form = form_of(target);
  const Program program =
      read_program(args.source, form == ProgramForm::folder ? Weights::load : Weights::skip, progress);
  write_program(program, target, form, progress);
  if (program.manifest && form != ProgramForm::folder) {
    answer.notes.emplace_back(
        "only a folder holds the manifest and weights, so this copy can be timed but not run on data");
  }
  return answer;
}

Answer presets_command(const Arguments& args) {
  if (args.keys) return list_keys();
  return args.arch.empty() ? list_presets() : show_chip(with_settings(load_arch(args.arch), settings_of(args)));
}

}  // namespace pimcycle
