// Tensors that additions, maxima and views join must share a scale. Each such family gets the one that loses least.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/graph/calibration/calibrate.h"
#include "compiler/target/arithmetic.h"

namespace pimcycle::calibration {
namespace {

class Families {
 public:
  explicit Families(const Graph& graph) : parents_(graph.tensors.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      for (const Run& run : graph.tensors[id].runs) join(id, run.source);
    }
    for (const Operation& operation : graph.operations) {
      const std::vector<TensorId>& inputs = operation.inputs;
      if (const Map* map = std::get_if<Map>(&operation.kind)) {
        const bool compares = map->op == Opcode::vvless || map->op == Opcode::vvequal;
        if (keeps_scale(map->op)) join(operation.output, inputs.front());
        if (compares || (keeps_scale(map->op) && map->op != Opcode::vvmask)) join(inputs.front(), inputs.back());
      } else if (std::holds_alternative<Pool>(operation.kind) || std::holds_alternative<Lookup>(operation.kind) ||
                 inputs.size() == 3) {
        join(operation.output, inputs.back());  // the image, the table, or a bias
      }
    }
  }

  TensorId head(TensorId id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

 private:
  void join(TensorId a, TensorId b) { parents_[head(a)] = head(b); }

  std::vector<TensorId> parents_;
};

// What the tensors of one family ask of their scale.
struct Needs {
  double peak = 0;
  double unclipped = 0;  // magnitudes up to this must not saturate
  Histogram magnitudes;
  std::vector<double> steps;  // that the model gives
  bool is_whole = true;
  bool is_constant = true;
  bool has_masks = false;
  bool holds_indices = false;

  void add(const Histogram& histogram) {
    for (const auto& [magnitude, count] : histogram) magnitudes[magnitude] += count;
  }
};

// The largest magnitude to keep, such that rounding and saturation together have the least squared error.
double best_limit(const Needs& needs, double levels) {
  double elements = 0;
  for (const auto& [magnitude, count] : needs.magnitudes) elements += count;
  const auto rounding = [&](double limit) { return elements * limit * limit / (12 * levels * levels); };
  double best = needs.peak;
  double least_error = rounding(best);
  double moments[3] = {};  // of the magnitudes above the limit
  for (auto bin = needs.magnitudes.rbegin(); bin != needs.magnitudes.rend() && bin->first > needs.unclipped; ++bin) {
    const double limit = bin->first;
    const double error = rounding(limit) + moments[2] - 2 * limit * moments[1] + limit * limit * moments[0];
    if (error < least_error) {
      least_error = error;
      best = limit;
    }
    for (int power = 0; power < 3; ++power) moments[power] += bin->second * std::pow(limit, power);
  }
  return best;
}

double scale_for(const Needs& needs, int32_t bits) {
  const double levels = std::max(highest_level(bits), 1);
  if (needs.holds_indices || (needs.is_whole && bits == 32 && (!needs.is_constant || needs.has_masks))) return 1;
  if (!needs.steps.empty() && needs.steps[0] > 0 &&
      std::ranges::count(needs.steps, needs.steps[0]) == std::ssize(needs.steps)) {
    // The model's own step, or a multiple where its levels do not fit the width.
    return needs.steps[0] * std::max(1.0, std::ceil(needs.peak / needs.steps[0] / (levels + 1) - 1e-3));
  }
  double limit = best_limit(needs, levels);
  if (needs.has_masks) limit = needs.is_constant ? 1e30 : 2 * limit + 8;  // the lowest level must hide any score
  // Inputs may exceed the samples: a quarter of the bits beyond eight are kept for that.
  if (!needs.is_constant && bits > 8) limit *= std::exp2((bits - 8) / 4.0);
  if (limit == 0) return 1 / levels;
  const bool stays_whole = needs.is_whole && !needs.has_masks && needs.peak <= levels;
  return stays_whole ? std::min(1.0, std::exp2(std::ceil(std::log2(std::max(limit, needs.peak) / levels))))
                     : limit / levels;
}

}  // namespace

std::vector<bool> rectified_tensors(const Graph& graph) {
  const std::vector<int64_t> reads = read_counts(graph);
  std::vector<bool> is_rectified(graph.tensors.size());
  for (const Operation& operation : graph.operations) {
    if (is_map(operation, Opcode::vrelu) && reads[operation.inputs[0]] == 1) is_rectified[operation.inputs[0]] = true;
  }
  for (const Operation& operation : graph.operations) {
    if (std::holds_alternative<Conv>(operation.kind))
      is_rectified[operation.output] = false;  // it holds partial sums too
  }
  return is_rectified;
}

std::vector<double> choose_scales(const Graph& graph, const Spreads& spreads, const Hints& hints) {
  Families families(graph);
  const std::vector<bool> is_rectified = rectified_tensors(graph);
  std::vector<Needs> needs(graph.tensors.size());
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (!graph.tensors[id].runs.empty() || is_rectified[id]) continue;  // their sources, or the ReLU, speak for them
    Needs& family = needs[families.head(id)];
    const Spread& spread = spreads[id];
    const auto hint = hints.find(id);
    const double peak = hint == hints.end() ? spread.peak() : std::max(-hint->second.low, hint->second.high);
    family.peak = std::max(family.peak, peak);
    family.is_whole &= spread.is_whole;
    family.is_constant &= graph.tensors[id].constant != nullptr;
    family.has_masks |= spread.has_masks;
    if (hint != hints.end()) family.steps.push_back(hint->second.step);
    if (hint != hints.end() || (spread.positive.empty() && spread.negative.empty())) {
      family.unclipped = std::max(family.unclipped, peak);
    }
    family.add(spread.positive);
    family.add(spread.negative);
  }
  // The largest outputs are the answer.
  for (const Port& output : graph.outputs) needs[families.head(output.tensor)].magnitudes.clear();
  for (const Operation& operation : graph.operations) {
    if (std::holds_alternative<Lookup>(operation.kind)) needs[families.head(operation.inputs[0])].holds_indices = true;
  }
  std::vector<double> scales(graph.tensors.size());
  for (TensorId id = 0; id < std::ssize(scales); ++id) {
    const TensorId head = families.head(id);
    if (scales[head] == 0 && graph.tensors[id].bits > 0) scales[head] = scale_for(needs[head], graph.tensors[id].bits);
    scales[id] = scales[head];
  }
  return scales;
}

}  // namespace pimcycle::calibration
