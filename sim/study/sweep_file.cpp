#include "sim/study/sweep_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "compiler/target/parameters.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

using Axis = SweepFile::Axis;

constexpr int kFormat = 1;
constexpr size_t kMaxSteps = 200'000;  // of all axes together

// An error that has its line already.
struct Placed {
  int32_t line;
  std::string message;
};

template <class Work>
auto at_line(const Value& value, Work&& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Placed{value.line, error.what()};
  }
}

void only_keys(const Value& map, std::initializer_list<std::string_view> keys) {
  for (const Member& member : map.map()) at_line(member.value, [&] { choice_of(member.key, keys); });
}

Value::List one_or_more(const Value& value) { return value.is<Value::List>() ? value.list() : Value::List{value}; }

Point read_point(const Value& map) {
  Point point;
  for (const Member& member : flattened(map)) {
    at_line(member.value, [&] {
      check_key(member.key);
      const std::string text = located(member.key, [&] { return member.value.text(); });
      if (!point.emplace(member.key, text).second) throw InputError(member.key + " is given twice");
    });
  }
  return point;
}

Axis read_range(const std::string& key, const Value& range) {
  only_keys(range, {"from", "to", "step", "factor"});
  Arch arch;
  const std::vector<Parameter> parameters = parameters_of(arch);
  const auto parameter = std::ranges::find(parameters, key, &Parameter::key);
  const std::string_view unit = parameter == parameters.end() ? "" : parameter->unit();
  const double from = parse_real(range.at("from").text(), unit);
  const double to = parse_real(range.at("to").text(), unit);
  const bool grows = range.find("factor");
  if (grows && range.find("step")) throw InputError("give a step or a factor, not both");
  const double step = grows                ? range.at("factor").real()
                      : range.find("step") ? parse_real(range.at("step").text(), unit)
                                           : 1;
  const double steps = std::floor((grows ? std::log(to / from) / std::log(step) : (to - from) / step) + 1e-9);
  if (!(steps >= 0 && steps < kMaxPoints) || (grows && step <= 0)) {
    throw InputError(
        fmt::format("the range of {} does not get from {} to {} within {} steps", key, from, to, kMaxPoints));
  }
  Axis axis;
  for (int index = 0; index <= steps; ++index) {
    // Fifteen digits drop what binary fractions add: 0.1 + 2 x 0.1 is 0.3.
    axis.push_back({{key, fmt::format("{:.15g}", grows ? from * std::pow(step, index) : from + index * step)}});
  }
  return axis;
}

Axis read_list(const std::string& key, const Value& list) {
  Axis axis;
  for (const Value& item : one_or_more(list)) {
    if (item.is<Value::Map>()) {
      axis.push_back(read_point(item));
    } else {
      check_key(key);
      axis.push_back({{key, located(key, [&] { return item.text(); })}});
    }
    if (axis.size() < 1000 && std::ranges::count(axis, axis.back()) > 1)
      throw InputError(printable(key) + " has the same value twice");
  }
  if (axis.empty()) throw InputError(printable(key) + " has no values");
  return axis;
}

bool always_sets(const Axis& axis, const std::string& key) {
  return std::ranges::all_of(axis, [&](const Point& step) { return step.contains(key); });
}

class Reader {
 public:
  SweepFile file;

  void read(const Value& root, const Point& overrides) {
    only_keys(root, {"format", "arch", "models", "set", "axes", "sample", "pareto", "prune"});
    if (root.find("format")) require_format(root, kFormat);
    section(root, "set", [&](const Value& value) { file.fixed = read_point(value); });
    section(root, "arch", [&](const Value& value) { add(read_list("arch", value)); });
    section(root, "models", [&](const Value& value) { add(read_list("model", value)); });
    section(root, "axes", [&](const Value& value) { read_axes("", value); });
    section(root, "pareto", [&](const Value& value) { read_goals(value); });
    section(root, "prune", [&](const Value& value) { file.prune = value.boolean(); });
    section(root, "sample", [&](const Value& value) { sample(value); });
    for (const auto& [key, text] : overrides) override_key(key, text);
    require("arch", "`arch: isaac`");
    require("model", "`models: [resnet18.onnx]`");
    if (std::ranges::count(file.goals, "accuracy", &Goal::column) > 0 && !file.fixed.contains("labels") &&
        !varied_.contains("labels")) {
      throw InputError("accuracy is a goal, but no point has labels; add `set: {input: X.npy, labels: Y.npy}`");
    }
    if (!file.cells.empty()) return;
    if (grid_ > kMaxPoints) {
      throw InputError(
          fmt::format("it has {} points, over the limit of {}; add `sample: {{points: 500}}`", grid_, kMaxPoints));
    }
    take_all();
  }

 private:
  template <class Read>
  static void section(const Value& root, std::string_view key, Read&& read) {
    const Value* value = root.find(key);
    if (value && !value->is_null()) at_line(*value, [&] { read(*value); });
  }

  void add(Axis axis) {
    std::set<std::string> keys;
    for (const Point& step : axis) {
      for (const auto& entry : step) keys.insert(entry.first);
    }
    for (const std::string& key : keys) {
      if (!varied_.insert(key).second) throw InputError(printable(key) + " is set by two axes; keep it in one");
      if (file.fixed.contains(key) && always_sets(axis, key)) {
        throw InputError(printable(key) + " is in `set` too, where it would do nothing; keep it in one place");
      }
    }
    if (__builtin_mul_overflow(grid_, std::ssize(axis), &grid_) || (steps_ += axis.size()) > kMaxSteps) {
      throw InputError(fmt::format("the axes have over {} values, or over 2^63 combinations", kMaxSteps));
    }
    file.axes.push_back(std::move(axis));
  }

  void override_key(const std::string& key, const std::string& text) {
    check_key(key);
    file.fixed[key] = text;
    for (Axis& axis : file.axes) {
      if (axis.size() == 1) axis.front().erase(key);
      if (std::ranges::any_of(axis, [&](const Point& step) { return step.contains(key); })) {
        throw InputError(key + " is an axis, so it cannot be set; change it in the file");
      }
    }
  }

  void read_axes(const std::string& prefix, const Value& axes) {
    for (const Member& member : axes.map()) {
      const std::string key = prefix + member.key;
      const Value& value = member.value;
      at_line(value, [&] {
        if (!value.is<Value::Map>()) return add(read_list(key, value));
        if (!value.find("from") && !value.find("to")) return read_axes(key + ".", value);
        check_key(key);
        add(read_range(key, value));
      });
    }
  }

  void read_goals(const Value& pareto) {
    only_keys(pareto, {"minimize", "maximize"});
    for (const auto& [direction, columns] : pareto.map()) {
      for (const Value& column : one_or_more(columns)) {
        at_line(column, [&] { check_column(column.text()); });
        file.goals.push_back({column.text(), direction == "maximize"});
      }
    }
  }

  // The same seed gives the same points with any standard library, which a distribution would not.
  void sample(const Value& sample) {
    only_keys(sample, {"points", "seed"});
    const int64_t count = sample.at("points").integer();
    if (count < 1 || count > kMaxPoints) throw InputError(fmt::format("points must be from 1 to {}", kMaxPoints));
    if (count >= grid_) return take_all();
    std::mt19937_64 random(sample.find("seed") ? sample.at("seed").integer() : 0);
    std::set<int64_t> cells;
    while (std::ssize(cells) < count) cells.insert(static_cast<int64_t>(random() % grid_));
    file.cells.assign(cells.begin(), cells.end());
  }

  void take_all() {
    file.cells.resize(grid_);
    std::iota(file.cells.begin(), file.cells.end(), 0);
  }

  void require(const std::string& key, std::string_view example) const {
    if (file.fixed.contains(key)) return;
    if (std::ranges::any_of(file.axes, [&](const Axis& axis) { return always_sets(axis, key); })) return;
    throw InputError(fmt::format("a point has no {}; add a line such as {}", key, example));
  }

  std::set<std::string> varied_;
  int64_t grid_ = 1;
  size_t steps_ = 0;
};

}  // namespace

Point SweepFile::point(size_t index) const {
  Point point = fixed;
  int64_t cell = cells.at(index);
  for (auto axis = axes.rbegin(); axis != axes.rend(); cell /= std::ssize(*axis++)) {
    for (const auto& [key, value] : (*axis)[cell % axis->size()]) point[key] = value;
  }
  return point;
}

std::vector<std::string> SweepFile::axis_keys() const {
  std::vector<std::string> keys;
  for (const Axis& axis : axes) {
    if (axis.size() == 1) continue;
    for (const Point& step : axis) {
      for (const auto& entry : step) {
        if (std::ranges::count(keys, entry.first) == 0) keys.push_back(entry.first);
      }
    }
  }
  return keys;
}

SweepFile read_sweep(const std::filesystem::path& path, const Point& overrides) {
  const Value root = read_yaml(path);
  Reader reader;
  try {
    located(path, [&] { reader.read(root, overrides); });
  } catch (const Placed& error) {
    throw InputError(fmt::format("{}:{}: {}", path.string(), error.line, error.message));
  }
  reader.file.folder = std::filesystem::canonical(std::filesystem::absolute(path).parent_path());
  return std::move(reader.file);
}

}  // namespace pimcycle
