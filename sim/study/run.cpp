#include "sim/study/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "compiler/target/check.h"
#include "compiler/target/files.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

Value describe(const CompileOptions& options) {
  Value value;
  value["objective"] = options.objective;
  value["isa"] = options.import.base_isa ? "base" : "extended";
  value["tiling"] = options.tiling;
  value["scheduler"] = options.scheduler;
  value["scheduler_weights"] = options.scheduler_weights;
  value["batch"] = options.batch;
  for (const auto& [name, size] : options.import.dims) value["dim." + name] = size;
  return value;
}

double top1_accuracy(const Array& scores, const Array& labels) {
  const int64_t rows = std::ssize(labels.values);
  int64_t classes = std::ssize(scores.values);  // all that follows the axes that the labels cover
  int64_t covered = 1;
  for (const int64_t size : scores.shape) {
    if (covered == rows || size == 0) break;
    covered *= size;
    classes /= size;
  }
  if (covered != rows || classes < 2) {
    throw InputError(
        fmt::format("there are {} labels, but the first output does not have as many rows of scores; "
                    "give one class number for each input",
                    rows));
  }
  int64_t right = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const float label = labels.values[row];
    if (!(label >= 0 && label < classes) || label != std::floor(label)) {
      throw InputError(fmt::format("label {} is {}, but the classes are 0 to {}", row, label, classes - 1));
    }
    const auto first = scores.values.begin() + row * classes;
    right += std::max_element(first, first + classes) - first == static_cast<int64_t>(label);
  }
  return static_cast<double>(right) / static_cast<double>(rows);
}

void judge_if_ready(Study& study) {
  if (!study.proof || !study.simulation) return;
  study.feedback = judge(*study.proof, measurement(*study.simulation));
  if (!study.simulation->modelled)
    study.proof->interval = study.proof->latency = {};  // no proof knows the user's model
}

}  // namespace

bool is_model(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return false;
  constexpr int kIrVersionTag = 0x08;  // the first field of a ModelProto, and no way to begin any text
  return path.extension() == ".onnx" || std::ifstream(path).get() == kIrVersionTag;
}

Study study_model(const ModelSource& model, const Arch& arch, const CompileOptions& options, const Progress& progress) {
  if (model.bytes.empty()) InputLog::note(model.path);
  Compilation compilation = compile(model, arch, options, progress);
  return {.arch = arch,
          .source = model.path,
          .program = std::make_shared<const Program>(std::move(compilation.program)),
          .notes = std::move(compilation.notes),
          .options = describe(options),
          .explanation = std::move(compilation.explanation),
          .dumps = std::move(compilation.dumps),
          .proof = std::move(compilation.proof)};
}

Study study_program(std::shared_ptr<const Program> program, const Arch& arch, const std::string& source) {
  located(source, [&] { check_fit(*program, arch); });
  return {.arch = arch, .source = source, .program = std::move(program)};
}

void add_proof(Study& study, const Progress& progress) {
  if (!study.proof || !study.proof->certificate) study.proof = prove(*study.program, study.arch, progress);
  for (const std::string& warning : study.proof->warnings) {
    if (std::ranges::count(study.notes, warning) == 0) study.notes.push_back(warning);
  }
  judge_if_ready(study);
}

void add_simulation(Study& study, const SimulationOptions& options, const Progress& progress) {
  study.simulation = simulate(*study.program, study.arch, options, progress);
  judge_if_ready(study);
}

void write_trace(Study& study, const fs::path& path) {
  const Trace& trace = study.simulation.value().trace.value();
  write_file(path, perfetto_json(trace, *study.program));
  if (trace.truncated) study.notes.emplace_back("the trace is cut short; give it a shorter window, or fewer cores");
}

void add_values(Study& study, const Data& data, const Progress& progress) {
  study.values = data.values;
  if (data.inputs.empty()) {
    if (!data.labels && data.values.mode == ValueMode::ideal) return;
    throw InputError("labels and quantized or analog values need inputs to run on; give an input");
  }
  if (!study.program->manifest) {
    throw InputError(study.source + ": has no manifest, so its data has no meaning; run it without inputs");
  }
  study.execution = execute(*study.program, study.arch, data.inputs, data.values, progress);
  if (data.labels) study.accuracy = top1_accuracy(study.execution->outputs.at(0).array, *data.labels);
}

std::string_view version() { return PIMCYCLE_VERSION; }

}  // namespace pimcycle
