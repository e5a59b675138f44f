// pimsim-nn's chip and network files.
#pragma once

#include <filesystem>
#include <string>

#include "compiler/target/arch.h"
#include "compiler/target/value.h"

namespace pimcycle {

inline constexpr int64_t kMaxTableCores = 4096;

// What `sim_config` asks of the command `pimcycle PROGRAM CHIP.json`.
struct PimsimRun {
  int64_t mode = 0;
  double time_ms = 1;
  int64_t verbose_level = 0;
};

bool is_pimsim_chip(const Value& root);

// With pimsim-nn's defaults and its two odd timing rules. `folder` is where the network file lies.
Arch pimsim_chip(const Value& root, const std::string& name, const std::filesystem::path& folder);
PimsimRun pimsim_run(const Value& root, const std::string& name);

// Reads Interconnect::table from Interconnect::table_file, which becomes an absolute path.
void load_link_table(Arch& arch, const std::filesystem::path& folder);

}  // namespace pimcycle
