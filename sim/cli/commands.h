// Each command, from its arguments to what it prints.
#pragma once

#include <string>

#include "compiler/target/arch_file.h"
#include "compiler/target/progress.h"
#include "sim/cli/arguments.h"

namespace pimcycle {

enum Status : uint8_t { kDone, kBug, kRefused, kFault, kViolated };

struct Answer {
  Value json;
  std::string text;  // may be left empty when JSON is asked for
  std::vector<std::string> notes;
  Status status = kDone;
};

// run, compile, prove and simulate.
Answer study_command(const Arguments& args, const Progress& progress);
Answer pimsim_command(const Arguments& args, const Progress& progress);
Answer convert_command(const Arguments& args, const Progress& progress);
Answer presets_command(const Arguments& args);
Answer sweep_command(const Arguments& args, const std::vector<std::string>& self, const Progress& progress);

std::vector<Setting> settings_of(const Arguments& args);

}  // namespace pimcycle
