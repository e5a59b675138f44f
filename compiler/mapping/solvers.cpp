#include "compiler/mapping/solvers.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "compiler/target/text.h"

namespace pimcycle::backend {
namespace {

// 1, 2, 3, ... up to `last`, in steps that grow with the number.
std::vector<int64_t> ladder(int64_t last) {
  std::vector<int64_t> rungs;
  for (int64_t rung = 1; rung < last; rung += 1 + rung / 10) rungs.push_back(rung);
  rungs.push_back(last);
  return rungs;
}

// The sizes of slices that cut `total` evenly, largest first.
std::vector<int64_t> slice_sizes(int64_t total) {
  std::vector<int64_t> sizes;
  for (int64_t count : ladder(total)) {
    if (sizes.empty() || ceil_div(total, count) < sizes.back()) sizes.push_back(ceil_div(total, count));
  }
  return sizes;
}

// A cut of the channels, with the array groups of its largest piece.
struct Layout {
  Tiling tiling;
  PatternCost cost;
};

class ConvLayouts {
 public:
  ConvLayouts(const Conv& conv, const Estimator& estimator, const Arch& arch)
      : conv_(conv),
        estimator_(estimator),
        arch_(arch),
        x_(fetched_axis(conv.window.x)),
        group_inputs_(conv.input_channels / conv.groups),
        group_outputs_(conv.output_channels / conv.groups),
        rows_(arch.core.matrix.crossbar.rows),
        across_(weights_across(arch.core.matrix.crossbar, arch.precision.weight_bits)),
        crossbars_(arch.core.matrix.crossbars) {}

  std::vector<Layout> search() {
    for (int64_t depth : depths()) {
      // Slices thinner than a crossbar only waste it, unless nothing else fits.
      if (depth < rows_ && depth < group_inputs_ && !layouts_.empty()) break;
      const size_t before = layouts_.size();
      int64_t widest = 0;
      for (int64_t channels : part_sizes()) {
        if (channels * 4 < std::min(widest, across_)) break;
        if (depth < group_inputs_ && channels > group_outputs_) continue;
        search_unrollings(cut(channels, depth));
        if (widest == 0 && layouts_.size() > before) widest = channels;
      }
    }
    return std::move(layouts_);
  }

  // With scatter, b blocks of input channels and c output channels take at most
  //   b x stride_y x ceil(c x outputs_y x outputs_x / weights across)  crossbars,
  // where outputs_* are the outputs that one input meets. Solve for c, and give up blocks only if c would be 0.
  std::vector<Layout> quick() {
    const Axis& y = conv_.window.y;
    const int64_t phases = std::min(y.stride, y.kernel);
    const auto met = [](const Axis& axis) { return std::min(axis.kernel, ceil_div(reach(axis), axis.stride)); };
    const int64_t outputs = met(y) * ceil_div(reach(x_), x_.stride);
    const int64_t blocks_allowed = crossbars_ / (phases * ceil_div(outputs, across_));
    const int64_t depth = std::clamp<int64_t>(blocks_allowed * rows_ / x_.stride, 1, group_inputs_);
    const int64_t blocks = ceil_div(depth * x_.stride, rows_);
    int64_t limit = std::max<int64_t>(1, crossbars_ / (blocks * phases) * across_ / outputs);
    const int64_t groups_allowed = std::max<int64_t>(1, rows_ / (group_inputs_ * x_.stride));
    limit = std::min(limit, groups_allowed * group_outputs_);
    const int64_t channels = *std::ranges::find_if(part_sizes(), [&](int64_t size) { return size <= limit; });

    Tiling tiling = cut(channels, depth);
    tiling.unrolling.scatter = true;
    add(tiling);  // the fewest crossbars, for a full chip
    const int64_t by_columns = crossbars_ / phases * across_ / (channels * met(y)) - (reach(x_) - 1) / x_.stride;
    tiling.unrolling.pixels = std::min(rows_ / (tiling.depth * x_.stride), by_columns);
    if (tiling.unrolling.pixels > 1) add(tiling);
    // Where whole windows fit the rows, gathering them needs no columns for the pixels at either side.
    const int64_t windows = std::min((rows_ / tiling.depth - reach(x_)) / x_.stride + 1,
                                     crossbars_ * across_ / (y.kernel * round_up(channels, across_)));
    tiling.unrolling = {.pixels = windows};
    if (windows > 1 && x_.kernel > 1) add(tiling);
    return layouts_.empty() ? search() : std::move(layouts_);
  }

 private:
  Tiling cut(int64_t channels, int64_t depth) const {
    if (depth < group_inputs_) return {.channels = channels, .depths = ceil_div(group_inputs_, depth), .depth = depth};
    return {.channels = channels, .depth = input_channels_of(conv_, {0, channels}).size()};
  }

  // Parts hold whole groups or lie within one.
  const std::set<int64_t, std::greater<>>& part_sizes() {
    if (!part_sizes_.empty()) return part_sizes_;
    for (int64_t groups : slice_sizes(conv_.groups)) part_sizes_.insert(groups * group_outputs_);
    for (int64_t size : slice_sizes(group_outputs_)) {
      for (int64_t choice : {size, std::min(round_up(size, across_), group_outputs_)}) {
        if (conv_.groups == 1 || group_outputs_ % choice == 0) part_sizes_.insert(choice);
      }
    }
    return part_sizes_;
  }

  std::vector<int64_t> depths() const {
    std::vector<int64_t> sizes;
    for (int64_t blocks : slice_sizes(ceil_div(group_inputs_, rows_))) {
      sizes.push_back(std::min(blocks * rows_, group_inputs_));
    }
    while (sizes.back() > 1) sizes.push_back(ceil_div(sizes.back(), 2));
    return sizes;
  }

  void search_unrollings(Tiling tiling) {
    const Axis& y = conv_.window.y;
    const int64_t weights = y.kernel * x_.kernel * std::min(tiling.depth, group_inputs_) * tiling.channels;
    if (weights > crossbars_ * rows_ * across_) return;
    Unrolling& unrolling = tiling.unrolling;
    for (int64_t rows : {1, 2, 3, 4, 6, 8, 12, 16}) {
      if ((rows % y.stride != 0 && y.stride % rows != 0) || rows > y.input) continue;
      for (bool scatter : {false, true}) {
        if (scatter && x_.kernel == 1) continue;
        for (int64_t pixels : ladder(std::min<int64_t>(x_.output, 128))) {
          unrolling = {pixels, scatter, rows};
          const int64_t inputs = pixels_read(x_, unrolling) * tiling.depth * rows;
          const bool wasteful = rows > 1 ? inputs > rows_ : pixels > 1 && inputs > 4 * rows_;
          if (wasteful || !add(tiling)) break;
        }
      }
    }
  }

  // Whether it fits a core. The last part and the last slice are smaller, but may round differently.
  bool add(Tiling tiling) {
    const int64_t outputs = conv_.output_channels;
    Pattern pattern = make_pattern(conv_, tiling, {0, tiling.channels}, 0, arch_, false);
    if (pattern.crossbars > crossbars_) return false;
    const Range last = slice(ceil_div(outputs, tiling.channels) - 1, tiling.channels, outputs);
    if (tiling.depths > 1 && group_inputs_ % tiling.depth != 0) {
      const Pattern other = make_pattern(conv_, tiling, {0, tiling.channels}, tiling.depths - 1, arch_, false);
      pattern.crossbars = std::max(pattern.crossbars, other.crossbars);
    }
    if (conv_.groups > 1 && last.size() < tiling.channels) {
      pattern.crossbars = std::max(pattern.crossbars, make_pattern(conv_, tiling, last, 0, arch_, false).crossbars);
    }
    int64_t ahead = -1;
    for (int64_t& copies = tiling.unrolling.copies; copies * pattern.crossbars <= crossbars_; ++copies) {
      if (std::exchange(ahead, multiplies_ahead(arch_, pattern, copies)) == ahead) break;
      layouts_.push_back({tiling, estimator_.cost_of(pattern, tiling.unrolling)});
    }
    return pattern.crossbars <= crossbars_;
  }

  const Conv& conv_;
  const Estimator& estimator_;
  const Arch& arch_;
  Axis x_;
  int64_t group_inputs_;
  int64_t group_outputs_;
  int64_t rows_;
  int64_t across_;
  int64_t crossbars_;
  std::set<int64_t, std::greater<>> part_sizes_;
  std::vector<Layout> layouts_;
};

// Keeps, for each number of pieces, the options that no other beats.
class Frontier {
 public:
  explicit Frontier(int64_t memory_bytes) : memory_bytes_(memory_bytes) {}

  void offer(const TilingOption& option) {
    if (option.demand.memory_bytes > memory_bytes_) {
      least_refused_ = std::min(least_refused_, option.demand.memory_bytes);
      return;
    }
    std::vector<TilingOption>& kept = by_pieces_[option.pieces];
    if (std::ranges::any_of(kept, [&](const TilingOption& other) { return beats(other, option); })) return;
    std::erase_if(kept, [&](const TilingOption& other) { return beats(option, other); });
    kept.push_back(option);
  }

  bool empty() const { return by_pieces_.empty(); }
  int64_t least_refused() const { return least_refused_; }

  std::vector<TilingOption> take() const {
    std::vector<TilingOption> options;
    for (const auto& [pieces, kept] : by_pieces_) options.insert(options.end(), kept.begin(), kept.end());

    return options;
  }

 private:
  bool beats(const TilingOption& a, const TilingOption& b) const {
    return a.demand.cycles <= b.demand.cycles && a.demand.crossbars <= b.demand.crossbars &&
           a.demand.memory_bytes <= std::max(b.demand.memory_bytes * 5 / 4, memory_bytes_ / 8) &&
           a.fetches[0] <= b.fetches[0] * 2 && a.delay <= b.delay * 2;
  }

  int64_t memory_bytes_;
  std::map<int64_t, std::vector<TilingOption>> by_pieces_;
  int64_t least_refused_ = INT64_MAX;
};

std::vector<Layout> layouts_of(const Graph& graph, const Stage& stage, const Estimator& estimator, const Arch& arch,
                               TilingSolver solver) {
  if (const auto* conv = head_as<Conv>(graph, stage)) {
    ConvLayouts layouts(*conv, estimator, arch);
    return solver == TilingSolver::quick ? layouts.quick() : layouts.search();
  }
  if (head_as<Softmax>(graph, stage) || head_as<Lookup>(graph, stage)) return {{{.channels = stage.extent.channels}}};
  std::vector<Layout> layouts;
  for (int64_t channels : slice_sizes(stage.extent.channels)) layouts.push_back({{.channels = channels}});
  return layouts;
}

// Halves the rows of a tile until the piece takes little of the memory, or one row is left.
TilingOption with_rows(const Estimator& estimator, Layout layout, const Extent& extent, const Window* window,
                       const TilingRules& rules) {
  Tiling& tiling = layout.tiling;
  tiling.rows = ceil_div(extent.rows, tiling.ways * rules.steps);
  int64_t step_rows = window ? ceil_div(window->images * window->y.input, tiling.ways * rules.steps) : 1;
  for (;;) {
    tiling.step_rows = round_up(step_rows, tiling.unrolling.rows);
    const TilingOption option = estimator.estimate(tiling, layout.cost);
    if (option.demand.memory_bytes <= rules.memory_bytes / 4 || (tiling.rows == 1 && step_rows == 1)) return option;
    tiling.rows = ceil_div(tiling.rows, 2);
    step_rows = ceil_div(step_rows, 2);
  }
}

}  // namespace

std::vector<TilingOption> solve_tilings(const Graph& graph, const Stage& stage, const CostModel& costs,
                                        const TilingRules& rules) {
  const Arch& arch = costs.arch();
  const Extent& extent = stage.extent;
  const Estimator estimator(graph, stage, costs);
  const Window* window = window_of(graph, stage);
  std::vector<Layout> layouts = layouts_of(graph, stage, estimator, arch, rules.solver);
  if (layouts.empty()) {
    throw ResourceLimit(fmt::format(
        "one channel of the kernel of {} does not fit the {} crossbars of a core; raise core.matrix.crossbars or "
        "the size of a crossbar",
        in_quotes(graph.layers[stage.layer].name), arch.core.matrix.crossbars));
  }
  std::ranges::stable_sort(layouts, {}, [&](const Layout& layout) {
    return layout.tiling.pieces({1, 1, extent.channels});
  });

  // More pieces than this never pay, but the fewest that fit may be more still.
  int64_t most_pieces = 2 * arch.cores + 8;
  Frontier frontier(rules.memory_bytes);
  const std::vector<int64_t> widths = slice_sizes(extent.columns);
  const std::vector<int64_t> all_ways = ladder(extent.rows);
  // Each tile that is dealt out repeats its margin rows, so a few ways are enough unless the strips run out.
  const bool has_margin = window && reach(window->y) > window->y.stride && window->images == 1;
  for (Layout& layout : layouts) {
    for (int64_t columns : widths) {
      layout.tiling.columns = columns;
      for (int64_t ways : all_ways) {
        layout.tiling.ways = ways;
        const int64_t pieces = layout.tiling.pieces(extent);
        if (pieces > most_pieces && (ways > 1 || !frontier.empty())) break;
        if (has_margin && ways > 2 && columns > 4 * layout.tiling.unrolling.pixels) break;
        const bool was_empty = frontier.empty();
        const TilingOption option = with_rows(estimator, layout, extent, window, rules);
        if (ways <= option.tiling.tiles(extent)) frontier.offer(option);
        if (was_empty && !frontier.empty()) most_pieces = std::max(most_pieces, 2 * pieces);
      }
      if (columns < layout.tiling.unrolling.pixels && !frontier.empty()) break;
    }
  }
  if (!frontier.empty()) return frontier.take();
  return solve_tilings(graph, stage, costs, {rules.solver, rules.steps, frontier.least_refused() * 3 / 2});
}

}  // namespace pimcycle::backend
