// What the user may choose about a compilation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/import.h"

namespace pimcycle {

struct CompileOptions {
  ImportOptions import;
  std::string objective = "throughput";
  std::string tiling = "search";
  std::string scheduler = "min-stall";
  std::string scheduler_weights;  // a YAML file, for the scheduler `weighted`
  int32_t batch = 1;              // inferences between two rewritings of the crossbars
  bool dump = false;              // fill Compilation::dumps
};

// Sets an option from text, as the command line, a sweep and Python give it. The keys are those of
// compile_option_keys() and `dim.NAME`. Throws InputError for an unknown key or value.
void set_compile_option(CompileOptions& options, std::string_view key, std::string_view value);

// objective, isa, tiling, scheduler, scheduler_weights and batch.
std::vector<std::string> compile_option_keys();

}  // namespace pimcycle
