// The options of a run, from text. The command, sweeps and Python all set them here, so they accept the same values.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/simulate.h"
#include "sim/values/execute.h"

namespace pimcycle {

struct Data {
  std::vector<NamedArray> inputs;
  std::optional<Array> labels;  // the right class for each row of the first output
  ValueOptions values;
};

struct RunOptions {
  SimulationOptions simulation;
  Data data;
};

inline constexpr std::array<std::string_view, 3> kValueModeNames = {"ideal", "quantized", "analog"};

// The keys are generations, budget, values, seed, trace_from, trace_to and trace_cores, which adds a core or a range
// such as 0-7. Any of the last three turns the trace on. Throws InputError.
void set_run_option(RunOptions& options, std::string_view key, std::string_view value);

// Throws InputError if any of the compiler's options is given for a program.
void refuse_compile_options(const std::string& program, const std::vector<std::string>& given);

// Throws InputError, with the nearest name, unless `name` is known.
void require_known(std::string_view noun, const std::string& name, const std::vector<std::string>& known);

}  // namespace pimcycle
