// Programs on disk: a folder of .pim or .json files, one JSON file (plain or gzip), or assembly. docs/files.md has the
// layouts. Only the folder form holds a manifest.
#pragma once

#include <filesystem>

#include "compiler/target/program.h"
#include "compiler/target/progress.h"

namespace pimcycle {

enum class Weights : uint8_t {
  load,
  skip,  // enough for timing: the manifest then has no constants, matrices or preloads
};

// The form is told by the content. The result has passed check_program().
Program read_program(const std::filesystem::path& path, Weights weights = Weights::load,
                     const Progress& progress = ignore_progress);

enum class ProgramForm : uint8_t { folder, json, gzip, assembly };

// By the ending: .json, .gz, and .asm or .s; anything else is a folder.
ProgramForm form_of(const std::filesystem::path& path);

// Whole or not at all.
void write_program(const Program& program, const std::filesystem::path& path, ProgramForm form = ProgramForm::folder,
                   const Progress& progress = ignore_progress);

// The files that read_program() reads, or the path itself.
std::vector<std::filesystem::path> program_files(const std::filesystem::path& path);

}  // namespace pimcycle
