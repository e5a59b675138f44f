#include "compiler/proof/prove.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/proof/bottleneck.h"
#include "compiler/proof/certificate.h"
#include "compiler/proof/periodic.h"

namespace pimcycle {
namespace {

using proof::Argument;
using proof::EventGraph;
using proof::Facts;

// In cycles.
struct Solution {
  EventGraph graph;
  Periodicity periodicity;
  Cycles latency = 0;  // the graph's makespan over the generations of one inference
  double head_start = 0;
  double tail = 0;
};

int64_t latency_generations(const Program& program) {
  return program.manifest ? program.manifest->pipeline_depth + 1 : 1;
}

Solution solve(EventGraph graph, const Facts& facts) {
  const PeriodicGraph periodic(graph.nodes, graph.edges);
  Solution solution{std::move(graph), periodic.solve()};
  const Periodicity& found = solution.periodicity;

  const std::vector<int64_t> times = periodic.earliest_times(latency_generations(facts.program) - 1);
  for (const proof::Moment& end : solution.graph.ends) {
    solution.latency = std::max(solution.latency, kFillCycles + times[end.node] + end.after);
    // The potentials are a schedule, in which generation N - 1 ends at (N - 1) x ratio + this.
    const double scheduled = static_cast<double>(found.potentials[end.node]) / found.ratio.denominator + end.after;
    solution.tail = std::max(solution.tail, kFillCycles + scheduled - found.ratio.value());
  }

  if (!solution.graph.is_lower) return solution;

  // An event on the critical cycle recurs a whole turn later for each turn that fits into N - 1 generations. The
  // departure of a token may come after the run is over, but not that of the generation before.
  const std::vector<int64_t> first = periodic.earliest_times(0);
  int64_t generations = facts.rehearsal.registers.empty() ? 0 : 1;
  Cycles latest = 0;
  for (uint32_t edge : found.critical_cycle) {
    generations += solution.graph.edges[edge].distance;
    latest = std::max(latest, first[solution.graph.edges[edge].target]);
  }
  solution.head_start = generations * found.ratio.value() - (facts.rehearsal.registers.empty() ? latest : 0);
  return solution;
}

std::string upper_argument(const Facts& facts, const Argument& argument) {
  if (facts.exact()) return "the same cycle: nothing contends";
  std::string text = "the slowest cycle";
  if (facts.cost.arch().core.rob_size > 1) text += ", with the longest waits at the local ports";
  if (facts.memory.contended_load() && !argument.adds_memory_load)
    text += ", with the longest wait at every global access";
  if (facts.network.contended_load() > facts.network.token_link_load() && !argument.adds_link_load)
    text += ", with the longest wait at every link";
  if (!std::ranges::all_of(facts.rehearsal.registers, [](const auto& entry) { return entry.second.fixed(); })) {
    text += ", with each wait given tokens of its own generation";
  }
  if (argument.adds_memory_load) text += ", plus the global memory's load";
  if (argument.adds_link_load || facts.network.token_link_load()) text += ", plus the load of shared links";
  return text;
}

class Prover {
 public:
  Prover(const Program& program, const Arch& arch, const Progress& progress)
      : progress_(progress),
        facts_(program, arch),
        period_ns_(arch.core.period_ns),
        generations_(latency_generations(program)) {}

  Proof run() {
    progress_("proving", 0.25);
    Solution lower = solve(lower_graph(facts_), facts_);
    bound_below(lower);
    if (facts_.exact()) {
      bound_above(lower, {});
    } else {
      lower.graph = {};
      for (const Argument& argument : facts_.arguments()) {
        // No upper graph is faster than the lower one, so an argument that adds too much load cannot win.
        const double least = (lower.periodicity.ratio.value() + facts_.added_load(argument)) * period_ns_;
        if (proof_.interval.upper_ns && least >= *proof_.interval.upper_ns) continue;
        progress_("proving", 0.75);
        Solution upper = solve(upper_graph(facts_, argument), facts_);
        bound_above(upper, argument);
      }
    }
    warn_of_spare_tokens();
    proof_.certificate = std::make_shared<Certificate>(std::move(certificate_));
    return std::move(proof_);
  }

 private:
  void bound_below(const Solution& solution) {
    const std::vector<Facts::WholeLoad> loads = facts_.loads();
    for (const Facts::WholeLoad& each : loads) proof_.loads.push_back(each.load);
    const Ratio heaviest{loads.empty() ? 0 : loads.front().cycles};
    Cycles saving = 0;
    for (const proof::Routine& routine : facts_.routines) saving += routine.first_generation_saving;

    const bool saturated = solution.periodicity.ratio < heaviest;
    certificate_.lower = saturated ? heaviest : solution.periodicity.ratio;
    if (!saturated) certificate_.cycle = solution.periodicity.critical_cycle;
    proof_.bottleneck = saturated ? load_bottleneck(facts_, loads.front().load)
                                  : cycle_bottleneck(facts_, solution.graph, certificate_.cycle);
    proof_.lower_argument =
        saturated ? "the load of the " + loads.front().load.name : "the slowest cycle of dependencies";
    proof_.interval.lower_ns = certificate_.lower.value() * period_ns_;
    proof_.finite_run.head_start_ns = ((saturated ? 0 : solution.head_start) + saving) * period_ns_;
    proof_.latency.lower_ns =
        std::max<Cycles>(0, std::max(solution.latency, generations_ * heaviest.numerator) - saving) * period_ns_;
  }

  void bound_above(Solution& solution, const Argument& argument) {
    const Cycles load = facts_.added_load(argument);
    const double latency_ns = (solution.latency + 1.0 * generations_ * load) * period_ns_;
    proof_.latency.upper_ns = std::min(proof_.latency.upper_ns.value_or(latency_ns), latency_ns);

    const double interval_ns = (solution.periodicity.ratio.value() + load) * period_ns_;
    if (proof_.interval.upper_ns && interval_ns >= *proof_.interval.upper_ns) return;
    proof_.interval.upper_ns = interval_ns;
    proof_.finite_run.tail_ns = solution.tail * period_ns_;
    proof_.upper_argument = upper_argument(facts_, argument);
    certificate_.argument = argument;
    certificate_.upper = solution.periodicity.ratio;
    certificate_.potentials = std::move(solution.periodicity.potentials);
  }

  void warn_of_spare_tokens() {
    for (const proof::Routine& routine : facts_.routines) {
      for (const proof::Stop& stop :
           facts_.rehearsal.registers.empty() ? std::span<const proof::Stop>() : routine.stops) {
        const Action& action = routine.action(stop.op);
        if (action.form != Form::sync) continue;
        const proof::RegisterId id = register_of(routine, action);
        const proof::TokenFlow& flow = facts_.rehearsal.registers.at(id);
        if (flow.balanced() || !warned_.insert(id).second) continue;
        proof_.warnings.push_back(
            fmt::format("core {}, instruction {}: event register {} of core {} gets {} tokens a generation and its "
                        "waits take {}; the rest pile up, and "
                        "soon no wait there holds anything back",
                        routine.id(), routine.code.ops[stop.op].pc, id.second, id.first, flow.signals, flow.takes));
      }
    }
  }

  const Progress& progress_;
  const Facts facts_;
  double period_ns_;
  int64_t generations_;
  Proof proof_;
  Certificate certificate_;
  std::set<proof::RegisterId> warned_;
};

}  // namespace

Proof prove(const Program& program, const Arch& arch, const Progress& progress) {
  return Prover(program, arch, progress).run();
}

}  // namespace pimcycle
