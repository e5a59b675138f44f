#include <fmt/core.h>

#include "compiler/target/text.h"
#include "sim/cli/report.h"

namespace pimcycle {
namespace {

std::string line(std::string_view name, const std::string& value) { return fmt::format("  - {:<20}{}\n", name, value); }

std::string core_lines(const Study& study, const Simulation& simulation, const PimsimRun& run) {
  const double static_mw = static_power_mw(study.arch, 1).total() - static_power_mw(study.arch, 0).total();
  std::string text;
  for (size_t index = 0; index < simulation.cores.size(); ++index) {
    const CoreStats& core = simulation.cores[index];
    text += fmt::format("Core {} Information\n", core.id);
    if (run.mode == 1) {
      text += line("finish time:", fmt::format("{:.5} ms", core.finish_ns / 1e6));
    } else {
      const int64_t length = std::ssize(study.program->cores[index].code);
      text += line("rounds:", fmt::format("{} samples", length ? core.instructions / length : 0));
      text += line("average power:", fmt::format("{} mW", static_mw + core.dynamic_energy_pj / (run.time_ms * 1e6)));
    }
  }
  return text;
}

}  // namespace

std::string pimsim_report(const Study& study, const PimsimRun& run, const std::string& chip_path, double seconds) {
  const Simulation& simulation = study.simulation.value();
  std::string text = fmt::format("Simulation Finish\nsimulator execution time:{:g}s\n", seconds);
  text += "|*************** Simulation Report ***************|\nBasic Information:\n";
  text += line("config file:", printable(chip_path));
  text += line("inst file:", printable(study.source));
  text += line("verbose level:", std::to_string(run.verbose_level));
  text += line("core count:", std::to_string(study.arch.cores));
  text += line("simulation mode:", std::to_string(run.mode));
  if (run.mode == 0) text += line("simulation time:", fmt::format("{} ms", run.time_ms));
  text += "Chip Simulation Result:\n";

  const double time_ms = run.mode == 0 ? run.time_ms : simulation.makespan_ns / 1e6;
  const std::string power =
      line("average power:", fmt::format("{:.10} mW", time_ms > 0 ? simulation.energy_pj / (time_ms * 1e6) : 0));
  if (run.mode == 0) {
    const auto rounds = static_cast<double>(simulation.generations);
    text += line("output count:", fmt::format("{} samples", simulation.generations));
    text += line("throughput:", fmt::format("{:.10} samples/s", rounds / (time_ms / 1e3)));
    text += line("average latency:", fmt::format("{:.10} ms", rounds > 0 ? time_ms / rounds : 0));
    text +=
        power + line("average energy:", fmt::format("{:.10} pJ/it", rounds > 0 ? simulation.energy_pj / rounds : 0));
  } else {
    text += line("latency:", fmt::format("{:.10} ms", time_ms));
    text += power + line("average energy:", fmt::format("{} pJ", simulation.energy_pj));
  }
  return run.verbose_level >= 1 ? text + core_lines(study, simulation, run) : text;
}

}  // namespace pimcycle
