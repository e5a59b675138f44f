// A rescaled convolution has a weight scale for each output channel. Its sums carry those scales to the rescale, whose
// constant holds one integer multiplier for each channel, before a common shift.
#include <algorithm>
#include <cmath>

#include "compiler/graph/calibration/calibrate.h"
#include "compiler/target/arithmetic.h"

namespace pimcycle::calibration {
namespace {

using ChannelScales = std::vector<double>;

// Partial sums may be this much larger than the largest whole sum in the samples.
constexpr double kHeadroom = 2;

double levels_of(const Tensor& tensor) { return std::max(highest_level(tensor.bits), 1); }

// The scales repeat along the constant.
void set_levels(const Tensor& tensor, const ChannelScales& scales) {
  Constant& constant = editable(tensor);
  constant.levels.resize(constant.size);
  for (size_t row = 0; row < constant.values.size(); row += scales.size()) {
    for (size_t i = 0; i < scales.size(); ++i)
      constant.levels[row + i] = to_level(constant.values[row + i] / scales[i], tensor.bits);
  }
}

// Weights that a Dequantize node gave are whole multiples of some step already, and keep it.
double weight_scale(const Tensor& weights, size_t channel, size_t channels, double peak) {
  const std::vector<float>& values = weights.constant->values;
  const double levels = levels_of(weights);
  const auto fits = [&](double step) {
    for (size_t i = channel; i < values.size(); i += channels) {
      if (std::abs(values[i] / step - to_level(values[i] / step, weights.bits)) > 1e-3) return false;
    }
    return true;
  };
  for (int top = 128; top > 0 && peak > 0 && weights.bits <= 8; --top) {
    if (fits(peak / top)) return peak / top;
  }
  return peak / levels;
}

ChannelScales weight_scales(const Tensor& weights, size_t channels) {
  const std::vector<float>& values = weights.constant->values;
  ChannelScales scales(channels);
  for (size_t row = 0; row < values.size(); row += channels) {
    for (size_t i = 0; i < channels; ++i) {
      if (std::isfinite(values[row + i])) scales[i] = std::max<double>(scales[i], std::abs(values[row + i]));
    }
  }
  for (size_t i = 0; i < channels; ++i) scales[i] = std::max(weight_scale(weights, i, channels, scales[i]), 1e-30);
  return scales;
}

class Quantizer {
 public:
  Quantizer(Graph& graph, const Spreads& spreads, const std::vector<double>& scales)
      : graph_(graph), spreads_(spreads), scales_(scales) {}

  void run() {
    const std::vector<bool> is_rectified = rectified_tensors(graph_);
    std::vector<Operation>& operations = graph_.operations;
    for (Operation& operation : operations) {
      operation.scales = {scales_[operation.inputs.front()], scales_[operation.inputs.back()],
                          scales_[operation.output], is_rectified[operation.output]};
      if (std::holds_alternative<Conv>(operation.kind)) scale_weights(operation);
    }
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      const auto weights = weights_.find(id);
      if (graph_.tensors[id].constant)
        set_levels(graph_.tensors[id], weights == weights_.end() ? ChannelScales{scales_[id]} : weights->second);
    }
    for (size_t i = 0; i < operations.size(); ++i) {
      if (is_rescaled_conv(graph_, operations[i])) set_multipliers(operations[i], operations[i + 1]);
    }
    for (Port& port : graph_.inputs) port.region.scale = scales_[port.tensor];
    for (Port& port : graph_.outputs) port.region.scale = scales_[port.tensor];
  }

 private:
  void scale_weights(Operation& conv) {
    const bool is_rescaled = is_rescaled_conv(graph_, conv);
    const size_t channels = is_rescaled ? std::get<Conv>(conv.kind).output_channels : 1;
    ChannelScales& weights = weights_[conv.inputs[1]];
    if (weights.empty()) weights = weight_scales(graph_.tensors[conv.inputs[1]], channels);
    conv.scales.second = weights[0];
    if (!is_rescaled) return;

    // Sums must fit their width. mvmul drops the low bits that most channels need dropped, and the weights of any
    // channel that would still overflow are made coarser.
    std::vector<double> excess = spreads_[conv.output].channel_peaks;
    for (size_t i = 0; i < channels; ++i) {
      if (conv.inputs.size() == 3)
        excess[i] = std::max<double>(excess[i], std::abs(graph_.tensors[conv.inputs[2]].constant->values[i]));
      excess[i] *= kHeadroom / (conv.scales.first * weights[i] * levels_of(graph_.tensors[conv.output]));
      if (!std::isfinite(excess[i])) excess[i] = 0;
    }
    std::vector<double> sorted = excess;
    std::ranges::sort(sorted);
    const double dropped = std::exp2(std::ceil(std::log2(std::max(sorted[(channels - 1) / 2], 1.0))));
    for (size_t i = 0; i < channels; ++i) weights[i] *= std::max(excess[i] / dropped, 1.0);
    conv.scales.second = 1;  // the channel's own weight scale is left to the multipliers
    conv.scales.result = conv.scales.first * dropped;
  }

  void set_multipliers(const Operation& conv, Operation& rescale) {
    ChannelScales sums = weights_[conv.inputs[1]];
    for (double& scale : sums) scale *= conv.scales.result;
    if (conv.inputs.size() == 3) set_levels(graph_.tensors[conv.inputs[2]], sums);

    const Tensor& multipliers = graph_.tensors[rescale.inputs[1]];
    const double output = rescale.scales.result;
    const double unit =
        output * std::exp2(std::ceil(std::log2(std::ranges::max(sums) / output / levels_of(multipliers))));
    for (size_t i = 0; i < sums.size(); ++i)
      editable(multipliers).levels[i] = to_level(sums[i] / unit, multipliers.bits);
    rescale.scales.first = 1;
    rescale.scales.second = unit;
  }

  Graph& graph_;
  const Spreads& spreads_;
  const std::vector<double>& scales_;
  std::map<TensorId, ChannelScales> weights_;
};

}  // namespace

void apply_scales(Graph& graph, const Spreads& spreads, const std::vector<double>& scales) {
  Quantizer(graph, spreads, scales).run();
}

}  // namespace pimcycle::calibration
