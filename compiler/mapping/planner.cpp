#include "compiler/mapping/planner.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "compiler/mapping/packing.h"

namespace pimcycle::backend {
namespace {

constexpr double kAnyTime = 1e18;
constexpr double kIntervalStep = 1.01;

// What a piece costs when stages compete for cores. No single price packs best everywhere, so several are tried.
struct Price {
  double time;       // for its share of the interval
  double crossbars;  // for its share of a core's crossbars
  double largest;    // for its largest share of anything
  double remainder;  // for what is left of a core that is filled with its like
};
constexpr Price kPrices[] = {{0.1, 0, 1, 1}, {0.2, 0, 1, 0.3}, {1, 0.1, 0.3, 0.1}, {0.3, 0.6, 0.5, 0.3}};
constexpr Price kFewestCores{0.01, 0.1, 1, 1};
constexpr Price kFewestCrossbars{0.01, 1, 0.2, 0};

double cost_to_send(const Stage& stage, const Tiling& tiling, int32_t bits, const CostModel& costs) {
  if (stage.role == Role::store) return 0;
  const Extent& extent = stage.extent;
  const int64_t run = tiling.channels < extent.channels ? tiling.channels : tiling.columns * tiling.channels;
  const double rows = std::min(ceil_div(tiling.tiles(extent), tiling.ways) * tiling.rows, extent.rows);
  const ExchangeCost exchange = exchange_cost(costs, run * bytes_of(bits));
  return rows * tiling.columns * tiling.channels / run * (exchange.sender + exchange.receiver) / 2;
}

}  // namespace

// The search over one range of stages that are on the chip together.
class Planner::Search {
 public:
  struct Choice {
    std::vector<const TilingOption*> options;  // for each stage of the range
    std::vector<Demand> demands;
    Packing packing;  // of all pieces
  };

  Search(const Planner& planner, const PlanRules& rules, Range stages)
      : planner_(planner), rules_(rules), stages_(stages), arch_(planner.costs_.arch()) {}

  // The choice that needs the fewest cores, however slow.
  Choice smallest() const {
    Choice best = *choose(kAnyTime, kFewestCores, INT64_MAX);
    Choice other = *choose(kAnyTime, kFewestCrossbars, INT64_MAX);
    return other.packing.bins < best.packing.bins ? other : best;
  }

  // The scan starts at an interval that no choice can beat, so more cores never end at a longer one.
  Choice fastest(Choice slowest, int64_t cores) const {
    double total = 0;
    for (size_t i = 0; i < slowest.demands.size(); ++i) total += slowest.demands[i].cycles * slowest.options[i]->pieces;
    const double first = std::pow(kIntervalStep, std::floor(std::log(least_interval(cores)) / std::log(kIntervalStep)));
    for (int step = 0; first * std::pow(kIntervalStep, step) < 2 * total; ++step) {
      for (const Price& price : kPrices) {
        if (auto choice = choose(first * std::pow(kIntervalStep, step), price, cores)) return std::move(*choice);
      }
    }
    return slowest;
  }

 private:
  bool is_pinned(int64_t stage) const { return rules_.one_memory_core && planner_.stages_[stage].uses_global_memory; }

  double least_interval(int64_t cores) const {
    double total = 0;
    double least = 1;
    for (int64_t stage = stages_.begin; stage < stages_.end; ++stage) {
      double work = kAnyTime;
      double piece = kAnyTime;
      for (const TilingOption& option : planner_.options_[stage]) {
        const double cycles = option.demand.cycles * rules_.corrections[stage].time_factor;
        work = std::min(work, cycles * option.pieces);
        piece = std::min(piece, cycles);
      }
      total += work;
      least = std::max(least, is_pinned(stage) ? work : piece);
    }
    return std::max(least, total / cores);
  }

  Demand capacity(double interval) const {
    return {interval, arch_.core.matrix.crossbars,
            std::max<int64_t>(1, static_cast<int64_t>(arch_.core.local_memory.size * rules_.memory_share))};
  }

  // The cheapest option of a stage whose results are fetched `fanout` times over.
  std::pair<const TilingOption*, Demand> cheapest(int64_t stage, double fanout, const Demand& core,
                                                  const Price& price) const {
    const Correction& correction = rules_.corrections[stage];
    const std::vector<StageInput>& inputs = planner_.stages_[stage].inputs;
    double fetch_cycles = 0;  // that its sources spend each time the head's input is fetched
    if (!inputs.empty()) {
      const Tensor& input = planner_.graph_.tensors[inputs[0].tensor];
      fetch_cycles = 1.5 * planner_.costs_.local_read(input.extent.size() * bytes_of(input.bits));
    }
    std::pair<const TilingOption*, Demand> best{};
    double lowest = std::numeric_limits<double>::infinity();
    for (size_t i = 0; i < planner_.options_[stage].size(); ++i) {
      const TilingOption& option = planner_.options_[stage][i];
      Demand demand = option.demand;
      demand.cycles += fanout * planner_.send_cycles_[stage][i];
      const Demand expected = demand;
      demand.cycles *= correction.time_factor * (is_pinned(stage) ? option.pieces : 1);
      if (demand.cycles > core.cycles) continue;
      demand.memory_bytes += correction.waiting_bytes / option.pieces;
      const double largest = largest_share(demand, core);
      // A piece above the memory of a core is the last resort.
      const double remainder = largest > 1 ? 1000 * largest : largest < 0.2 ? 0 : 1 / std::floor(1 / largest) - largest;
      const double each = price.time * demand.cycles / core.cycles +
                          price.crossbars * demand.crossbars / core.crossbars + price.largest * largest +
                          price.remainder * remainder + (largest > 1 ? remainder : 0.01);
      const double cost =
          each * option.pieces + (price.time + price.largest) * option.fetches[0] * fetch_cycles / core.cycles;
      if (cost < lowest) {
        lowest = cost;
        best = {&option, expected};
      }
    }
    return best;
  }

  // Stages choose from last to first, since what a stage must send depends on how its readers are cut.
  std::optional<Choice> choose(double interval, const Price& price, int64_t cores) const {
    const Demand core = capacity(interval);
    Choice choice{std::vector<const TilingOption*>(stages_.size()), std::vector<Demand>(stages_.size())};
    std::vector<double> fanouts(stages_.end);
    std::vector<Demand> corrected(stages_.size());
    double time = 0;
    for (int64_t index = stages_.end - 1; index >= stages_.begin; --index) {
      const auto [option, demand] = cheapest(index, fanouts[index] > 0 ? fanouts[index] : 1, core, price);
      if (!option) return std::nullopt;
      const int64_t local = index - stages_.begin;
      choice.options[local] = option;
      choice.demands[local] = demand;
      corrected[local] = {demand.cycles * rules_.corrections[index].time_factor, demand.crossbars,
                          demand.memory_bytes + rules_.corrections[index].waiting_bytes / option->pieces};
      time += corrected[local].cycles * option->pieces;
      if (time > interval * cores) return std::nullopt;
      add_fetches(index, *option, fanouts);
    }
    if (!pack_pieces(choice, corrected, core) || choice.packing.bins > cores) return std::nullopt;
    return choice;
  }

  void add_fetches(int64_t index, const TilingOption& option, std::vector<double>& fanouts) const {
    const std::vector<StageInput>& inputs = planner_.stages_[index].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double elements =
          planner_.graph_.tensors[inputs[i].tensor].extent.size() * (inputs[i].is_elementwise ? 1 : option.fetches[i]);
      for (const Share& share : inputs[i].shares) {
        fanouts[share.stage] += elements * share.fraction / planner_.stages_[share.stage].extent.size();
      }
    }
  }

  bool pack_pieces(Choice& choice, const std::vector<Demand>& demands, const Demand& core) const {
    std::vector<Demand> items(1);  // the first stands for all pinned pieces
    std::vector<size_t> item_of;
    for (int64_t local = 0; local < stages_.size(); ++local) {
      const bool pinned = is_pinned(stages_.begin + local);
      for (int64_t piece = 0; piece < choice.options[local]->pieces; ++piece) {
        item_of.push_back(pinned ? 0 : items.size());
        (pinned ? items[0] : items.emplace_back()) += demands[local];
      }
    }
    if (items[0].cycles > core.cycles) return false;
    const Packing packing = pack(items, core);
    choice.packing.bins = packing.bins;
    for (size_t item : item_of) choice.packing.bin_of.push_back(packing.bin_of[item]);
    return true;
  }

  const Planner& planner_;
  const PlanRules& rules_;
  Range stages_;
  const Arch& arch_;
};

Planner::Planner(const Graph& graph, const std::vector<Stage>& stages, const CostModel& costs, const TilingRules& rules,
                 const Progress& progress)
    : graph_(graph), stages_(stages), costs_(costs) {
  for (const Stage& stage : stages) {
    progress("tiling", static_cast<double>(options_.size()) / stages.size());
    std::vector<double>& sends = send_cycles_.emplace_back();
    for (const TilingOption& option : options_.emplace_back(solve_tilings(graph, stage, costs, rules))) {
      sends.push_back(cost_to_send(stage, option.tiling, graph.tensors[stage.tensor].bits, costs));
    }
  }
}

Plan Planner::plan(const PlanRules& rules) const {
  const Arch& arch = costs_.arch();
  const auto count = std::ssize(stages_);
  Plan plan{.parts = 0, .one_memory_core = rules.one_memory_core};
  const auto append = [&](const Search::Choice& choice) {
    size_t next = 0;
    for (size_t i = 0; i < choice.options.size(); ++i) {
      for (int64_t piece = 0; piece < choice.options[i]->pieces; ++piece) {
        const int32_t bin = choice.packing.bin_of[next++];
        plan.pieces.push_back({static_cast<int32_t>(plan.tilings.size()),
                               static_cast<int32_t>(plan.parts + bin / arch.cores),
                               static_cast<int32_t>(bin % arch.cores)});
      }
      plan.tilings.push_back(choice.options[i]->tiling);
      plan.expected.push_back(choice.demands[i]);
    }
    plan.parts = plan.pieces.back().part + 1;
  };

  const Search whole(*this, rules, {0, count});
  Search::Choice smallest = whole.smallest();
  if (smallest.packing.bins <= arch.cores) {
    append(whole.fastest(std::move(smallest), arch.cores));
    return plan;
  }
  if (arch.core.matrix.crossbar.write_latency_ns <= 0) {
    PlanRules roomy = rules;
    roomy.memory_share = 1e6;
    const Search by_crossbars(*this, roomy, {0, count});
    Search::Choice tight = by_crossbars.smallest();
    if (tight.packing.bins > arch.cores) {
      throw ResourceLimit(
          fmt::format("the network needs {} cores to hold its weights, but the chip has {}; raise cores, or set "
                      "core.matrix.crossbar.write_latency_ns so that the crossbars can be rewritten",
                      smallest.packing.bins, arch.cores));
    }
    // Only the estimates of memory stand in the way, and those add up buffers that never live at the same time.
    append(by_crossbars.fastest(std::move(tight), arch.cores));
    return plan;
  }

  // Each part takes as many stages as fit. A stage that is larger than the chip spreads over several parts.
  PlanRules shared = rules;
  plan.one_memory_core = shared.one_memory_core = false;
  for (int64_t begin = 0; begin < count;) {
    Range range{begin, begin + 1};
    smallest = Search(*this, shared, range).smallest();
    while (range.end < count && smallest.packing.bins <= arch.cores) {
      Search::Choice longer = Search(*this, shared, {begin, range.end + 1}).smallest();
      if (longer.packing.bins > arch.cores) break;
      smallest = std::move(longer);
      ++range.end;
    }
    append(smallest.packing.bins > arch.cores ? smallest : Search(*this, shared, range).fastest(smallest, arch.cores));
    begin = range.end;
  }
  return plan;
}

}  // namespace pimcycle::backend
