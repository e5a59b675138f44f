#include "sim/study/sweep.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cmath>

#include "compiler/target/text.h"
#include "sim/study/csv.h"
#include "sim/study/run.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;

SweepFile with_options(const fs::path& path, const SweepOptions& options) {
  Point overrides;
  for (const auto& [key, value, where] : options.settings) {
    const bool is_path = key == "arch" ? fs::is_regular_file(value) : names_file(key) && !value.empty();
    overrides[key] = is_path ? fs::absolute(value).string() : value;
  }
  SweepFile file = read_sweep(path, overrides);
  file.prune |= options.prune;
  if (file.prune && file.goals.empty()) {
    throw InputError("pruning needs a front; add a line such as `pareto: {minimize: [interval_ns, area_mm2]}`");
  }
  return file;
}

Value typed(const std::string& key, const std::string& text) {
  if (key == "arch" || names_file(key)) return text;
  try {
    const double number = parse_real(text);
    return number == std::floor(number) ? Value(parse_integer(text)) : Value(number);
  } catch (const InputError&) {
    return text;
  }
}

// Every key of the chip and the point. Where they make no chip, the point's are as they were typed.
Value configuration(const Point& point, const Arch& base, const fs::path& folder) {
  Value keys = Value::Map{{"seed", 0}};
  for (const auto& [key, text] : point) keys[key] = typed(key, text);
  try {
    const Arch arch = with_settings(base, chip_settings(point), folder);
    keys.merge(flattened(to_value(arch)));
    if (arch.interconnect.table) keys["table_hash"] = arch.interconnect.table->hash;
    return keys;
  } catch (const InputError&) {
    Value chip = flattened(to_value(base));
    chip.merge(keys);
    return chip;
  }
}

std::string workload_of(const Point& point, const std::vector<Goal>& goals) {
  Value keys;
  for (const auto& [key, text] : point) {
    if (sets_workload(key, goals)) keys.append(key, typed(key, text));
  }
  return to_json(keys);
}

bool has_status(const Value& row, std::string_view status) { return row.at("status").text() == status; }

int processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

}  // namespace

Sweep::Sweep(const fs::path& file, const fs::path& folder, const SweepOptions& options, const Progress& progress)
    : file_(with_options(file, options)),
      output_(std::make_unique<OutputFolder>(folder, "sweep")),
      jsonl_path_(output_->add("results.jsonl")),
      csv_path_(output_->add("results.csv")),
      journal_(folder / "journal.jsonl") {
  const InputLog inputs;
  InputLog::note(file);
  for (size_t index = 0; index < file_.cells.size(); ++index) {
    progress("opening the sweep", static_cast<double>(index) / static_cast<double>(file_.cells.size()));
    const Point point = file_.point(index);
    ids_.push_back(located(file, [&] { return identify(point); }));
    fronts_.try_emplace(workloads_.emplace_back(workload_of(point, file_.goals)));
    if (const auto row = file_.prune ? journal_.find(ids_.back()) : std::nullopt) note_finished(index, *row);
  }
  for (const char* name : {"results.jsonl", "results.csv", "journal.jsonl"}) keep_inputs(inputs.paths(), folder / name);
  for (size_t index = 0; index < size(); ++index) {
    const std::optional<Value> row = journal_.find(ids_[index]);
    if (!row || (options.retry && has_status(*row, "crashed")) ||
        (has_status(*row, "pruned") && !ruled_out(*row, file_.goals, fronts_.at(workloads_[index])))) {
      pending_.push_back(index);
    }
  }
}

const Sweep::Input& Sweep::input(const std::string& key, const std::string& name) {
  const auto [entry, is_new] = inputs_.try_emplace(name);
  Input& input = entry->second;
  if (!is_new) return input;
  const fs::path path = file_.folder / name;
  std::string hashes;
  for (const fs::path& part : program_files(path)) {
    hashes += hash_of(MappedFile(part).bytes);
    input.written[part] = fs::last_write_time(part);
  }
  try {
    // A model's hash covers its external data.
    input.hash = key == "model" && is_model(path) ? model_hash({path}) : hash_of(hashes);
  } catch (const InputError&) {
    input.hash = hash_of(hashes);  // its points become rows with that reason
  }
  return input;
}

std::string Sweep::identify(const Point& point) {
  const std::string& name = point.at("arch");
  if (!chips_.contains(name)) {
    const Arch& arch = chips_[name] = load_arch(name, file_.folder);
    chip_hashes_[name] =
        hash_of(to_json(to_value(arch)) + (arch.interconnect.table ? arch.interconnect.table->hash : ""));
  }
  Value::List parts = {version(), chip_hashes_.at(name)};
  for (const auto& [key, text] : point) {
    parts.insert(parts.end(), {key, text, names_file(key) && !text.empty() ? input(key, text).hash : ""});
  }
  return hash_of(to_json(parts));
}

void Sweep::note_finished(size_t index, const Value& row) {
  if (!file_.prune || !has_status(row, "ok")) return;
  std::vector<Costs>& front = fronts_.at(workloads_[index]);
  const Costs costs = costs_of(row, file_.goals);
  const auto covers = [&](const Costs& member) { return member == costs || dominates(member, costs); };
  if (std::ranges::any_of(costs, [](double cost) { return std::isnan(cost); }) || std::ranges::any_of(front, covers))
    return;
  std::erase_if(front, [&](const Costs& member) { return dominates(costs, member); });
  front.push_back(costs);
}

Value Sweep::task(size_t index) const {
  const Point point = file_.point(index);
  return Task{point, file_.folder, to_value(chips_.at(point.at("arch"))), file_.goals, fronts_.at(workloads_[index])}
      .to_value();
}

void Sweep::record(size_t index, const Value& outcome) {
  const Point point = file_.point(index);
  for (const auto& [key, text] : point) {
    if (!names_file(key) || text.empty()) continue;
    for (const auto& [path, time] : inputs_.at(text).written) {
      if (fs::last_write_time(path) != time)
        throw InputError(path.string() + ": changed during the sweep; run it again");
    }
  }
  Value row = outcome;
  row["version"] = version();
  row["model_hash"] = inputs_.at(point.at("model")).hash;
  row.merge(configuration(point, chips_.at(point.at("arch")), file_.folder));
  journal_.append(ids_.at(index), row);
  note_finished(index, row);
}

void Sweep::run_locally(const Command& command, int jobs, const Progress& progress) {
  const size_t most = jobs > 0 ? jobs : processors();
  std::map<size_t, Worker> running;
  size_t done = size() - pending_.size();
  for (auto next = pending_.begin(); done < size();) {
    for (; next != pending_.end() && running.size() < most; ++next) running.try_emplace(*next, command, task(*next));
    Worker::pause();
    for (auto worker = running.begin(); worker != running.end();) {
      if (const std::optional<Value> outcome = worker->second.poll()) {
        record(worker->first, *outcome);
        worker = running.erase(worker);
        ++done;
      } else {
        ++worker;
      }
    }
    progress(fmt::format("{} points", size()), static_cast<double>(done) / static_cast<double>(size()));
  }
}

std::vector<std::string> Sweep::finish(const std::function<void(const Value& row)>& visit) {
  // What varies comes first, then what came of it, then the rest of the configuration.
  std::vector<std::string> columns = {"point"};
  std::ranges::copy(file_.axis_keys(), std::back_inserter(columns));
  if (!file_.goals.empty()) columns.emplace_back("pareto");
  std::map<std::string, size_t> places;
  for (const std::string& column : columns) places.emplace(column, places.size());
  const auto add_columns = [&](const Value& row) {
    for (const Member& cell : row.map()) {
      if (cell.key != "format" && cell.key != "id" && places.emplace(cell.key, places.size()).second)
        columns.push_back(cell.key);
    }
  };
  std::vector<Costs> costs(size(), Costs{NAN});
  std::map<std::string, int64_t> lacking;  // finished points, by the goal for which they have no number
  Value unfinished = Value::Map();         // only its keys matter
  for (size_t index = 0; index < size(); ++index) {
    const Value row = journal_.find(ids_[index]).value();
    if (!has_status(row, "ok")) {
      unfinished.merge(row);
      continue;
    }
    add_columns(row);
    costs[index] = costs_of(row, file_.goals);
    for (size_t goal = 0; goal < file_.goals.size(); ++goal) {
      if (std::isnan(costs[index][goal])) ++lacking[file_.goals[goal].column];
    }
  }
  add_columns(unfinished);
  for (const char* column : {"id", "format"}) places.emplace(columns.emplace_back(column), places.size());
  const std::vector<bool> on_front = pareto_front(costs, workloads_);

  OutputFile jsonl(jsonl_path_);
  OutputFile csv(csv_path_);
  csv.write(csv_line({columns.begin(), columns.end()}));
  for (size_t index = 0; index < size(); ++index) {
    Value::List cells(columns.size());
    cells[0] = index;
    if (!file_.goals.empty()) cells[places.at("pareto")] = on_front[index];
    const Value stored = journal_.find(ids_[index]).value();
    for (const auto& [key, value] : stored.map()) cells[places.at(key)] = value;
    csv.write(csv_line(cells));
    Value row;
    for (size_t place = 0; place < columns.size(); ++place) row.append(columns[place], std::move(cells[place]));
    jsonl.write(to_json(row) + "\n");
    visit(row);
  }
  jsonl.commit();
  csv.commit();
  output_->commit();
  std::vector<std::string> notes;
  notes.reserve(lacking.size());
  for (const auto& [column, count] : lacking) {
    notes.push_back(fmt::format("{} is no number in {} of the {} points, which keeps them off the Pareto front", column,
                                count, size()));
  }
  return notes;
}

}  // namespace pimcycle
