#include "compiler/graph/evaluate.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/graph/passes/passes.h"
#include "compiler/target/arithmetic.h"
#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

using Inputs = std::vector<std::span<const float>>;

// Visits each tap of a window that lies inside the input, as (output pixel, input pixel, tap). Going along a row with
// one tap keeps that tap's weights in the cache.
template <typename Visit>
void for_each_tap(const Window& window, const Visit& visit) {
  const Axis& y = window.y;
  const Axis& x = window.x;
  for (int64_t row = 0; row < window.images * y.output; ++row) {
    for (int64_t ky = 0; ky < y.kernel; ++ky) {
      const int64_t source_y = row % y.output * y.stride - y.pad + ky * y.dilation;
      if (source_y < 0 || source_y >= y.input) continue;
      const int64_t source_row = row / y.output * y.input + source_y;
      for (int64_t kx = 0; kx < x.kernel; ++kx) {
        for (int64_t column = 0; column < x.output; ++column) {
          const int64_t source_x = column * x.stride - x.pad + kx * x.dilation;
          if (source_x < 0 || source_x >= x.input) continue;
          visit(row * x.output + column, source_row * x.input + source_x, ky * x.kernel + kx);
        }
      }
    }
  }
}

void compute(const Conv& conv, const Inputs& inputs, std::span<float> output) {
  const int64_t depth = conv.input_channels / conv.groups;
  const int64_t width = conv.output_channels / conv.groups;
  if (inputs.size() > 2) {
    for (size_t i = 0; i < output.size(); i += inputs[2].size()) std::ranges::copy(inputs[2], &output[i]);
  }
  for_each_tap(conv.window, [&](int64_t target, int64_t source, int64_t tap) {
    for (int64_t group = 0; group < conv.groups; ++group) {
      const float* weights = &inputs[1][tap * depth * conv.output_channels + group * width];
      multiply_add(&inputs[0][source * conv.input_channels + group * depth],
                   {weights, depth, width, conv.output_channels},
                   &output[target * conv.output_channels + group * width]);
    }
  });
}

void compute(const Pool& pool, const Inputs& inputs, std::span<float> output) {
  std::vector<bool> started(output.size() / pool.channels);
  for_each_tap(pool.window, [&](int64_t target, int64_t source, int64_t /*tap*/) {
    const float* pixel = &inputs[0][source * pool.channels];
    float* result = &output[target * pool.channels];
    if (started[target]) {
      apply(pool.op, result, pixel, result, pool.channels);
    } else {
      std::copy_n(pixel, pool.channels, result);
    }
    started[target] = true;
  });
}

void compute(const Map& map, const Inputs& inputs, std::span<float> output) {
  const std::span<const float> first = inputs.front();
  const std::span<const float> second = inputs.back();
  const size_t period = std::min(first.size(), second.size());
  for (size_t i = 0; i < output.size(); i += period) {
    apply(map.op, &first[first.size() > period ? i : 0], &second[second.size() > period ? i : 0], &output[i],
          static_cast<int64_t>(period));
  }
}

void compute(const Softmax& softmax, const Inputs& inputs, std::span<float> output) {
  for (size_t i = 0; i < output.size(); i += softmax.length) {
    apply(Opcode::vsoftmax, &inputs[0][i], nullptr, &output[i], softmax.length);
  }
}

void compute(const Product& product, const Inputs& inputs, std::span<float> output) {
  for (int64_t row = 0; row < product.batches * product.rows; ++row) {
    const float* others = &inputs[1][row / product.rows * product.columns * product.depth];
    for (int64_t column = 0; column < product.columns; ++column) {
      output[row * product.columns + column] =
          dot(&inputs[0][row * product.depth], others + column * product.depth, product.depth);
    }
  }
}

void compute(const Lookup& lookup, const Inputs& inputs, std::span<float> output) {
  const int64_t rows = std::ssize(inputs[1]) / lookup.row_length;
  for (size_t i = 0; i < inputs[0].size(); ++i) {
    const int64_t row = to_level(inputs[0][i], 32);
    if (row < -rows || row >= rows) {
      throw InputError(fmt::format("index {} is out of range for a table of {} rows; check the inputs", row, rows));
    }
    std::copy_n(&inputs[1][(row < 0 ? row + rows : row) * lookup.row_length], lookup.row_length,
                &output[i * lookup.row_length]);
  }
}

// The elements of the tensors that are still to be read.
class LiveTensors {
 public:
  explicit LiveTensors(const Graph& graph)
      : graph_(graph), elements_(graph.tensors.size()), reads_(read_counts(graph)) {}

  std::vector<float>& operator[](TensorId id) { return elements_[id]; }

  std::span<const float> read(TensorId id) {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.constant) return tensor.constant->values;
    std::vector<float>& elements = elements_[id];
    if (!elements.empty()) return elements;
    elements.resize(tensor.extent.size());
    for (const Run& run : tensor.runs) {
      const std::span<const float> source = read(run.source);
      for (int64_t i = 0; i < run.length; ++i) elements[run.start + i] = source[run.offset + i * run.stride];
      release(run.source);
    }
    return elements;
  }

  void release(TensorId id) {
    if (--reads_[id] == 0) elements_[id] = std::vector<float>();
  }

 private:
  const Graph& graph_;
  std::vector<std::vector<float>> elements_;
  std::vector<int64_t> reads_;
};

}  // namespace

void evaluate(const Operation& operation, const Inputs& inputs, std::span<float> output) {
  std::visit([&](const auto& kind) { compute(kind, inputs, output); }, operation.kind);
}

std::vector<std::vector<float>> evaluate(const Graph& graph, const std::vector<std::vector<float>>& inputs,
                                         const TensorObserver& observe) {
  LiveTensors live(graph);
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    live[graph.inputs[i].tensor] = inputs[i];
    if (observe) observe(graph.inputs[i].tensor, inputs[i]);
  }
  for (const Operation& operation : graph.operations) {
    Inputs operands;
    for (const TensorId input : operation.inputs) operands.push_back(live.read(input));
    std::vector<float>& output = live[operation.output];
    output.resize(graph.tensors[operation.output].extent.size());
    evaluate(operation, operands, output);
    if (observe) observe(operation.output, output);
    for (const TensorId input : operation.inputs) live.release(input);
  }
  std::vector<std::vector<float>> outputs;
  for (const Port& port : graph.outputs) {
    const std::span<const float> elements = live.read(port.tensor);
    outputs.emplace_back(elements.begin(), elements.end());
  }
  return outputs;
}

}  // namespace pimcycle
