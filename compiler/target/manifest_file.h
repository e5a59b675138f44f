// What a compiled program keeps beside its .pim files. For program_file.cpp.
#pragma once

#include "compiler/target/files.h"
#include "compiler/target/program_file.h"

namespace pimcycle {

inline constexpr const char* kManifestFile = "manifest.json";
inline constexpr const char* kPurposesFile = "purposes.bin";
inline constexpr const char* kWeightsFile = "weights.bin";

void write_manifest(const Program& program, OutputFolder& folder);

// Does nothing in a folder without a manifest. Every index in the result is in range.
void read_manifest(const std::filesystem::path& folder, Weights weights, Program& program);

// Throws InputError for an index or a size out of range.
void check_manifest(const Program& program, Weights weights);

}  // namespace pimcycle
