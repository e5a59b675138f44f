// What the tests of files share.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "compiler/target/errors.h"
#include "compiler/target/files.h"

namespace pimcycle {

class ScratchTest : public testing::Test {
 protected:
  ~ScratchTest() override { std::filesystem::remove_all(folder); }

  std::string write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  std::string pattern = testing::TempDir() + "pimcycle-XXXXXX";
  const std::filesystem::path folder = mkdtemp(pattern.data());
};

inline void expect_in_manual(const std::string& page, const std::string& table) {
  const std::string text = read_file(PIMCYCLE_DOCS "/" + page, 1 << 20);
  EXPECT_NE(text.find(table), std::string::npos) << page << " should have this table:\n" << table;
}

// The message with which `work` is refused.
template <class Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace pimcycle
