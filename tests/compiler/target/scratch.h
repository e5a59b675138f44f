// A folder for one test's files, and a matcher for refusals.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "compiler/target/errors.h"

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
