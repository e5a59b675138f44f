#include "sim/cli/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/target/text.h"
#include "sim/cli/format.h"

namespace pimcycle {
namespace {

using Amounts = std::map<std::string, double>;

// A rate without a divisor is null once it has been through JSON.
double number(const Value& map, std::string_view key) { return map.at(key).is_null() ? NAN : map.at(key).real(); }
std::string time_at(const Value& map, std::string_view key) { return format_time(number(map, key)); }

void add(Amounts& amounts, const Value& map, std::string_view prefix = "") {
  for (const auto& [key, amount] : map.map()) amounts[std::string(prefix) + key] += amount.real();
}

double total(const Amounts& amounts) {
  double sum = 0;
  for (const auto& [name, amount] : amounts) sum += amount;
  return sum;
}

// "adc 61.0%, crossbar 30.2%", largest first.
std::string largest(const Amounts& amounts, size_t most = 4) {
  std::vector<std::pair<std::string, double>> sorted(amounts.begin(), amounts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, double>::second);
  const double sum = total(amounts);
  std::vector<std::string> parts;
  for (const auto& [name, amount] : sorted) {
    if (parts.size() < most && amount > sum / 2000) parts.push_back(name + " " + format_share(amount / sum));
  }
  if (parts.empty()) return "none";
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string largest_shares(const Value& shares, std::string_view key, std::string_view prefix) {
  Amounts amounts;
  for (const Value& row : shares.list()) amounts[std::string(prefix) + row.at(key).text()] += number(row, "share");
  return largest(amounts);
}

Amounts time_of(const Value& share) {
  Amounts amounts = {{"busy", number(share, "busy_ns")}, {"idle", number(share, "idle_ns")}};
  add(amounts, share.at("stall_ns"), "stalled on ");
  return amounts;
}

std::string range_of(const Value& bounds) {
  const Value& lower = bounds.at("lower_ns");
  const Value& upper = bounds.at("upper_ns");
  if (lower.is_null()) return upper.is_null() ? "unproved" : "proved at most " + format_time(upper.real());
  if (upper.is_null()) return fmt::format("proved at least {}; no upper bound", format_time(lower.real()));
  if (lower.real() == upper.real()) return "proved exactly " + format_time(lower.real());
  return fmt::format("proved {} to {}", format_time(lower.real()), format_time(upper.real()));
}

void add_timing(const Value& result, Rows& rows) {
  const bool steady = result.find("interval_ns");
  const bool proved = result.find("bounds");
  const int64_t batch = result.at("batch").integer();
  if (steady) {
    rows.push_back({"throughput", format_number(number(result, "throughput_per_s")) + " inferences/s" +
                                      (batch > 1 ? fmt::format(", {} in each generation", batch) : "")});
  }
  for (const auto& [name, bounds] : {std::pair{"interval", "bounds"}, {"latency", "latency_bounds"}}) {
    const std::string measured = steady ? time_at(result, std::string(name) + "_ns") + (proved ? ", " : "") : "";
    if (steady || proved) rows.push_back({name, measured + (proved ? range_of(result.at(bounds)) : "")});
  }
  if (steady) {
    rows.push_back({"steady state", result.at("interval_exact").boolean()
                                        ? fmt::format("exact: period of {}, after a warm-up of {}",
                                                      counted(result.at("period_generations").integer(), "generation"),
                                                      result.at("warm_up_generations").integer())
                                        : fmt::format("not seen in {}, so the interval is an estimate",
                                                      counted(result.at("generations").integer(), "generation"))});
    rows.push_back(
        {"energy", fmt::format("{} an inference, {}", format_energy(number(result, "energy_per_inference_pj")),
                               format_power(number(result, "power_mw")))});
  } else if (result.find("makespan_ns")) {
    rows.push_back({"makespan", fmt::format("{} for {}", time_at(result, "makespan_ns"),
                                            counted(result.at("generations").integer(), "generation"))});
    rows.push_back({"energy", format_energy(number(result, "energy_pj"))});
  }
}

void add_costs(const Value& result, Rows& rows) {
  if (result.find("area_mm2")) rows.push_back({"area", format_number(number(result, "area_mm2")) + " mm2"});
  if (result.find("tops")) {
    std::string text = fmt::format("{} TOPS, {} TOPS/W", format_number(number(result, "tops")),
                                   format_number(number(result, "tops_per_w")));
    if (result.find("tops_per_mm2"))
      text += fmt::format(", {} TOPS/mm2", format_number(number(result, "tops_per_mm2")));
    rows.push_back({"efficiency", text});
  }
  if (const Value* writes = result.find("crossbar_writes")) {
    const double generations = number(result, "generations");
    rows.push_back({"rewriting", fmt::format("{} over all cores, {} and {} writes a cell, in each generation",
                                             format_time(number(*writes, "time_ns") / generations),
                                             format_energy(number(*writes, "energy_pj") / generations),
                                             format_number(number(*writes, "writes_per_cell") / generations))});
  }
  if (const Value* values = result.find("values")) {
    std::string text = fmt::format("{}, {}", values->text(), counted(result.at("inferences").integer(), "inference"));
    if (result.find("relative_error")) text += ", last layer off by " + format_share(number(result, "relative_error"));
    if (result.find("accuracy")) text += ", top-1 accuracy " + format_share(number(result, "accuracy"));
    rows.push_back({"values", text});
  }
}

std::string bottleneck(const Value& neck) {
  Rows rows;
  const Value& saturated = neck.at("saturated");
  if (!neck.at("layers").list().empty()) rows.push_back({"layers", largest_shares(neck.at("layers"), "name", "")});
  rows.push_back({"cores", largest_shares(neck.at("cores"), "core", "core ")});
  rows.push_back({"resources", largest_shares(neck.at("resources"), "resource", "")});
  const std::string what = saturated.is_null()
                               ? "a cycle through " + counted(std::ssize(neck.at("cores").list()), "core")
                               : "the load on the " + saturated.at("name").text();
  return fmt::format("\nBottleneck: {}\n{}", what, format_table(rows, "ll"));
}

std::string breakdown(const Value& result) {
  Amounts time;
  for (const Value& core : result.at("cores").list()) {
    if (core.at("instructions").integer() == 0) continue;
    for (const auto& [name, amount] : time_of(core)) time[name] += amount;
  }
  Amounts energy;
  add(energy, result.at("dynamic_energy_pj"));
  add(energy, result.at("static_energy_pj"), "static ");
  Rows rows = {{"core time", largest(time)}, {"energy", largest(energy)}};
  if (const Value::List& links = result.at("links").list(); !links.empty()) {
    const Value& link = *std::ranges::max_element(links, {}, [](const Value& row) { return number(row, "busy_ns"); });
    const std::string name = link.at("name").text();
    rows.push_back(
        {"busiest link", fmt::format("{}, {} of the time", name,
                                     format_share(number(link, "busy_ns") / number(result, "makespan_ns")))});
  }
  return fmt::format("\nOver the {} simulated\n{}", counted(result.at("generations").integer(), "generation"),
                     format_table(rows, "ll"));
}

// "0-3,7".
std::string ranges(const Value::List& ids) {
  std::vector<std::string> parts;
  for (size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1].integer() == ids[last].integer() + 1) ++last;
    parts.push_back(ids[first].text() + (last > first ? "-" + ids[last].text() : ""));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace

std::string report(const Value& result) {
  const Value& chip = result.at("chip");
  const int64_t crossbars = chip.at("cores").integer() * chip.at("core").at("matrix").at("crossbars").integer();
  std::string text =
      fmt::format("{} on {}: {} of {}, {} of {}, {}\n", printable(result.at("source").text()),
                  printable(chip.at("name").text()), format_number(number(result, "cores_used")),
                  counted(chip.at("cores").integer(), "core"), format_number(number(result, "crossbars_used")),
                  counted(crossbars, "crossbar"), counted(result.at("program_length").integer(), "instruction"));
  Rows rows;
  add_timing(result, rows);
  add_costs(result, rows);
  if (const Value* verdict = result.find("verdict")) {
    rows.push_back({"verdict", fmt::format("{}: {}", verdict->text(), result.at("feedback").at("explanation").text())});
  }
  text += format_table(rows, "ll");
  if (const Value* neck = result.find("bottleneck")) text += bottleneck(*neck);
  if (result.find("makespan_ns")) text += breakdown(result);
  return text;
}

std::string details_report(const Value& result) {
  if (!result.find("makespan_ns")) throw InputError("only a simulation has details; simulate or run the program");
  const double makespan = number(result, "makespan_ns");
  Rows cores = {{"core", "instructions", "matrix", "vector", "transfer", "port", "energy", "time"}};
  for (const Value& core : result.at("cores").list()) {
    auto& row = cores.emplace_back(std::vector{core.at("id").text(), format_number(number(core, "instructions"))});
    for (const char* unit : {"matrix", "vector", "transfer"}) {
      row.push_back(format_share(number(core.at("units").at(unit), "busy_ns") / makespan));
    }
    row.insert(row.end(), {format_share(number(core, "local_port_busy_ns") / makespan),
                           format_energy(number(core, "dynamic_energy_pj")), largest(time_of(core))});
  }
  std::string text = "\nCores\n" + format_table(cores, "rrrrrrrl");
  if (!result.find("layers")) return text;
  Rows layers = {{"layer", "kind", "core time", "energy", "error", "time"}};
  for (const Value& layer : result.at("layers").list()) {
    Amounts energy;
    add(energy, layer.at("dynamic_energy_pj"));
    layers.push_back({layer.at("name").text(), layer.at("kind").text(), format_time(total(time_of(layer))),
                      format_energy(total(energy)),
                      layer.find("relative_error") ? format_share(number(layer, "relative_error")) : "-",
                      largest(time_of(layer), 3)});
  }
  return text + "\nLayers\n" + format_table(layers, "llrrrl");
}

std::string explanation_report(const Value& result) {
  if (!result.find("explanation")) {
    throw InputError("only compiling explains a mapping, and a saved program does not keep that; run the model itself");
  }
  const Value& explanation = result.at("explanation");
  Rows layers = {{"layer", "crossbars", "replicas", "memory", "cores", "tiling"}};
  for (const Value& layer : explanation.at("layers").list()) {
    layers.push_back({layer.at("name").text(), layer.at("crossbars").text(), layer.at("replicas").text(),
                      format_number(number(layer, "memory_bytes") / 1024) + " KiB", ranges(layer.at("cores").list()),
                      layer.at("tiling").text()});
  }
  Rows candidates;
  for (const Value& candidate : explanation.at("candidates").list()) {
    candidates.push_back({candidate.at("name").text(), range_of(candidate.at("bounds")), candidate.at("fate").text()});
  }
  const int64_t parts = explanation.at("parts").integer();
  return fmt::format("\nMapping{}\n{}\nCandidates\n{}\nFloor: no mapping has an interval below {}; {}\n",
                     parts > 1 ? fmt::format(", in {} parts that take turns in the crossbars", parts) : "",
                     format_table(layers, "lrrrll"), format_table(candidates, "lll"), time_at(result, "floor_ns"),
                     printable(explanation.at("floor_reason").text()));
}

}  // namespace pimcycle
