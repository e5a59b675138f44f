#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/graph/passes/passes.h"
#include "compiler/target/arithmetic.h"

namespace pimcycle {
namespace {

// Past this, a constant is a mask, a bound or a way to round, and merging it would change what it does.
constexpr float kLargestMerged = 1e5F;

class Folder {
 public:
  explicit Folder(Graph& graph)
      : graph_(graph), reads_(read_counts(graph)), writers_(graph.tensors.size()), aliases_(graph.tensors.size()) {
    std::iota(aliases_.begin(), aliases_.end(), 0);
  }

  void run() {
    for (Operation& operation : graph_.operations) {
      for (TensorId& input : operation.inputs) input = aliases_[input];
      if (!fold(operation)) writers_[operation.output] = &operation;
    }
    std::erase_if(graph_.operations, [](const Operation& operation) { return operation.inputs.empty(); });
    for (Port& port : graph_.outputs) port.tensor = aliases_[port.tensor];
    for (Tensor& tensor : graph_.tensors) {
      for (Run& run : tensor.runs) run.source = aliases_[run.source];
    }
  }

 private:
  const std::vector<float>& constant_of(const Operation& map) const {
    return graph_.tensors[map.inputs[1]].constant->values;
  }

  // Whether it multiplies by a constant or adds one, at one width.
  bool is_affine(const Operation& operation) const {
    return (is_map(operation, Opcode::vvmul) || is_map(operation, Opcode::vvadd)) &&
           graph_.tensors[operation.inputs[1]].constant &&
           graph_.tensors[operation.inputs[0]].bits == graph_.tensors[operation.output].bits &&
           std::ranges::all_of(constant_of(operation), [](float real) { return std::abs(real) < kLargestMerged; });
  }

  // The operation whose output only this one reads.
  Operation* sole_source(const Operation& operation) const {
    return reads_[operation.inputs[0]] == 1 ? writers_[operation.inputs[0]] : nullptr;
  }

  // Combines a constant operand with `map`'s constant, both repeating.
  void update(TensorId& operand, const Operation& map) {
    if (operand < std::ssize(reads_) && reads_[operand] > 1) {
      --reads_[operand];
      const Tensor shared = graph_.tensors[operand];
      operand = add_constant(graph_, shared.constant->values, shared.bits);
      graph_.tensors[operand].extent = shared.extent;
    }
    Tensor& tensor = graph_.tensors[operand];
    Constant& constant = editable(tensor);
    const std::vector<float>& other = constant_of(map);
    const int64_t period = std::ssize(other);
    if (constant.size < period) {
      for (int64_t i = constant.size; i < period; ++i) constant.values.push_back(constant.values[i % constant.size]);
      constant.size = period;
      tensor.extent = {1, 1, period};
    }
    for (int64_t i = 0; i < constant.size; i += period) {
      apply(std::get<Map>(map.kind).op, &constant.values[i], other.data(), &constant.values[i], period);
    }
  }

  bool merge_into_conv(Operation& conv, const Operation& map) {
    const int64_t channels = std::get<Conv>(conv.kind).output_channels;
    if (channels % std::ssize(constant_of(map)) != 0) return false;
    if (is_map(map, Opcode::vvmul)) {
      update(conv.inputs[1], map);
    } else if (conv.inputs.size() < 3) {
      conv.inputs.push_back(add_constant(graph_, std::vector<float>(channels), graph_.tensors[conv.output].bits));
    }
    if (conv.inputs.size() == 3) update(conv.inputs[2], map);
    return true;
  }

  bool merge_into_map(Operation& source, const Operation& map) {
    const auto suits = [&](const Operation* other) {
      if (other == nullptr || !is_affine(*other)) return false;
      const size_t lengths[] = {constant_of(*other).size(), constant_of(map).size()};
      return std::ranges::max(lengths) % std::ranges::min(lengths) == 0;
    };
    if (!suits(&source)) return false;
    if (is_map(map, Opcode::vvadd) && !is_map(source, Opcode::vvadd)) return false;
    if (is_map(map, Opcode::vvmul) && is_map(source, Opcode::vvadd)) {
      Operation* product = sole_source(source);
      if (!suits(product) || !is_map(*product, Opcode::vvmul)) return false;
      update(product->inputs[1], map);
    }
    update(source.inputs[1], map);
    return true;
  }

  // An operation that is folded away is left without inputs.
  bool fold(Operation& map) {
    Operation* source = is_affine(map) ? sole_source(map) : nullptr;
    if (source == nullptr) return false;
    const bool is_conv = std::holds_alternative<Conv>(source->kind);
    if (!(is_conv ? merge_into_conv(*source, map) : merge_into_map(*source, map))) return false;
    source->output = map.output;
    writers_[map.output] = source;
    map.inputs.clear();
    if (!is_conv) drop_if_cancelled(*source);
    return true;
  }

  // A zero point that is added and taken away again leaves an addition of zero.
  void drop_if_cancelled(Operation& map) {
    const float neutral = is_map(map, Opcode::vvmul) ? 1 : 0;
    const TensorId input = map.inputs[0];
    if (!graph_.tensors[input].runs.empty()) return;
    if (!std::ranges::all_of(constant_of(map), [&](float real) { return real == neutral; })) return;
    aliases_[map.output] = input;
    reads_[input] += reads_[map.output] - 1;
    map.inputs.clear();
  }

  Graph& graph_;
  std::vector<int64_t> reads_;
  std::vector<Operation*> writers_;
  std::vector<TensorId> aliases_;
};

}  // namespace

void fold_affine(Graph& graph) { Folder(graph).run(); }

}  // namespace pimcycle
