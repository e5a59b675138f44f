// Chips from presets, YAML files and pimsim-nn's JSON files, and back to YAML. Errors are InputError, with the line.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/arch.h"
#include "compiler/target/value.h"

namespace pimcycle {

struct Setting {
  std::string key;
  std::string value;
  std::string where = "--set";  // for messages
};

// From "dotted.key=value".
Setting parse_setting(std::string_view text);

// `source` is a preset's name or a file; a file's path starts from `folder`.
Arch load_arch(const std::string& source, const std::filesystem::path& folder = {});

// `name` is for messages, and `folder` is where the files that it names lie.
Arch parse_arch(std::string_view text, const std::string& name = "chip", const std::filesystem::path& folder = {});

// An area or power that the settings leave out follows the size that they change, as docs/chips.md lists.
Arch with_settings(Arch arch, const std::vector<Setting>& settings, const std::filesystem::path& folder = {});

// Every key, nested as in a chip file.
Value to_value(const Arch& arch);

// A file that loads as the same chip when it lies in `folder`.
std::string to_yaml(const Arch& arch, const std::filesystem::path& folder = {});

struct Preset {
  std::string_view name;
  std::string_view text;

  // Its first comment.
  std::string_view description() const { return text.substr(2, text.find('\n') - 2); }
};

// The chips in configs/.
std::span<const Preset> presets();

}  // namespace pimcycle
