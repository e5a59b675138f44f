// Runs a compiled program on data. Values never change a time, so this needs no clock: each core runs until it
// must wait for another.
#pragma once

#include <string>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/array.h"
#include "compiler/target/program.h"
#include "compiler/target/progress.h"

namespace pimcycle {

enum class ValueMode { ideal, quantized, analog };

struct ValueOptions {
  ValueMode mode = ValueMode::ideal;
  uint64_t seed = 0;
};

struct LayerError {
  int32_t layer = 0;    // in Manifest::layers
  double relative = 0;  // root mean square of the difference from ideal values, over that of the ideal values
};

struct Execution {
  int64_t inferences = 0;
  int64_t generations = 0;          // that it takes to stream them through
  std::vector<NamedArray> outputs;  // in the order of Manifest::outputs
  std::vector<LayerError> errors;   // empty for ideal values
};

// Each input has its tensor's shape, or one more leading axis of inferences; the outputs then have that axis too.
Execution execute(const Program& program, const Arch& arch, const std::vector<NamedArray>& inputs,
                  const ValueOptions& options = {}, const Progress& progress = ignore_progress);

}  // namespace pimcycle
