// What values each tensor takes: measured on samples, or derived from the model's own ranges.
#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/graph/calibration/calibrate.h"
#include "compiler/graph/evaluate.h"
#include "compiler/target/arithmetic.h"
#include "compiler/target/regions.h"
#include "compiler/target/text.h"

namespace pimcycle::calibration {
namespace {

constexpr int kBinShift = 19;  // keeps a float's sign, its exponent and four bits more

void widen(Spread& spread, std::span<const float> values) {
  for (const float real : values) {
    if (!is_ordinary(real)) {
      spread.has_masks = true;
      continue;
    }
    spread.low = std::min<double>(spread.low, real);
    spread.high = std::max<double>(spread.high, real);
    spread.is_whole = spread.is_whole && real == std::floor(real);
  }
}

void count_magnitudes(Spread& spread, std::span<const float> values) {
  std::vector<uint32_t> counts(1 << (32 - kBinShift));
  for (const float real : values) counts[std::bit_cast<uint32_t>(real) >> kBinShift] += real != 0 && is_ordinary(real);
  for (uint32_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    const auto end = std::bit_cast<float>((bin + 1) << kBinShift);
    (end < 0 ? spread.negative : spread.positive)[std::abs(end)] += counts[bin];
  }
}

// With those of the constants, and room for the channels of convolutions.
Spreads initial_spreads(const Graph& graph, bool is_whole) {
  Spreads spreads(graph.tensors.size(), {.is_whole = is_whole});
  std::vector<bool> is_weight(graph.tensors.size());
  for (const Operation& operation : graph.operations) {
    if (const Conv* conv = std::get_if<Conv>(&operation.kind)) {
      spreads[operation.output].channel_peaks.resize(conv->output_channels);
      is_weight[operation.inputs[1]] = true;
    }
  }
  for (size_t id = 0; id < spreads.size(); ++id) {
    if (!graph.tensors[id].constant || is_weight[id]) continue;
    spreads[id].is_whole = true;
    widen(spreads[id], graph.tensors[id].constant->values);
  }
  return spreads;
}

// Sets an operation's output from its inputs, whatever values those take within their ranges.
struct WorstCase {
  const Graph& graph;
  const Operation& operation;
  const Spread& first;
  const Spread& second;
  Spread& result;

  void reach(double peak) const {
    result.low = -peak;
    result.high = peak;
  }

  void operator()(const Conv& conv) const {
    std::vector<double>& peaks = result.channel_peaks;
    for (size_t input = 1; input < operation.inputs.size(); ++input) {
      const std::vector<float>& values = graph.tensors[operation.inputs[input]].constant->values;
      const double factor = input == 1 ? first.peak() : 1;
      for (size_t i = 0; i < values.size(); ++i) peaks[i % conv.output_channels] += std::abs(values[i]) * factor;
    }
    reach(std::ranges::max(peaks));
  }

  void operator()(const Pool& pool) const {
    const auto taps = static_cast<double>(pool.op == Opcode::vvadd ? pool.window.y.kernel * pool.window.x.kernel : 1);
    result.low = first.low * taps;
    result.high = first.high * taps;
  }

  void operator()(const Map& map) const {
    constexpr int kIntervals = 16;
    const auto point = [&](const Spread& spread, int i) {
      return std::lerp(spread.low, spread.high, 1.0 * i / kIntervals);
    };
    std::vector<float> firsts;
    std::vector<float> seconds;
    for (int i = 0; i <= kIntervals; ++i) {
      for (int j = 0; j <= kIntervals; ++j) {
        firsts.push_back(static_cast<float>(point(first, i)));
        seconds.push_back(static_cast<float>(point(second, j)));
      }
    }
    apply(map.op, firsts.data(), seconds.data(), firsts.data(), std::ssize(firsts));
    widen(result, firsts);
    result.has_masks = first.has_masks || second.has_masks;
  }

  void operator()(const Softmax& /*softmax*/) const { result.high = 1; }
  void operator()(const Product& product) const {
    reach(first.peak() * second.peak() * static_cast<double>(product.depth));
  }
  void operator()(const Lookup& /*lookup*/) const { result = second; }
};

}  // namespace

Spreads measure(const Graph& graph, const std::vector<NamedArray>& samples, const Progress& progress) {
  std::vector<Region> regions;
  regions.reserve(graph.inputs.size());
  for (const Port& port : graph.inputs) regions.push_back(port.region);
  const Samples all = located("calibration", [&] { return to_memory_order(regions, samples); });

  Spreads spreads = initial_spreads(graph, true);
  double share = 0;
  const TensorObserver observe = [&](TensorId id, std::span<const float> values) {
    progress("calibrating", share);
    Spread& spread = spreads[id];
    widen(spread, values);
    count_magnitudes(spread, values);
    std::vector<double>& peaks = spread.channel_peaks;
    for (size_t pixel = 0; pixel < values.size() && !peaks.empty(); pixel += peaks.size()) {
      for (size_t i = 0; i < peaks.size(); ++i) peaks[i] = std::max<double>(peaks[i], std::abs(values[pixel + i]));
    }
  };
  for (int64_t inference = 0; inference < all.inferences; ++inference) {
    share = static_cast<double>(inference) / static_cast<double>(all.inferences);
    std::vector<std::vector<float>> inputs;
    for (const std::vector<float>& tensor : all.tensors) {
      const int64_t size = std::ssize(tensor) / all.inferences;
      inputs.emplace_back(tensor.begin() + inference * size, tensor.begin() + (inference + 1) * size);
    }
    evaluate(graph, inputs, observe);
  }
  return spreads;
}

std::optional<Spreads> derive(const Graph& graph, const Hints& hints) {
  if (hints.empty()) return std::nullopt;
  Spreads spreads = initial_spreads(graph, false);
  const auto take_hint = [&](TensorId id) {
    const auto hint = hints.find(id);
    if (hint == hints.end()) return false;
    spreads[id].low = hint->second.low;
    spreads[id].high = hint->second.high;
    return true;
  };
  for (const Port& input : graph.inputs) {
    if (take_hint(input.tensor)) continue;
    if (!input.region.dtype.starts_with("int") && input.region.dtype != "bool") return std::nullopt;
    spreads[input.tensor] = {.high = 1, .is_whole = true};  // a mask, or indices, which need no range
  }
  for (const Operation& operation : graph.operations) {
    for (const TensorId input : operation.inputs) {
      for (const Run& run : graph.tensors[input].runs) {
        spreads[input].low = std::min(spreads[input].low, spreads[run.source].low);
        spreads[input].high = std::max(spreads[input].high, spreads[run.source].high);
      }
    }
    std::visit(WorstCase{graph, operation, spreads[operation.inputs.front()], spreads[operation.inputs.back()],
                         spreads[operation.output]},
               operation.kind);
    take_hint(operation.output);
  }
  return spreads;
}

}  // namespace pimcycle::calibration
