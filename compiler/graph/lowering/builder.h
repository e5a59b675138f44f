// Collects the graph's tensors and operations while the model's nodes are lowered.
#pragma once

#include <map>

#include "compiler/graph/lowering/value.h"
#include "compiler/graph/passes/passes.h"
#include "compiler/target/arch.h"

namespace pimcycle::lowering {

inline constexpr int32_t kIndexBits = 32;

// The extent of a tensor whose axes lie in this order.
Extent extent_of(const Shape& shape, const Axes& order);

class Builder {
 public:
  Builder(const Precision& widths, bool base_only) : precision(widths), base_isa(base_only) {}

  // The width that values of a type have on the chip.
  int32_t bits_for(Type type) const;

  // A new tensor that no operation writes, as a dense value.
  Value add_tensor(const Shape& shape, Type type, const Extent& extent, int32_t bits);

  // A constant as a tensor of the graph, so that a view can include it.
  Value place(const Value& constant, int32_t bits);

  // The tensor whose elements are the value's in row-major order: the value's own if it is the whole of one, or else
  // a new view or constant with this extent. A constant takes the width; anything else must have it.
  // Of constants only weights are shared between readers, since each reader of the others may need its own scale.
  TensorId read(const Value& value, const Extent& extent, int32_t bits, bool is_weight = false);

  // The tensor that the value is the whole of, in order, if there is one.
  std::optional<TensorId> whole_tensor(const Value& value) const;

  // Adds an operation to the current layer and returns its output as a dense value.
  Value emit(Operation operation, const Shape& shape, Type type, const Extent& extent, int32_t bits);

  // Records what the model itself says of a value's range, where the value is all of one tensor.
  void hint(const Value& value, const ValueRange& range);

  bool is_relu_output(const Value& value) const;

  const Precision precision;
  const bool base_isa;
  Graph graph;
  Hints hints;

 private:
  TensorId add(Tensor tensor);

  int64_t runs_ = 0;
};

}  // namespace pimcycle::lowering
