// Scales for quantized values. They change no tensor and no operation, so they never change a time.
#pragma once

#include <map>
#include <optional>

#include "compiler/graph/passes/passes.h"
#include "compiler/target/array.h"
#include "compiler/target/progress.h"

namespace pimcycle::calibration {

// How many elements have each magnitude, by the upper ends of bins that are about 4% wide.
using Histogram = std::map<float, double>;

// What is known of one tensor's values.
struct Spread {
  double low = 0;
  double high = 0;
  bool is_whole = false;
  bool has_masks = false;  // it also holds numbers that are not ordinary, which `low` and `high` leave out
  Histogram positive;      // both empty unless measured
  Histogram negative;
  std::vector<double> channel_peaks;  // the largest magnitudes, for a convolution's output

  double peak() const { return std::max(-low, high); }
};

using Spreads = std::vector<Spread>;  // for each tensor; those of views say nothing

// From running the graph on sample inputs.
Spreads measure(const Graph& graph, const std::vector<NamedArray>& samples, const Progress& progress);

// From the hints alone, with the worst case between them. Nothing if an input's range is not known.
std::optional<Spreads> derive(const Graph& graph, const Hints& hints);

// For each tensor, whether a ReLU is its only reader, so that its negative values may saturate.
std::vector<bool> rectified_tensors(const Graph& graph);

// The real value of one level of each tensor, except the weights and the wide sums of convolutions.
std::vector<double> choose_scales(const Graph& graph, const Spreads& spreads, const Hints& hints);

// Gives the constants their levels, and the operations and ports their scales.
void apply_scales(Graph& graph, const Spreads& spreads, const std::vector<double>& scales);

// Whether it is a convolution that the next operation rescales, channel by channel.
inline bool is_rescaled_conv(const Graph& graph, const Operation& operation) {
  return std::holds_alternative<Conv>(operation.kind) &&
         graph.tensors[operation.output].bits != graph.tensors[operation.inputs[0]].bits;
}

}  // namespace pimcycle::calibration
