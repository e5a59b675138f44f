// The JSON forms of a program, plain or gzip, read and written as streams. For program_file.cpp.
#pragma once

#include <filesystem>

#include "compiler/target/files.h"
#include "compiler/target/program.h"
#include "compiler/target/progress.h"
#include "compiler/target/value.h"

namespace pimcycle {

inline constexpr int64_t kMaxJsonBytes = int64_t{4} << 30;  // decompressed

Program read_json_program(const std::filesystem::path& path, const Progress& progress);

// A bare array of instructions. `earlier` counts those of the cores before it.
Code read_json_core(const std::filesystem::path& path, int32_t id, size_t earlier);

void write_json_program(const Program& program, OutputFile& file, bool gzip, const Progress& progress);

// The `config` object, which gives the array groups.
Value config_of(const Program& program);
void apply_config(const Value& config, Program& program);

}  // namespace pimcycle
