#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/cli/commands.h"
#include "sim/cli/format.h"
#include "sim/study/sweep.h"

namespace pimcycle {
namespace {

constexpr size_t kMostShown = 20;

std::string cell(const Value& row, const std::string& column) {
  const Value* value = row.find(column);
  if (!value || value->is_null()) return "-";
  if (!value->is<double>()) return value->text();
  if (column.ends_with("_ns")) return format_time(value->real());
  return column.ends_with("_pj") ? format_energy(value->real()) : format_number(value->real());
}

}  // namespace

Answer sweep_command(const Arguments& args, const std::vector<std::string>& self, const Progress& progress) {
  Sweep sweep(args.source, args.output, {settings_of(args), args.prune, args.retry}, progress);
  sweep.run_locally(self, args.jobs, progress);

  const bool has_front = !sweep.file().goals.empty();
  std::vector<std::string> columns = sweep.file().axis_keys();
  columns.insert(columns.begin(), "point");
  for (const Goal& goal : has_front ? sweep.file().goals
                                    : std::vector<Goal>{{"interval_ns"}, {"latency_ns"}, {"energy_per_inference_pj"}}) {
    if (std::ranges::count(columns, goal.column) == 0) columns.push_back(goal.column);
  }
  columns.emplace_back("verdict");

  Answer answer;
  std::map<std::string, int64_t> statuses;
  Value front = Value::List();
  Rows shown = {columns};
  Rows failures;
  size_t listed = 0;
  answer.notes = sweep.finish([&](const Value& row) {
    const std::string status = row.at("status").text();
    ++statuses[status];
    if (cell(row, "verdict") == "violated") answer.status = kViolated;
    if (status != "ok" && status != "pruned" && failures.size() < kMostShown / 4) {
      failures.push_back({"point " + cell(row, "point"), status, cell(row, "reason")});
    }
    if (has_front ? !row.at("pareto").boolean() : status != "ok") return;
    if (has_front) front.append(row.at("point"));
    if (++listed > kMostShown) return;
    shown.emplace_back();
    for (const std::string& column : columns) shown.back().push_back(cell(row, column));
  });

  const std::filesystem::path folder = args.output;
  answer.json = Value::Map{{"points", sweep.size()},
                           {"evaluated", sweep.pending().size()},
                           {"pareto", front},
                           {"jsonl", (folder / "results.jsonl").string()},
                           {"csv", (folder / "results.csv").string()}};
  std::vector<std::string> counts;
  for (const auto& [status, count] : statuses) {
    answer.json["status"][status] = count;
    counts.push_back(fmt::format("{} {}", count, status));
  }
  answer.text = fmt::format("{} ({} evaluated now): {}\n", counted(static_cast<int64_t>(sweep.size()), "point"),
                            sweep.pending().size(), fmt::join(counts, ", "));
  std::vector<std::string> workload = sweep.file().axis_keys();
  std::erase_if(workload, [&](const std::string& key) { return !sets_workload(key, sweep.file().goals); });
  if (listed > 0) {
    if (has_front) {
      answer.text += fmt::format("\nPareto front{}{}", workload.empty() ? "" : " for each ", fmt::join(workload, ", "));
    }
    answer.text += "\n" + format_table(shown, std::string(columns.size(), 'r'));
  }
  if (listed > kMostShown) answer.text += fmt::format("  and {} more\n", listed - kMostShown);
  if (!failures.empty()) answer.text += "\nFirst failures\n" + format_table(failures, "lll");
  answer.text += fmt::format("\nEvery row is in {} and results.jsonl\n", answer.json.at("csv").text());
  return answer;
}

}  // namespace pimcycle
