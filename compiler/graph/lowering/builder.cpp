#include "compiler/graph/lowering/builder.h"

#include <algorithm>

namespace pimcycle::lowering {
namespace {

// Greedy: a run goes on while the step between its places stays the same.
std::vector<Run> runs_of(const std::vector<int64_t>& places, int64_t& total) {
  const auto source_at = [&](int64_t index) { return static_cast<TensorId>(places[index] >> kOffsetBits); };
  const int64_t size = std::ssize(places);
  std::vector<Run> runs;
  for (int64_t start = 0; start < size; start += runs.back().length) {
    Run run{.start = start, .length = 1, .source = source_at(start)};
    run.offset = places[start] - (int64_t{run.source} << kOffsetBits);
    if (start + 1 < size && source_at(start + 1) == run.source) {
      const int64_t stride = places[start + 1] - places[start];
      // A lone element must not steal the first one of a contiguous run.
      const bool is_lone = stride != 1 && start + 2 < size && places[start + 2] == places[start + 1] + 1;
      if (!is_lone) run.stride = stride;
    }
    while (start + run.length < size && places[start + run.length] == places[start] + run.length * run.stride) {
      ++run.length;
    }
    if (++total > kMaxRuns) refuse("the model's views are past the limit of {} runs", kMaxRuns);
    runs.push_back(run);
  }
  return runs;
}

}  // namespace

Extent extent_of(const Shape& shape, const Axes& order) {
  const int64_t rank = std::ssize(shape);
  if (rank == 0) return {};
  const bool is_image = rank >= 4 && order == channels_last(rank);
  const int64_t channels = shape[order.back()];
  const int64_t columns = is_image ? shape.back() : 1;
  return {element_count(shape) / channels / columns, columns, channels};
}

int32_t Builder::bits_for(Type type) const {
  return is_integer(type) && type_info(type).bits > 8 ? kIndexBits : static_cast<int32_t>(precision.activation_bits);
}

TensorId Builder::add(Tensor tensor) {
  graph.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(graph.tensors.size() - 1);
}

Value Builder::add_tensor(const Shape& shape, Type type, const Extent& extent, int32_t bits) {
  check_activation_limit(shape);
  if (element_count(shape) == 0) refuse("a tensor of shape {} has no elements", describe(shape));
  if (extent.size() != element_count(shape)) throw Bug("a tensor's extent and shape differ in size");
  return {shape, type, {.builder = this, .tensor = add({extent, bits}), .bits = bits}};
}

Value Builder::place(const Value& constant, int32_t bits) {
  Value distinct = constant;
  for (int64_t axis = 0; axis < constant.rank(); ++axis) {
    if (constant.strides[axis] == 0) distinct = slice(distinct, axis, 0, 1);
  }
  const TensorId tensor = read(distinct, {1, 1, distinct.size()}, bits);
  return broadcast({distinct.shape, constant.type, {.builder = this, .tensor = tensor, .bits = bits}}, constant.shape);
}

std::optional<TensorId> Builder::whole_tensor(const Value& value) const {
  const TensorId tensor = value.storage->tensor;
  if (tensor < 0 || !value.is_dense() || value.size() != graph.tensors[tensor].extent.size()) return std::nullopt;
  return tensor;
}

TensorId Builder::read(const Value& value, const Extent& extent, int32_t bits, bool is_weight) {
  if (value.size() == 0) refuse("a tensor of shape {} has no elements", describe(value.shape));
  if (extent.size() != value.size() || (!value.is_constant() && value.storage->bits != bits)) {
    throw Bug("a value is read with another size or width than it has");
  }
  if (const auto tensor = whole_tensor(value)) return *tensor;
  const Shape key =
      joined(joined({is_weight, bits, value.offset, extent.rows, extent.columns}, value.shape), value.strides);
  const auto found = value.storage->reads.find(key);
  if (found != value.storage->reads.end() && (is_weight || !value.is_constant())) return found->second;

  Tensor tensor{extent, bits};
  if (value.is_constant()) {
    tensor.constant = std::make_shared<Constant>(Constant{value.size(), reals(value)});
  } else {
    tensor.runs = runs_of(integers(value), runs_);
    const Run& run = tensor.runs[0];
    const bool is_whole = run.length == graph.tensors[run.source].extent.size() && run.stride == 1;
    if (tensor.runs.size() == 1 && is_whole) return run.source;
  }
  return value.storage->reads[key] = add(std::move(tensor));
}

Value Builder::emit(Operation operation, const Shape& shape, Type type, const Extent& extent, int32_t bits) {
  if (std::ssize(graph.operations) >= kMaxNodes) refuse("the model is past the limit of {} operations", kMaxNodes);
  Value output = add_tensor(shape, type, extent, bits);
  operation.output = output.storage->tensor;
  operation.layer = static_cast<int32_t>(graph.layers.size() - 1);
  graph.operations.push_back(std::move(operation));
  return output;
}

void Builder::hint(const Value& value, const ValueRange& range) {
  if (const auto tensor = whole_tensor(transpose(value, memory_order(value)))) hints.try_emplace(*tensor, range);
}

bool Builder::is_relu_output(const Value& value) const {
  const auto writer = std::ranges::lower_bound(graph.operations, value.storage->tensor, {}, &Operation::output);
  return writer != graph.operations.end() && writer->output == value.storage->tensor && is_map(*writer, Opcode::vrelu);
}

}  // namespace pimcycle::lowering
