#include "compiler/mapping/chooser.h"

#include <cmath>
#include <limits>

namespace pimcycle::backend {
namespace {

constexpr double kAnyTime = 1e18;
constexpr double kScanStep = 1.04;
constexpr double kRefinementStep = 1.01;
constexpr double kMemoryHeadroom = 0.7;  // cores that wait for global memory must be this much faster to keep it busy
constexpr double kPiecePrice = 0.01;     // every further piece brings messages and waiting
constexpr double kDelayPrice = 0.15;     // of the chip, for an interval that a stage adds to the latency
constexpr int64_t kRefinementItems = 400'000;  // that are packed, in all, while a choice is refined
constexpr int kPatience = 250;                 // trials at one interval

// The last strip and the last ways have less to do than the first piece.
double relative_work(const Extent& extent, const Tiling& tiling, int64_t piece) {
  const PieceShape shape = piece_shape(extent, tiling, piece);
  const int64_t tiles = tiling.tiles(extent);
  return (shape.columns.size() + 1.0) / (tiling.columns + 1) * ceil_div(tiles - shape.way, tiling.ways) /
         ceil_div(tiles, tiling.ways);
}

}  // namespace

// What a piece costs when stages compete for cores. No single price packs best everywhere, so several are tried.
struct Chooser::Price {
  double time;       // for its share of the interval
  double crossbars;  // for its share of a core's crossbars
  double largest;    // for its largest share of anything
  double remainder;  // for what is left of a core that is filled with its like
};

const Chooser::Price Chooser::kPrices[] = {{0.1, 0, 1, 1}, {0.2, 0, 1, 0.3}, {1, 0.1, 0.3, 0.1}, {0.3, 0.6, 0.5, 0.3}};

Chooser::Chooser(const PlanSpace& space, const PlanRules& rules, Range stages)
    : space_(space), rules_(rules), stages_(stages), arch_(space.costs.arch()) {
  for (int64_t stage = stages.begin; stage < stages.end; ++stage) {
    if (const Stage& about = space.stages[stage]; about.uses_global_memory) {
      const int64_t bytes = about.extent.size() * bytes_of(space.graph.tensors[about.tensor].bits);
      const Cycles cycles =
          about.role == Role::store ? space.costs.global_write(bytes) : space.costs.global_read(bytes);
      global_memory_cycles_ += kMemoryHeadroom * cycles / std::max(arch_.global_memory.banks, rules.memory_cores);
    }
    double& quickest = quickest_.emplace_back(kAnyTime);
    for (const TilingOption& option : space.options[stage])
      quickest = std::min(quickest, corrected(stage, option, option.with_sending(1)).cycles);
  }
}

// The stage whose tiling it takes.
int64_t Chooser::chooser_for(int64_t stage) const {
  return rules_.twins_share ? space_.stages[stage].last_twin : stage;
}

bool Chooser::is_pinned(int64_t stage) const {
  return rules_.memory_cores > 0 && space_.stages[stage].uses_global_memory;
}

int64_t Chooser::pinned_pieces(int64_t stage, const TilingOption& option) const {
  return is_pinned(stage) ? ceil_div(option.pieces, rules_.memory_cores) : 0;
}

double Chooser::longest_piece(int64_t stage, double interval) const {
  return is_pinned(stage) || rules_.haste == 0
             ? interval
             : std::max(interval / rules_.haste, std::min(interval, 1.2 * quickest_[stage - stages_.begin]));
}

double Chooser::least_interval() const {
  double total = 0;
  double least = 1;
  for (int64_t stage = stages_.begin; stage < stages_.end; ++stage) {
    double work = kAnyTime;
    for (const TilingOption& option : space_.options[stage]) {
      work = std::min(work, corrected(stage, option, option.demand).cycles * option.pieces);
    }
    total += work;
    least = std::max(least, is_pinned(stage) ? work / rules_.memory_cores : quickest_[stage - stages_.begin]);
  }
  return std::max({least, total / arch_.cores, global_memory_cycles_});
}

Demand Chooser::capacity(double interval) const {
  return {interval, arch_.core.matrix.crossbars,
          std::max<int64_t>(1, static_cast<int64_t>(arch_.core.local_memory.size * rules_.memory_share))};
}

// Where twins share their crossbars, the last stands for them all.
Demand Chooser::corrected(int64_t stage, const TilingOption& option, const Demand& expected) const {
  if (chooser_for(stage) != stage) return {};
  const Correction& correction = rules_.corrections[stage];
  const int64_t times = rules_.twins_share ? space_.stages[stage].twins : 1;
  return {times * expected.cycles * correction.time_factor, expected.crossbars,
          times * (expected.memory_bytes + correction.waiting_bytes / option.pieces)};
}

// Of a stage whose results are fetched `fanout` times over.
const TilingOption* Chooser::cheapest(int64_t stage, double fanout, double interval, const Price& price,
                                      std::minstd_rand* noise) const {
  const Demand core = capacity(interval);
  double fetch = 0;  // the intervals that its sources spend each time the head's input is fetched
  if (const std::vector<StageInput>& inputs = space_.stages[stage].inputs; !inputs.empty()) {
    const Tensor& input = space_.graph.tensors[inputs[0].tensor];
    fetch = 1.5 * space_.costs.local_read(input.extent.size() * bytes_of(input.bits)) / interval;
  }
  const TilingOption* best = nullptr;
  double lowest = std::numeric_limits<double>::infinity();
  for (const TilingOption& option : space_.options[stage]) {
    const Demand demand = corrected(stage, option, option.with_sending(fanout));
    if (demand.cycles * std::max<int64_t>(pinned_pieces(stage, option), 1) > longest_piece(stage, interval)) continue;
    const double largest = largest_share(demand, core);
    const double remainder = largest < 0.2 || largest > 1 ? 0 : 1 / std::floor(1 / largest) - largest;
    const double each = price.time * demand.cycles / interval + price.crossbars * demand.crossbars / core.crossbars +
                        price.largest * largest + price.remainder * remainder + kPiecePrice;
    double cost = each * option.pieces + (price.time + price.largest) * option.fetches[0] * fetch;
    if (rules_.haste > 0) cost += kDelayPrice * arch_.cores * demand.cycles * option.delay / interval;
    if (noise) cost *= 1 + 0.3 * (*noise)() / std::minstd_rand::max();
    if (largest > 1) cost += 1e6 * largest;  // above the memory of a core: the last resort
    if (cost < lowest) std::tie(best, lowest) = std::pair(&option, cost);
  }
  return best;
}

void Chooser::add_fetches(int64_t stage, const TilingOption& option, std::vector<double>& fanouts) const {
  const std::vector<StageInput>& inputs = space_.stages[stage].inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double elements =
        space_.graph.tensors[inputs[i].tensor].extent.size() * (inputs[i].is_elementwise ? 1 : option.fetches[i]);
    for (const Share& share : inputs[i].shares) {
      fanouts[share.stage] += elements * share.fraction / space_.stages[share.stage].extent.size();
    }
  }
}

// Stages choose from last to first, since what a stage must send depends on how its readers are cut.
bool Chooser::complete(Choice& choice, const Price& price, std::minstd_rand* noise) const {
  choice.options.resize(stages_.size());
  choice.expected.resize(stages_.size());
  choice.work = 0;
  std::vector<double> fanouts(stages_.end);
  double pinned = 0;
  for (int64_t stage = stages_.end - 1; stage >= stages_.begin; --stage) {
    const double fanout = fanouts[stage] > 0 ? fanouts[stage] : 1;
    const TilingOption*& option = choice.options[stage - stages_.begin];
    const auto cycles = [&] { return corrected(stage, *option, option->with_sending(fanout)).cycles; };
    if (chooser_for(stage) != stage) option = choice.options[chooser_for(stage) - stages_.begin];
    if (!option || cycles() > longest_piece(stage, choice.interval))
      option = cheapest(stage, fanout, choice.interval, price, noise);
    if (!option) return false;
    choice.expected[stage - stages_.begin] = option->with_sending(fanout);
    choice.work += cycles() * option->pieces / choice.interval;
    pinned += cycles() * pinned_pieces(stage, *option);
    add_fetches(stage, *option, fanouts);
  }
  return std::max(pinned, global_memory_cycles_) <= choice.interval;
}

void Chooser::pack_pieces(Choice& choice) const {
  std::vector<Demand> bundles(rules_.memory_cores);
  std::vector<int64_t> first_bundle(stages_.size(), -1);
  choice.bundle_of.clear();
  for (int64_t stage = stages_.begin; stage < stages_.end; ++stage) {
    const TilingOption& option = *choice.options[stage - stages_.begin];
    const Demand largest = corrected(stage, option, choice.expected[stage - stages_.begin]);
    int64_t& first = first_bundle[chooser_for(stage) - stages_.begin];
    if (first < 0 && !is_pinned(stage)) {
      first = std::ssize(bundles);
      bundles.resize(first + option.pieces);
    }
    for (int64_t piece = 0; piece < option.pieces; ++piece) {
      Demand demand = largest;
      // Where time does not count, equal pieces keep the order in which they pass on partial sums.
      if (choice.interval < kAnyTime) demand.cycles *= relative_work(space_.stages[stage].extent, option.tiling, piece);
      bundles[choice.bundle_of.emplace_back(is_pinned(stage) ? piece % rules_.memory_cores : first + piece)] += demand;
    }
  }
  const Demand core = capacity(choice.interval);
  choice.packing = pack(bundles, core);
  choice.left_over = 0;
  for (size_t bundle = 0; bundle < bundles.size(); ++bundle) {
    if (choice.packing.bin_of[bundle] >= arch_.cores) choice.left_over += largest_share(bundles[bundle], core);
  }
}

Choice Chooser::smallest() const {
  std::optional<Choice> best;
  for (const Price& price : {Price{0, 0.1, 1, 1}, Price{0, 1, 0.2, 0}}) {
    Choice choice{kAnyTime};
    complete(choice, price);
    pack_pieces(choice);
    if (!best || choice.packing.bins < best->packing.bins) best = std::move(choice);
  }
  return *best;
}

Choice Chooser::scan(Choice fitting) const {
  const double first = 0.9 * least_interval();
  const double last = 2 * fitting.work * fitting.interval;
  for (int step = 0; first * std::pow(kScanStep, step) < last; ++step) {
    for (const Price& price : kPrices) {
      Choice choice{first * std::pow(kScanStep, step)};
      if (!complete(choice, price) || choice.work > 1.1 * arch_.cores) continue;
      pack_pieces(choice);
      if (choice.packing.bins <= arch_.cores) return choice;
    }
  }
  fitting.interval = last;
  return fitting;
}

// Shortens the interval a step at a time, and lets one stage after another choose again until everything fits.
Choice Chooser::refine(Choice best) const {
  std::minstd_rand random(1);
  const auto misfit = [](const Choice& choice) { return choice.left_over + 0.2 * choice.work; };
  std::optional<Choice> current;
  int trials = 0;
  for (int64_t items = 0; items < kRefinementItems && trials < kPatience; ++trials) {
    Choice next{best.interval / kRefinementStep, current ? current->options : best.options};
    if (trials > 0) next.options[random() % next.options.size()] = nullptr;
    items += stages_.size();
    if (!complete(next, kPrices[random() % std::size(kPrices)], &random)) continue;
    if (current && next.options == current->options) continue;
    pack_pieces(next);
    items += std::ssize(next.bundle_of);
    if (next.packing.bins <= arch_.cores) {
      best = std::move(next);
      current.reset();
      trials = -1;
    } else if (!current || misfit(next) <= misfit(*current)) {
      current = std::move(next);
    }
  }
  return best;
}

Choice Chooser::fastest(Choice fitting) const { return refine(scan(std::move(fitting))); }

}  // namespace pimcycle::backend
