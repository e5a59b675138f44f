#include <algorithm>

#include "compiler/graph/import.h"
#include "compiler/graph/lowering/shape.h"

namespace pimcycle {
namespace {

constexpr int64_t kMaxBatchedElements = int64_t{1} << 30;

void check_batch(const Graph& graph, int32_t batch) {
  int64_t largest = 1;
  int64_t runs = 1;
  for (const Tensor& tensor : graph.tensors) {
    if (!tensor.constant) largest = std::max(largest, tensor.extent.size());
    runs += std::ssize(tensor.runs);
  }
  const int64_t most = std::max<int64_t>(std::min(kMaxBatchedElements / largest, lowering::kMaxRuns / runs), 1);
  if (batch > most) lowering::refuse("a batch of {} is past the limit for this model; give at most {}", batch, most);
}

// A view of a constant, `batch` times over.
TensorId add_repeated(Graph& graph, TensorId constant, int32_t batch) {
  Tensor view{graph.tensors[constant].extent, graph.tensors[constant].bits};
  const int64_t size = view.extent.size();
  for (int64_t copy = 0; copy < batch; ++copy) view.runs.push_back({copy * size, size, constant});
  view.extent.rows *= batch;
  graph.tensors.push_back(std::move(view));
  return static_cast<TensorId>(graph.tensors.size() - 1);
}

std::vector<Run> repeated_runs(const Graph& graph, const Tensor& view, int32_t batch) {
  std::vector<Run> runs;
  for (int64_t copy = 0; copy < batch; ++copy) {
    for (Run run : view.runs) {
      const Tensor& source = graph.tensors[run.source];
      run.start += copy * view.extent.size();
      if (!source.constant) run.offset += copy * source.extent.size();
      runs.push_back(run);
    }
  }
  return runs;
}

}  // namespace

Graph repeat_over_batch(const Graph& graph, int32_t batch) {
  Graph result = graph;
  if (batch == 1) return result;
  check_batch(graph, batch);
  result.batch *= batch;
  for (Tensor& tensor : result.tensors) {
    if (tensor.constant) continue;
    tensor.runs = repeated_runs(graph, tensor, batch);
    tensor.extent.rows *= batch;
  }
  const auto repeat_if_constant = [&](TensorId& id) {
    if (graph.tensors[id].constant) id = add_repeated(result, id, batch);
  };
  for (Operation& operation : result.operations) {
    if (auto* conv = std::get_if<Conv>(&operation.kind)) conv->window.images *= batch;
    if (auto* pool = std::get_if<Pool>(&operation.kind)) pool->window.images *= batch;
    auto* product = std::get_if<Product>(&operation.kind);
    if (product == nullptr) continue;
    if (product->batches == 1 && graph.tensors[operation.inputs[1]].constant) {
      product->rows *= batch;
    } else {
      product->batches *= batch;
      for (TensorId& input : operation.inputs) repeat_if_constant(input);
    }
  }
  for (Port& output : result.outputs) repeat_if_constant(output.tensor);
  return result;
}

}  // namespace pimcycle
