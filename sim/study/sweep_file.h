// A sweep's YAML file, and the points that it stands for. docs/sweeps.md has the format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/study/point.h"

namespace pimcycle {

inline constexpr int64_t kMaxPoints = 100'000;

struct SweepFile {
  using Axis = std::vector<Point>;  // each step sets one key, or several that move together

  std::filesystem::path folder;
  Point fixed;
  std::vector<Axis> axes;      // the last changes fastest
  std::vector<int64_t> cells;  // of the grid that are to be evaluated, rising
  std::vector<Goal> goals;
  bool prune = false;

  Point point(size_t index) const;

  // The keys that vary, in the order of their axes.
  std::vector<std::string> axis_keys() const;
};

// `overrides` go over its `set`. Throws InputError with the line. A value that no chip can have is not an error here:
// it makes a row with its reason.
SweepFile read_sweep(const std::filesystem::path& path, const Point& overrides = {});

}  // namespace pimcycle
