// The module pimcycle._core: plain data in, plain data out. Arrays cross as .npy files: their bytes or paths.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <cmath>

#include "compiler/target/arch_file.h"
#include "compiler/target/assembly.h"
#include "compiler/target/npy.h"
#include "compiler/target/text.h"
#include "sim/cli/command.h"
#include "sim/cli/report.h"
#include "sim/study/result.h"
#include "sim/study/sweep.h"

namespace pimcycle {
namespace {

namespace py = pybind11;

using Pairs = std::vector<std::pair<std::string, std::string>>;
using Arrays = std::vector<std::pair<std::string, py::object>>;
using Unlocked = py::call_guard<py::gil_scoped_release>;

py::object to_python(const Value& value) {
  if (value.is<Value::Map>()) {
    py::dict map;
    for (const auto& [key, member] : value.map()) map[to_python(key)] = to_python(member);
    return map;
  }
  if (value.is<Value::List>()) {
    py::list list;
    for (const Value& item : value.list()) list.append(to_python(item));
    return list;
  }
  if (value.is<std::string>()) return py::str(valid_utf8(value.text()));
  if (value.is<bool>()) return py::bool_(value.boolean());
  if (value.is<int64_t>()) return py::int_(value.integer());
  if (value.is<double>() && std::isfinite(value.real())) return py::float_(value.real());
  return py::none();
}

// Runs work without the GIL, taking it now and then to honour Ctrl-C and to call `report`, if there is one.
template <class Work>
auto interruptible(Work&& work, const py::object& report = py::none()) {
  using Clock = std::chrono::steady_clock;
  const Progress progress = [&report, next = Clock::now()](std::string_view activity, double share) mutable {
    if (Clock::now() < next) return;
    const py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!report.is_none()) report(valid_utf8(activity), share);
    next = Clock::now() + std::chrono::milliseconds(100);
  };
  const py::gil_scoped_release unlock;
  return work(progress);
}

std::vector<Setting> settings_of(const Pairs& pairs) {
  std::vector<Setting> settings;
  for (const auto& [key, value] : pairs) settings.push_back({key, value, "setting"});
  return settings;
}

Array array_of(const py::object& npy) {
  const auto text = npy.cast<std::string>();
  return py::isinstance<py::bytes>(npy) ? parse_npy(text) : read_npy(text);
}

std::vector<NamedArray> arrays_of(const Arrays& given) {
  std::vector<NamedArray> arrays;
  for (const auto& [name, npy] : given) arrays.push_back({name, array_of(npy)});
  return arrays;
}

// A program with no chip yet.
struct Loaded {
  std::shared_ptr<const Program> program;
  std::string source;
};

void bind_errors(py::module_& module) {
  static const py::handle kInputError = py::exception<InputError>(module, "InputError", PyExc_ValueError).release();
  static const py::handle kFault = py::exception<ProgramFault>(module, "ProgramFault", PyExc_RuntimeError).release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const InputError& error) {
      PyErr_SetString(kInputError.ptr(), valid_utf8(error.what()).c_str());
    } catch (const std::filesystem::filesystem_error& error) {
      PyErr_SetString(kInputError.ptr(), valid_utf8(error.path1().string() + ": " + error.code().message()).c_str());
    } catch (const ProgramFault& fault) {
      PyErr_SetString(kFault.ptr(), valid_utf8(fault.what()).c_str());
    }
  });
}

void bind_files(py::module_& module) {
  module.def("logged", [](const py::function& work) {
    const InputLog log;
    const py::object result = work();
    py::set paths;
    for (const std::filesystem::path& path : log.paths()) paths.add(py::bytes(path.string()));
    return py::make_tuple(result, paths);
  });
  module.def("keep_inputs", [](const std::set<std::string>& paths, const std::string& output) {
    const std::vector<std::filesystem::path> inputs(paths.begin(), paths.end());
    for (const std::filesystem::path& file : program_files(output)) keep_inputs(inputs, file);
  });
  module.def("write_file", [](const std::string& path, const std::string& text) { write_file(path, text); });
}

void bind_chips_and_programs(py::module_& module) {
  py::class_<Arch>(module, "Arch")
      .def("replace", [](const Arch& arch, const Pairs& pairs) { return with_settings(arch, settings_of(pairs)); })
      .def("keys", [](const Arch& arch) { return to_python(flattened(to_value(arch))); })
      .def("figures", [](const Arch& arch) { return to_python(figures_of(arch)); })
      .def("to_yaml", [](const Arch& arch) { return to_yaml(arch); });
  module.def(
      "load_arch", [](const std::string& source) { return load_arch(source); }, Unlocked());
  module.def("parse_arch", [](const std::string& text) { return parse_arch(text); });
  module.def("presets", [] {
    Value names;
    for (const Preset& preset : presets()) names[preset.name] = preset.description();
    return to_python(names);
  });

  py::class_<Loaded>(module, "Program")
      .def_readwrite("source", &Loaded::source)
      .def(
          "assembly", [](const Loaded& loaded) { return disassemble(*loaded.program); }, Unlocked())
      .def("study",
           [](const Loaded& loaded, const Arch& arch) { return study_program(loaded.program, arch, loaded.source); })
      .def("save", [](const Loaded& loaded, const std::string& path) {
        interruptible([&](const Progress& progress) { write_program(*loaded.program, path, form_of(path), progress); });
      });
  module.def("assemble", [](const std::string& text) {
    return Loaded{std::make_shared<Program>(assemble(text)), "assembly"};
  });
  module.def("read_program", [](const std::string& path, bool weights) {
    for (const std::filesystem::path& file : program_files(path))
      InputLog::note(file);  // also weights that are skipped
    return interruptible([&](const Progress& progress) {
      return Loaded{std::make_shared<Program>(read_program(path, weights ? Weights::load : Weights::skip, progress)),
                    path};
    });
  });
  module.def("is_model", [](const std::string& path) { return is_model(path); });
}

Study compile_model(const std::string& path, std::string bytes, const Arch& arch, const Pairs& keys,
                    const Arrays& calibration) {
  CompileOptions options;
  for (const auto& [key, value] : keys) set_compile_option(options, key, value);
  options.import.calibration = arrays_of(calibration);
  return interruptible([&](const Progress& progress) {
    return study_model({path, std::move(bytes)}, arch, options, progress);
  });
}

RunOptions run_options(const Pairs& keys, const Arrays& inputs, const py::object& labels) {
  RunOptions options;
  for (const auto& [key, value] : keys) set_run_option(options, key, value);
  options.data.inputs = arrays_of(inputs);
  if (!labels.is_none()) options.data.labels = array_of(labels);
  return options;
}

py::dict simulate_study(Study& study, const RunOptions& options) {
  interruptible([&](const Progress& progress) {
    add_values(study, options.data, progress);
    add_simulation(study, options.simulation, progress);
  });
  py::dict outputs;
  if (!study.execution) return outputs;
  for (const NamedArray& output : study.execution->outputs)
    outputs[to_python(output.name)] = py::bytes(to_npy(output.array));
  return outputs;
}

void bind_studies(py::module_& module) {
  py::class_<RunOptions>(module, "RunOptions").def(py::init(&run_options));
  module.def("require_known", require_known);
  module.def("refuse_compile_options", refuse_compile_options);
  py::class_<Study>(module, "Study")
      .def("program",
           [](const Study& study) {
             return Loaded{study.program, study.source};
           })
      .def("copy", [](const Study& study) { return study; })
      .def("prove", [](Study& study) { interruptible([&](const Progress& progress) { add_proof(study, progress); }); })
      .def("simulate", simulate_study)
      .def("result", [](const Study& study) { return to_python(result_of(study)); })
      .def(
          "write_trace", [](Study& study, const std::string& path) { write_trace(study, path); }, Unlocked())
      .def(
          "certificate",
          [](const Study& study) { return certificate_text(study.proof.value(), *study.program, study.arch); },
          Unlocked())
      .def(
          "check",
          [](const Study& study, const std::string& text) {
            const Bounds bounds = check_certificate(text, *study.program, study.arch);
            return std::pair(bounds.lower_ns, bounds.upper_ns);
          },
          Unlocked());
  module.def("compile", compile_model);
  module.def("report", [](const std::string& json) { return report(parse_json(json, "the result")); });
  module.def("details_report", [](const std::string& json) { return details_report(parse_json(json, "the result")); });
  module.def("explanation_report",
             [](const std::string& json) { return explanation_report(parse_json(json, "the result")); });
}

void bind_sweeps(py::module_& module) {
  py::class_<Sweep>(module, "Sweep")
      .def("size", &Sweep::size)
      .def("pending", &Sweep::pending)
      .def("prunes", [](const Sweep& sweep) { return sweep.file().prune; })
      .def("task", [](const Sweep& sweep, size_t index) { return to_json(sweep.task(index)); })
      .def("record", [](Sweep& sweep, size_t index,
                        const std::string& json) { sweep.record(index, parse_json(json, "the outcome")); })
      .def("run_locally",
           [](Sweep& sweep, const Command& command, int jobs, const py::object& report) {
             interruptible([&](const Progress& progress) { sweep.run_locally(command, jobs, progress); }, report);
           })
      .def("finish",
           [](Sweep& sweep) {
             py::list rows;
             const auto notes = sweep.finish([&](const Value& row) { rows.append(to_python(row)); });
             return std::pair(rows, notes);
           })
      .def("close", &Sweep::close);
  module.def("open_sweep", [](const std::string& file, const std::string& folder, const Pairs& settings, bool prune,
                              bool retry) {
    return interruptible([&](const Progress& progress) {
      return std::make_unique<Sweep>(file, folder, SweepOptions{settings_of(settings), prune, retry}, progress);
    });
  });
  module.def("evaluate", [](const Command& command, const std::string& task) {
    return interruptible([&](const Progress& progress) {
      for (Worker worker(command, parse_json(task, "the task"));; Worker::pause()) {
        if (const std::optional<Value> outcome = worker.poll()) return to_json(*outcome);
        progress("evaluating", 0);
      }
    });
  });
  module.def("sets_workload", [](const std::string& key, const std::vector<std::string>& columns) {
    std::vector<Goal> goals;
    goals.reserve(columns.size());
    for (const std::string& column : columns) goals.push_back({column});
    return sets_workload(key, goals);
  });
  module.def("pareto_front", pareto_front, Unlocked());
}

}  // namespace
}  // namespace pimcycle

PYBIND11_MODULE(_core, module) {
  pimcycle::bind_errors(module);
  pimcycle::bind_files(module);
  pimcycle::bind_chips_and_programs(module);
  pimcycle::bind_studies(module);
  pimcycle::bind_sweeps(module);
  module.def("run_command", pimcycle::run_command);
  module.attr("version") = pimcycle::version();
}
