#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "compiler/target/files.h"
#include "compiler/target/npy.h"
#include "compiler/target/text.h"
#include "sim/cli/commands.h"
#include "sim/cli/format.h"
#include "sim/cli/report.h"
#include "sim/study/result.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

// "FILE" or "NAME=FILE".
NamedArray read_named_array(const std::string& argument) {
  const size_t equals = argument.find('=');
  if (std::error_code ignored; equals == std::string::npos || fs::exists(argument, ignored)) {
    return {"", read_npy(argument)};
  }
  return {argument.substr(0, equals), read_npy(argument.substr(equals + 1))};
}

CompileOptions compile_options_of(const Arguments& args) {
  CompileOptions options;
  for (const auto& [key, value] : args.compile_options) {
    if (!value.empty()) set_compile_option(options, key, value);
  }
  for (const std::string& dim : args.dims) {
    const size_t equals = dim.rfind('=');
    if (equals == std::string::npos) throw InputError(fmt::format("--dim {}: give NAME=N", in_quotes(dim)));
    set_compile_option(options, "dim." + dim.substr(0, equals), dim.substr(equals + 1));
  }
  for (const std::string& file : args.calibration) options.import.calibration.push_back(read_named_array(file));
  options.dump = !args.dump.empty();
  return options;
}

RunOptions run_options_of(const Arguments& args) {
  RunOptions options;
  if (!args.trace.empty()) options.simulation.trace.emplace();
  for (const auto& [key, value] : args.run_options) {
    if (!value.empty()) set_run_option(options, key, value);
  }
  for (const std::string& range : args.trace_cores) set_run_option(options, "trace_cores", range);
  for (const std::string& file : args.inputs) options.data.inputs.push_back(read_named_array(file));
  if (!args.labels.empty()) options.data.labels = read_npy(args.labels);
  if (args.inputs.empty() && !args.outputs.empty()) throw InputError("--output needs --input to run on");
  return options;
}

// Each output's index in the manifest, and its file.
std::vector<std::pair<size_t, fs::path>> output_files(const Arguments& args, const Program& program) {
  std::vector<std::pair<size_t, fs::path>> files;
  if (!program.manifest) return files;
  std::vector<std::string> names;
  for (const Region& region : program.manifest->outputs) names.push_back(region.name);
  size_t position = 0;
  for (const std::string& text : args.outputs) {
    const auto named =
        std::ranges::find_if(names, [&](const std::string& name) { return text.starts_with(name + "="); });
    if (named != names.end()) {
      files.emplace_back(named - names.begin(), text.substr(named->size() + 1));
    } else if (const std::string name = text.substr(0, text.find('='));
               name != text && name.find('/') == std::string::npos) {
      throw InputError(
          fmt::format("--output: the model has no output {}; {}", in_quotes(name), suggestion(name, names)));
    } else if (position == names.size()) {
      throw InputError(
          fmt::format("--output is given too often; the model has {}", counted(std::ssize(names), "output")));
    } else {
      files.emplace_back(position++, text);
    }
  }
  return files;
}

[[noreturn]] void refuse_twice(const fs::path& file) {
  throw InputError(file.string() + ": is named for two outputs; give each its own file");
}

// No file that the command writes may be an input, or another output.
void check_outputs(const Arguments& args, std::vector<fs::path> inputs, const std::vector<fs::path>& files) {
  std::ranges::copy(program_files(args.source), std::back_inserter(inputs));
  std::set<fs::path> seen;
  for (const fs::path& file : files) {
    if (file.empty()) continue;
    std::error_code ignored;
    const fs::path whole = fs::weakly_canonical(fs::absolute(file), ignored);
    if (!seen.insert(whole).second && fs::status(whole, ignored).type() != fs::file_type::character) {
      refuse_twice(file);
    }
    keep_inputs(inputs, file);
  }
}

Study open_study(const Arguments& args, const Arch& arch, const Progress& progress) {
  if (args.command == "compile" || (args.command == "run" && is_model(args.source))) {
    return study_model({args.source}, arch, compile_options_of(args), progress);
  }
  std::vector<std::string> given;
  for (const auto& [key, value] : args.compile_options) {
    if (!value.empty()) given.push_back(key);
  }
  if (!args.dims.empty()) given.emplace_back("--dim");
  if (!args.calibration.empty()) given.emplace_back("--calibrate");
  if (args.explain) given.emplace_back("--explain");
  if (!args.dump.empty()) given.emplace_back("--dump");
  if (!args.output.empty()) given.emplace_back("-o");
  refuse_compile_options(args.source, given);
  const Weights weights = args.inputs.empty() ? Weights::skip : Weights::load;
  return study_program(std::make_shared<Program>(read_program(args.source, weights, progress)), arch, args.source);
}

Answer check_command(const Arguments& args, const Study& study) {
  const MappedFile file(args.check);
  const Bounds bounds = located(args.check, [&] { return check_certificate(file.bytes, *study.program, study.arch); });
  Value json = Value::Map{{"certificate", "valid"},
                          {"bounds", Value::Map{{"lower_ns", bounds.lower_ns}, {"upper_ns", bounds.upper_ns}}}};
  json.merge(provenance_of(study));
  const auto time = [](const std::optional<double>& ns) { return ns ? format_time(*ns) : "unproved"; };
  return {json, fmt::format("The certificate is valid: the interval is from {} to {}.\n", time(bounds.lower_ns),
                            time(bounds.upper_ns))};
}

// The other files may lie in these folders, but not in the place of what was just written there.
void write_folders(const Arguments& args, const Study& study, const std::vector<fs::path>& files,
                   const Progress& progress) {
  std::vector<fs::path> written;
  if (!args.output.empty()) {
    write_program(*study.program, args.output, ProgramForm::folder, progress);
    written = program_files(args.output);
  }
  if (!args.dump.empty()) {
    OutputFolder folder(args.dump, "dump");
    for (const auto& [name, text] : study.dumps) {
      write_file(folder.add(name), text);
      written.push_back(fs::path(args.dump) / name);
    }
    folder.commit();
  }
  for (const fs::path& file : files) {
    for (const fs::path& other : written) {
      if (std::error_code missing; fs::equivalent(file, other, missing)) refuse_twice(file);
    }
  }
}

}  // namespace

Answer study_command(const Arguments& args, const Progress& progress) {
  const InputLog inputs;
  const Arch arch = with_settings(load_arch(args.arch), settings_of(args));
  const RunOptions options = run_options_of(args);
  Study study = open_study(args, arch, progress);
  if (!args.check.empty()) return check_command(args, study);
  const auto outputs = output_files(args, *study.program);
  std::vector<fs::path> files{args.trace, args.certificate};
  for (const auto& [index, file] : outputs) files.push_back(file);
  check_outputs(args, inputs.paths(), files);

  if (args.command == "run" || args.command == "prove") add_proof(study, progress);
  if (args.command == "run" || args.command == "simulate") {
    add_values(study, options.data, progress);
    add_simulation(study, options.simulation, progress);
  }
  write_folders(args, study, files, progress);
  if (!args.certificate.empty()) {
    write_file(args.certificate, certificate_text(*study.proof, *study.program, study.arch));
  }
  if (!args.trace.empty()) write_trace(study, args.trace);
  for (const auto& [index, file] : outputs) write_file(file, to_npy(study.execution->outputs.at(index).array));

  Answer answer{.json = result_of(study), .notes = study.notes};
  if (study.feedback && study.feedback->verdict == Verdict::violated) answer.status = kViolated;
  if (args.json) return answer;
  answer.text = report(answer.json);
  if (args.details) answer.text += details_report(answer.json);
  if (args.explain) answer.text += explanation_report(answer.json);
  return answer;
}

Answer pimsim_command(const Arguments& args, const Progress& progress) {
  const auto start = std::chrono::steady_clock::now();
  const Arch arch = with_settings(load_arch(args.arch), settings_of(args));
  const PimsimRun run = fs::exists(args.arch) ? pimsim_run(read_yaml(args.arch), args.arch) : PimsimRun();
  Study study = open_study(args, arch, progress);
  add_simulation(
      study,
      run.mode == 1 ? SimulationOptions{.generations = 1} : SimulationOptions{.time_limit_ns = run.time_ms * 1e6},
      progress);
  if (args.json) return {result_of(study)};
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {.text = pimsim_report(study, run, args.arch, taken.count())};
}

}  // namespace pimcycle
