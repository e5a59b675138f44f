// Every row that a sweep's folder has ever finished, one on each line. A kill can tear only the last line, which the
// next opening drops.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>

#include "compiler/target/files.h"
#include "compiler/target/value.h"

namespace pimcycle {

class Journal {
 public:
  // Throws InputError for a file that is not a journal.
  explicit Journal(const std::filesystem::path& path);

  // The latest row with this id.
  std::optional<Value> find(const std::string& id) const;
  void append(const std::string& id, const Value& row);

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::unordered_map<std::string, std::string> lines_;
};

}  // namespace pimcycle
