#include "sim/values/execute.h"

#include <cmath>
#include <map>

#include "compiler/target/arithmetic.h"
#include "compiler/target/regions.h"
#include "sim/values/datapath.h"

namespace pimcycle {
namespace {

using namespace values;

const Manifest& usable_manifest(const Program& program, ValueMode mode) {
  if (!program.manifest) {
    throw InputError(
        "the program has no manifest, so it can be timed but gives no values; compile its model with pimcycle");
  }
  const Manifest& manifest = *program.manifest;
  const auto all_have = [&](auto elements) {
    return std::ranges::all_of(manifest.constants,
                               [&](const auto& one) { return std::ssize((*one).*elements) == one->size; });
  };
  if (!all_have(&Constant::values)) {
    throw InputError("the model came without its weights, so it gives no values; put its external data file beside it");
  }
  const bool has_scales = std::ranges::all_of(manifest.outputs, [](const Region& region) { return region.scale > 0; });
  if (mode != ValueMode::ideal && !(has_scales && all_have(&Constant::levels))) {
    throw InputError("quantized and analog values need scales; compile with --calibrate and some sample inputs");
  }
  return manifest;
}

// Compares each layer's results with the ideal ones, which a second datapath computes in step.
class ErrorMeter {
 public:
  void add(const Task& task, std::span<const float> ideal, std::span<const int32_t> levels) {
    if (!task.purpose.is_result || ideal.empty()) return;
    Sums& sums = layers_[task.purpose.layer];
    for (size_t i = 0; i < ideal.size(); ++i) {
      if (!is_ordinary(ideal[i]) || (task.purpose.scales.is_rectified && ideal[i] < 0 && levels[i] <= 0)) continue;
      const double difference = Levels::decode(levels[i], task.purpose.scales.result) - ideal[i];
      sums.difference += difference * difference;
      sums.ideal += double{ideal[i]} * ideal[i];
    }
  }

  std::vector<LayerError> errors() const {
    std::vector<LayerError> errors;
    errors.reserve(layers_.size());
    for (const auto& [layer, sums] : layers_) {
      errors.push_back({layer, sums.ideal > 0 ? std::sqrt(sums.difference / sums.ideal) : sums.difference > 0});
    }
    return errors;
  }

 private:
  struct Sums {  // of squares
    double difference = 0;
    double ideal = 0;
  };

  std::map<int32_t, Sums> layers_;
};

// Reports progress by the share of all tasks that are done.
class Pace {
 public:
  Pace(const Program& program, int64_t batches, std::string_view activity, const Progress& progress)
      : activity_(activity), progress_(progress) {
    for (const CoreProgram& core : program.cores) {
      total_ += batches * std::ranges::count_if(core.code, [](const Instruction& instruction) {
                  return instruction.op == Opcode::mvmul || info(instruction.op).unit == Unit::vector;
                });
    }
  }

  void count(const Task& task) {
    if (info(task.instruction.op).unit == Unit::transfer || ++done_ % 4096 != 0) return;
    progress_(activity_, static_cast<double>(done_) / static_cast<double>(std::max(total_, done_)));
  }

 private:
  std::string_view activity_;
  const Progress& progress_;
  int64_t total_ = 0;
  int64_t done_ = 0;
};

// What an sld puts in its register.
template <typename Element>
int32_t loaded_scalar(const Task& task, std::span<const Element> elements) {
  return task.instruction.op == Opcode::sld ? to_level(elements[0], 32) : 0;
}

void calibrate_adcs(const Program& program, AnalogCrossbars& analog, const Tensors& inputs, int64_t inferences,
                    const Progress& progress) {
  const Manifest& manifest = program.manifest.value();
  const int64_t batches = ceil_div(inferences, manifest.batch);
  Datapath datapath(program, Levels(manifest, &analog), inputs, inferences);
  Pace pace(program, batches, "calibrating ADCs", progress);
  analog.calibrate([&] {
    run_cores(program, batches, [&](const Task& task) {
      pace.count(task);
      return loaded_scalar(task, datapath.perform(task));
    });
  });
}

}  // namespace

Execution execute(const Program& program, const Arch& arch, const std::vector<NamedArray>& inputs,
                  const ValueOptions& options, const Progress& progress) {
  const Manifest& manifest = usable_manifest(program, options.mode);
  Samples samples = to_memory_order(manifest.inputs, inputs);
  const int64_t batches = ceil_div(samples.inferences, manifest.batch);
  Execution execution{samples.inferences, batches + manifest.pipeline_depth};

  Datapath ideal(program, Reals(manifest), samples.tensors, samples.inferences);
  std::optional<Datapath<Levels>> quantized;
  std::unique_ptr<AnalogCrossbars> analog;
  if (options.mode == ValueMode::analog) {
    analog = make_analog_crossbars(manifest, arch, options.seed);
    const int64_t count = std::min(arch.analog.adc_calibration, samples.inferences);
    if (count > 0) calibrate_adcs(program, *analog, samples.tensors, count, progress);
  }
  if (options.mode != ValueMode::ideal) {
    quantized.emplace(program, Levels(manifest, analog.get()), samples.tensors, samples.inferences);
  }
  ErrorMeter meter;
  Pace pace(program, batches, "computing values", progress);
  run_cores(program, batches, [&](const Task& task) {
    pace.count(task);
    const std::span<const float> reals = ideal.perform(task);
    if (quantized) meter.add(task, reals, quantized->perform(task));
    return loaded_scalar(task, reals);
  });

  samples.tensors = quantized ? quantized->outputs() : ideal.outputs();
  execution.outputs = from_memory_order(manifest.outputs, samples);
  execution.errors = meter.errors();
  return execution;
}

}  // namespace pimcycle
