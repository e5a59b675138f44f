// Hand-written programs with just enough of a manifest to run on values.
#pragma once

#include <gmock/gmock.h>

#include "compiler/target/assembly.h"
#include "sim/values/execute.h"

namespace pimcycle {

// The input is at global address 0 and the output at 1024, with 8-bit elements. Every scale is 1.
struct HandWritten {
  Program program;
  Arch arch;

  HandWritten(const std::string& text, int64_t inputs, int64_t outputs) : program(assemble(text)) {
    program.manifest = Manifest{.crossbar_rows = 128,
                                .weights_across = 32,
                                .activation_bits = 8,
                                .weight_bits = 8,
                                .local_memory_bytes = 4096,
                                .global_memory_bytes = 4096,
                                .inputs = {{"x", {inputs}, {0}, "float32", 0, 8, 1}},
                                .outputs = {{"y", {outputs}, {0}, "float32", 1024, 8, 1}},
                                .layers = {{"layer", "Test"}},
                                .purposes = {{.is_result = true, .scales = {1, 1, 1}}}};
    for (CoreProgram& core : program.cores) core.purposes.assign(core.code.size(), 0);
  }

  Manifest& manifest() { return program.manifest.value(); }

  // Gives the first core's groups a matrix with these rows.
  void set_weights(const std::vector<int32_t>& levels, int32_t rows) {
    const int32_t columns = static_cast<int32_t>(levels.size()) / rows;
    manifest().constants = {
        std::make_shared<Constant>(Constant{std::ssize(levels), {levels.begin(), levels.end()}, levels})};
    manifest().matrices = {{0, {{.rows = rows, .columns = columns, .stride = columns}}}};
    for (ArrayGroup& group : program.cores[0].groups) group.matrix = 0;
  }

  // `values` may hold several inferences.
  Execution execution(const std::vector<float>& values, ValueOptions options = {}) {
    const int64_t size = manifest().inputs[0].shape[0];
    return execute(program, arch, {{"", {{std::ssize(values) / size, size}, values}}}, options);
  }

  std::vector<float> run(const std::vector<float>& values, ValueMode mode = ValueMode::ideal, uint64_t seed = 0) {
    return execution(values, {mode, seed}).outputs[0].array.values;
  }
};

// One core that loads its inputs to r0 (address 0), runs `body`, and stores its outputs from r2 (address 1024).
inline HandWritten one_core(const std::string& body, int64_t inputs, int64_t outputs) {
  return {".core 0\n.group 1\n.group 1\nsetbw ibiw=8, obiw=8\nsldi r2, 1024\nld r0, r0, size=" +
              std::to_string(inputs) + "\n" + body + "\nst r2, r2, size=" + std::to_string(outputs),
          inputs, outputs};
}

}  // namespace pimcycle
