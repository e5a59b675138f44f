// A run: compile if need be, prove, simulate, execute on data, and hold the measurement against the proof.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/driver/compile.h"
#include "compiler/target/program_file.h"
#include "compiler/target/value.h"
#include "sim/study/run_options.h"
#include "sim/study/version.h"

namespace pimcycle {

// Everything that is known of one program on one chip. Each step below fills in its part.
struct Study {
  Arch arch;
  std::string source;  // the model's or program's path
  std::shared_ptr<const Program> program;
  std::vector<std::string> notes;

  std::optional<Value> options;  // these three when it was compiled here
  std::optional<Explanation> explanation;
  std::vector<std::pair<std::string, std::string>> dumps;

  std::optional<Proof> proof;
  std::optional<Simulation> simulation;
  std::optional<Feedback> feedback;  // once there are both

  ValueOptions values;
  std::optional<Execution> execution;
  std::optional<double> accuracy;  // top-1
};

// Whether a path names an ONNX model, and not a program.
bool is_model(const std::filesystem::path& path);

// A compiled study has its proof already.
Study study_model(const ModelSource& model, const Arch& arch, const CompileOptions& options, const Progress& progress);

// Throws InputError if the program does not fit the chip.
Study study_program(std::shared_ptr<const Program> program, const Arch& arch, const std::string& source);

void add_proof(Study& study, const Progress& progress);
void add_simulation(Study& study, const SimulationOptions& options, const Progress& progress);

// After a simulation that was asked for a trace. Adds a note if it is cut short.
void write_trace(Study& study, const std::filesystem::path& path);

// Does nothing without inputs.
void add_values(Study& study, const Data& data, const Progress& progress);

}  // namespace pimcycle
