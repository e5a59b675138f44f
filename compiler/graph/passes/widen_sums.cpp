#include <utility>

#include "compiler/graph/passes/passes.h"

namespace pimcycle {
namespace {

TensorId add_like(Graph& graph, TensorId model, int32_t bits) {
  graph.tensors.push_back({graph.tensors[model].extent, bits});
  return static_cast<TensorId>(graph.tensors.size() - 1);
}

Operation rescale(Graph& graph, TensorId input, TensorId output, int64_t channels, int32_t layer) {
  const TensorId ones = add_constant(graph, std::vector<float>(channels, 1), graph.tensors[input].bits);
  return {Map{Opcode::vvmul}, {input, ones}, output, layer};
}

}  // namespace

void widen_sums(Graph& graph, const Precision& precision) {
  const auto bits = static_cast<int32_t>(precision.partial_sum_bits);
  const std::vector<int64_t> reads = read_counts(graph);
  std::vector<Operation> original = std::exchange(graph.operations, {});
  for (size_t i = 0; i < original.size(); ++i) {
    Operation& operation = original[i];
    const Conv* conv = std::get_if<Conv>(&operation.kind);
    const Pool* pool = std::get_if<Pool>(&operation.kind);
    const TensorId result = operation.output;
    const bool is_narrow_sum = pool != nullptr && pool->op == Opcode::vvadd && graph.tensors[result].bits < bits;
    if (!is_narrow_sum && (conv == nullptr || graph.tensors[result].bits == bits)) {
      graph.operations.push_back(operation);
      continue;
    }
    operation.output = add_like(graph, result, bits);
    if (conv != nullptr && operation.inputs.size() == 3) graph.tensors[operation.inputs[2]].bits = bits;
    if (is_narrow_sum) {
      const TensorId wide = add_like(graph, operation.inputs[0], bits);
      graph.operations.push_back(rescale(graph, std::exchange(operation.inputs[0], wide), wide, 1, operation.layer));
    }
    graph.operations.push_back(operation);

    // An average's own division can narrow the sum.
    Operation* next = is_narrow_sum && i + 1 < original.size() && reads[result] == 1 ? &original[i + 1] : nullptr;
    if (next != nullptr && is_map(*next, Opcode::vvmul) && next->inputs[0] == result &&
        graph.tensors[next->inputs[1]].constant) {
      next->inputs[0] = operation.output;
      graph.tensors[next->inputs[1]].bits = bits;
    } else {
      const int64_t channels = conv != nullptr ? conv->output_channels : 1;
      graph.operations.push_back(rescale(graph, operation.output, result, channels, operation.layer));
    }
  }
}

}  // namespace pimcycle
