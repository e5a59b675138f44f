// Which tensors are in use, and the removal of the others.
#include <algorithm>
#include <utility>

#include "compiler/graph/passes/passes.h"

namespace pimcycle {

TensorId add_constant(Graph& graph, std::vector<float> values, int32_t bits) {
  const int64_t size = std::ssize(values);
  graph.tensors.push_back({{1, 1, size}, bits, std::make_shared<Constant>(Constant{size, std::move(values)})});
  return static_cast<TensorId>(graph.tensors.size() - 1);
}

std::vector<int64_t> read_counts(const Graph& graph) {
  std::vector<int64_t> counts(graph.tensors.size());
  for (const Port& output : graph.outputs) ++counts[output.tensor];
  for (const Operation& operation : graph.operations) {
    for (const TensorId input : operation.inputs) ++counts[input];
  }
  for (const Tensor& tensor : graph.tensors) {
    for (const Run& run : tensor.runs) ++counts[run.source];
  }
  return counts;
}

void remove_unused(Graph& graph) {
  std::vector<bool> is_needed(graph.tensors.size());
  const auto need = [&](TensorId id) {
    if (is_needed[id]) return;
    is_needed[id] = true;
    for (const Run& run : graph.tensors[id].runs) is_needed[run.source] = true;
  };
  for (const Port& port : graph.inputs) need(port.tensor);
  for (const Port& port : graph.outputs) need(port.tensor);
  for (auto operation = graph.operations.rbegin(); operation != graph.operations.rend(); ++operation) {
    if (is_needed[operation->output]) std::ranges::for_each(operation->inputs, need);
  }
  std::erase_if(graph.operations, [&](const Operation& operation) { return !is_needed[operation.output]; });
  for (size_t id = 0; id < graph.tensors.size(); ++id) {
    if (!is_needed[id]) graph.tensors[id] = {};
  }
}

void renumber(Graph& graph) {
  std::vector<TensorId> new_id;
  TensorId next = 0;
  for (const Tensor& tensor : graph.tensors) new_id.push_back(tensor.bits > 0 ? next++ : -1);
  std::erase_if(graph.tensors, [](const Tensor& tensor) { return tensor.bits == 0; });
  for (Tensor& tensor : graph.tensors) {
    for (Run& run : tensor.runs) run.source = new_id[run.source];
  }
  for (Port& port : graph.inputs) port.tensor = new_id[port.tensor];
  for (Port& port : graph.outputs) port.tensor = new_id[port.tensor];

  std::vector<Layer> layers;
  for (size_t i = 0; i < graph.operations.size(); ++i) {
    Operation& operation = graph.operations[i];
    for (TensorId& input : operation.inputs) input = new_id[input];
    operation.output = new_id[operation.output];
    operation.is_result = i + 1 == graph.operations.size() || graph.operations[i + 1].layer != operation.layer;
    const int32_t old_layer = std::exchange(operation.layer, static_cast<int32_t>(layers.size()));
    if (operation.is_result) layers.push_back(graph.layers[old_layer]);
  }
  graph.layers = std::move(layers);
}

}  // namespace pimcycle
