// One point of a sweep: its keys, and its evaluation. A task and its outcome are plain data, so that any process on any
// host that sees the same files can do the work.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/arch_file.h"
#include "compiler/target/value.h"
#include "sim/study/pareto.h"

namespace pimcycle {

// Values as the user typed them, by key.
using Point = std::map<std::string, std::string>;

// Throws InputError, with the nearest key, unless it is a key of the chip, the compiler or the run.
void check_key(const std::string& key);

// Whether its value is a file's path, from the sweep file's folder.
bool names_file(std::string_view key);

// Those of a point's keys that are the chip's.
std::vector<Setting> chip_settings(const Point& point);

struct Goal {
  std::string column;
  bool maximize = false;
};

// Whether points that differ in this key do different work, and so have separate fronts: the model, its dimensions,
// inputs and labels. A key that is a goal is traded against the other goals instead.
bool sets_workload(std::string_view key, const std::vector<Goal>& goals);

// Throws InputError, with the nearest name, unless a row can have a number in this column.
void check_column(const std::string& column);

// NaN where the row has no number.
Costs costs_of(const Value& row, const std::vector<Goal>& goals);

// Whether the front dominates the best that a pruned row's point could have reached.
bool ruled_out(const Value& row, const std::vector<Goal>& goals, const std::vector<Costs>& front);

struct Task {
  Point point;
  std::string folder;  // of the sweep file
  Value chip;          // before the point's settings
  std::vector<Goal> goals;
  std::vector<Costs> front;  // of its workload, to prune against; may be empty

  Value to_value() const;
  static Task from_value(const Value& value);
};

// The columns of a row that the work yields. `status` is ok, pruned, refused, fault or crashed; nothing is thrown.
Value evaluate(const Task& task);

Value failure(std::string_view status, std::string_view reason);

}  // namespace pimcycle
