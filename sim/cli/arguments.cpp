#include "sim/cli/arguments.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "compiler/target/text.h"
#include "sim/study/version.h"

namespace pimcycle {
namespace {

constexpr const char* kProgramHelp = "A folder of .pim files, a JSON file (plain or gzip), or assembly";

// Given once for each value, so that it never swallows a positional argument.
CLI::Option* add_repeated(CLI::App& app, const char* name, std::vector<std::string>& values, const char* type,
                          const char* help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

CLI::App& add_command(CLI::App& app, Arguments& args, const char* name, const char* help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_flag("--json", args.json, "Print the result as JSON");
  add_repeated(command, "--set", args.settings, "KEY=VALUE", "Override a key of the chip");
  return command;
}

CLI::App& add_study(CLI::App& app, Arguments& args, const char* name, const char* help, const char* source,
                    const char* source_help) {
  CLI::App& command = add_command(app, args, name, help);
  command.add_option(source, args.source, source_help)->required();
  command.add_option("--arch", args.arch, "A preset's name, a YAML chip, or a pimsim-nn JSON chip")
      ->required()
      ->type_name("ARCH");
  return command;
}

void add_compile_options(CLI::App& app, Arguments& args) {
  const auto add = [&](const std::string& key, const char* type, const char* help) {
    std::string flag = "--" + key;
    std::ranges::replace(flag, '_', '-');
    app.add_option(flag, args.compile_options[key], help)->type_name(type);
  };
  add("objective", "NAME", "throughput (default) or latency");
  add("isa", "NAME", "extended (default), or base for what pimsim-nn runs");
  add("tiling", "NAME", "search (default) or quick");
  add("scheduler", "NAME", "min-stall (default), uniform or weighted");
  add("scheduler_weights", "FILE", "YAML weights for the scheduler `weighted`");
  add("batch", "N", "Inferences between two rewritings of the crossbars");
  add_repeated(app, "--dim", args.dims, "NAME=N", "Bind a symbolic axis");
  add_repeated(app, "--calibrate", args.calibration, "[NAME=]X.npy", "Sample inputs, from which scales are taken");
  app.add_flag("--explain", args.explain, "Show each layer's mapping, each candidate plan, and the floor");
  app.add_option("--dump", args.dump, "Write each stage of the compiler in readable form")->type_name("DIR");
}

void add_simulate_options(CLI::App& app, Arguments& args) {
  app.add_option("--generations", args.run_options["generations"], "Run this many, and not until the state repeats")
      ->type_name("N");
  app.add_option("--budget", args.run_options["budget"], "Steps of simulation to spend looking for a repeat")
      ->type_name("N");
  add_repeated(app, "--input", args.inputs, "[NAME=]X.npy", "An input; one more leading axis streams several");
  add_repeated(app, "--output", args.outputs, "[NAME=]Y.npy", "Where to write an output");
  app.add_option("--values", args.run_options["values"], "ideal (default), quantized or analog")->type_name("NAME");
  app.add_option("--labels", args.labels, "The right classes, for top-1 accuracy")->type_name("Y.npy");
  app.add_option("--seed", args.run_options["seed"], "Of the analog errors")->type_name("N");
  app.add_flag("--details", args.details, "Show time and energy for each core and layer");
  CLI::Option* trace = app.add_option("--trace", args.trace, "Write a trace that Perfetto opens")->type_name("FILE");
  app.add_option("--trace-from", args.run_options["trace_from"], "Start of its window, such as 20us")
      ->type_name("TIME")
      ->needs(trace);
  app.add_option("--trace-to", args.run_options["trace_to"], "End of its window")->type_name("TIME")->needs(trace);
  add_repeated(app, "--trace-cores", args.trace_cores, "LIST", "Its cores, such as 0-7,12")
      ->delimiter(',')
      ->needs(trace);
}

void add_commands(CLI::App& app, Arguments& args) {
  CLI::App& run = add_study(app, args, "run", "Compile if needed, prove, simulate, and compare", "MODEL",
                            "An ONNX model, or a program");
  add_compile_options(run, args);
  add_simulate_options(run, args);
  run.add_option("-o", args.output, "Also write the compiled program")->type_name("DIR");

  CLI::App& compile =
      add_study(app, args, "compile", "Compile a model to a folder of .pim files", "MODEL", "An ONNX model");
  compile.add_option("-o", args.output, "The folder")->required()->type_name("DIR");
  add_compile_options(compile, args);

  CLI::App& prove =
      add_study(app, args, "prove", "Bound interval and latency without simulating", "PROGRAM", kProgramHelp);
  CLI::Option* write = prove.add_option("--certificate", args.certificate, "Write the certificate")->type_name("FILE");
  prove.add_option("--check", args.check, "Verify a certificate, and prove nothing")
      ->type_name("FILE")
      ->excludes(write);

  add_simulate_options(add_study(app, args, "simulate", "Time a program, and run it on data", "PROGRAM", kProgramHelp),
                       args);

  CLI::App& sweep = add_command(app, args, "sweep", "Evaluate many chips, resuming what is unfinished");
  sweep.add_option("SWEEP", args.source, "A YAML file")->required();
  sweep.add_option("-o", args.output, "The folder for results.jsonl and results.csv")->required()->type_name("DIR");
  sweep.add_option("-j,--jobs", args.jobs, "Processes; one for each processor unless given")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  sweep.add_flag("--prune", args.prune, "Do not simulate points whose bounds keep them off the Pareto front");
  sweep.add_flag("--retry", args.retry, "Evaluate again the points that crashed");

  CLI::App& convert = add_command(app, args, "convert", "Write a program in another form, or a chip as YAML");
  convert.add_option("SOURCE", args.source, "A program or a chip")->required();
  convert.add_option("TARGET,-o", args.output, "By its ending: .json, .json.gz, .asm, .yaml, or else a folder")
      ->required();

  CLI::App& presets = add_command(app, args, "presets", "List the built-in chips, or show one chip");
  CLI::Option* chip = presets.add_option("ARCH", args.arch, "Show this chip's area, power and keys");
  presets.get_option("--set")->needs(chip);
  presets.add_flag("--keys", args.keys, "List every key of a chip file")->excludes(chip);

  app.add_subcommand("sweep-point")->group("");  // a sweep's worker
}

void add_pimsim_options(CLI::App& app, Arguments& args) {
  app.add_option("PROGRAM", args.source, kProgramHelp)->required();
  app.add_option("CHIP", args.arch, "A pimsim-nn chip file")->required();
  app.add_flag("--json", args.json, "Print the result as JSON");
  add_repeated(app, "--set", args.settings, "KEY=VALUE", "Override a key of the chip");
  app.add_option("--instruction-mode")->description("No effect")->check(CLI::IsMember({"auto", "single", "directory"}));
  app.add_flag("--gui")->description("No effect");
}

}  // namespace

Arguments parse_arguments(std::vector<std::string> words) {
  Arguments args;
  CLI::App app(
      "Compiles networks for crossbar processing-in-memory chips, proves their throughput, and simulates them.",
      "pimcycle");
  app.footer(
      "`pimcycle PROGRAM CHIP.json` answers as pimsim-nn does.\n"
      "Exit status: 0 done, 1 bug, 2 input refused, 3 deadlock or fault, 4 bounds violated.");
  app.set_version_flag("--version", "pimcycle " + std::string(version()));
  add_commands(app, args);
  if (words.empty()) words.emplace_back("--help");
  if (const auto empty = std::ranges::find(words, ""); empty != words.end()) {
    throw InputError(fmt::format("argument {} is empty; is a variable not set?", empty - words.begin() + 1));
  }

  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands([](CLI::App*) { return true; }))
    names.push_back(command->get_name());
  CLI::App pimsim("Times a program, and reports as pimsim-nn does.", "pimcycle");
  add_pimsim_options(pimsim, args);
  const bool is_pimsim = !words[0].starts_with('-') && std::ranges::find(names, words[0]) == names.end();
  if (std::error_code ignored;
      is_pimsim && words[0].find_first_of("./") == std::string::npos && !std::filesystem::exists(words[0], ignored)) {
    names.pop_back();
    throw InputError(in_quotes(words[0]) + " is neither a command nor a program; " + suggestion(words[0], names));
  }

  CLI::App& parser = is_pimsim ? pimsim : *app.require_subcommand(1);
  const std::string help =
      is_pimsim || words[0].starts_with('-') ? "pimcycle --help" : "pimcycle " + words[0] + " --help";
  std::ranges::reverse(words);
  try {
    parser.parse(words);
  } catch (const CLI::Success& answer) {
    parser.exit(answer);
    return {};
  } catch (const CLI::ParseError& error) {
    throw InputError(printable(error.what()) + "; see `" + help + "`");
  }
  args.command = is_pimsim ? "pimsim" : app.get_subcommands().front()->get_name();
  return args;
}

}  // namespace pimcycle
