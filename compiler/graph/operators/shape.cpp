// Constants, and the operators that give the same elements another shape.
#include <algorithm>
#include <cmath>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

Value constant(const Call& call) {
  if (const Attribute* value = call.find("value"); value != nullptr && value->tensor) return *value->tensor;
  if (call.find("value_int") != nullptr) return integer_constant({}, {call.integer("value_int")});
  if (call.find("value_float") != nullptr) return call.real("value_float", 0);
  if (const Attribute* list = call.find("value_ints"))
    return integer_constant({std::ssize(list->integers)}, list->integers);
  if (const Attribute* list = call.find("value_floats")) return real_constant({std::ssize(list->reals)}, list->reals);
  refuse("only dense constants of numbers are supported");
}

Value constant_of_shape(const Call& call) {
  const Attribute* value = call.find("value");
  return broadcast(value != nullptr && value->tensor ? reshape(*value->tensor, {}) : Value(), integers(call.known(0)));
}

Value range(const Call& call) {
  const Value start = reshape(call.known(0), {});
  const Value step = reshape(call.known(2), {});
  const double count = std::ceil(double{reals(reshape(call.known(1), {}) - start)[0]} / reals(step)[0]);
  if (!(count <= kMaxElements)) refuse("a range of {} elements is past the limit of {}", count, kMaxElements);
  const auto length = static_cast<int64_t>(std::max(count, 0.0));
  return retyped(integer_constant({length}, count_up(0, length)), start.type) * step + start;
}

Value shape_of(const Call& call) {
  const int64_t rank = call[0].rank();
  const auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const Shape lengths = part(call[0].shape, bound(call.integer("start", 0)), bound(call.integer("end", rank)));
  return integer_constant({std::ssize(lengths)}, lengths);
}

Value reshape_node(const Call& call) {
  Shape shape = integers(call.known(1));
  const bool allows_zero = call.flag("allowzero");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && !allows_zero) shape[axis] = call[0].length(axis);
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = call[0].size() / std::max<int64_t>(element_count(shape), 1);
  }
  return reshape(call[0], shape);
}

Value flatten(const Call& call) {
  const Value& x = call[0];
  const int64_t given = call.integer("axis", 1);
  const int64_t axis = given == x.rank() ? given : checked_axis(given, x.rank());
  return reshape(x, {element_count(part(x.shape, 0, axis)), element_count(part(x.shape, axis, x.rank()))});
}

Value squeeze(const Call& call) {
  const Value& x = call[0];
  const Axes axes = checked_axes(call.list_or_input("axes", 1), x.rank());
  return reshape(x, axes.empty() ? without(x.shape, {1}) : permuted(x.shape, without(count_up(0, x.rank()), axes)));
}

Value transpose_node(const Call& call) {
  Axes reversed = count_up(0, call[0].rank());
  std::ranges::reverse(reversed);
  return transpose(call[0], call.list("perm", reversed));
}

Value expand(const Call& call) { return broadcast(call[0], broadcast_shape(call[0].shape, integers(call.known(1)))); }

int64_t block_size(const Call& call) {
  const int64_t size = call.integer("blocksize");
  if (call[0].rank() != 4 || size < 1) refuse("it needs an image with 4 axes and a positive blocksize");
  element_count({size, size});
  return size;
}

// Merges axes in channels-last order, as the next convolution wants them.
Value as_image(const Value& value, const Axes& order, const Shape& pixels) {
  return transpose(reshape(transpose(value, order), pixels), {0, 3, 1, 2});
}

Value depth_to_space(const Call& call) {
  const int64_t size = block_size(call);
  const Shape& shape = call[0].shape;
  const int64_t channels = shape[1] / (size * size);
  const Shape pixels{shape[0], shape[2] * size, shape[3] * size, channels};
  if (call.choice("mode", {"DCR", "CRD"}) == "DCR") {
    return as_image(reshape(call[0], {shape[0], size, size, channels, shape[2], shape[3]}), {0, 4, 1, 5, 2, 3}, pixels);
  }
  return as_image(reshape(call[0], {shape[0], channels, size, size, shape[2], shape[3]}), {0, 4, 2, 5, 3, 1}, pixels);
}

Value space_to_depth(const Call& call) {
  const int64_t size = block_size(call);
  const Shape& shape = call[0].shape;
  const Value blocks = reshape(call[0], {shape[0], shape[1], shape[2] / size, size, shape[3] / size, size});
  const bool is_depth_first = call.choice("mode", {"DCR", "CRD"}) == "DCR";
  return as_image(blocks, is_depth_first ? Axes{0, 2, 4, 3, 5, 1} : Axes{0, 2, 4, 1, 3, 5},
                  {shape[0], shape[2] / size, shape[3] / size, shape[1] * size * size});
}

Values dropout(const Call& call) {
  if (call.has(2) && uniform_value(call.known(2)) != 0.0F && uniform_value(call.input_or(1, 0.5)) != 0.0F) {
    refuse("it is in training mode; export the model for inference");
  }
  const Type mask_type = call.opset < 10 ? call[0].type : Type::boolean;
  return {call[0], broadcast(cast(1.0, mask_type), call[0].shape)};
}

}  // namespace

Operators shape_operators() {
  return {
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Range", range},
      {"Shape", shape_of},
      {"Size", [](const Call& call) { return integer_constant({}, {call[0].size()}); }},
      {"Identity", [](const Call& call) { return call.tensor_or_sequence(0); }},
      {"Dropout", nullptr, dropout},
      {"Reshape", reshape_node},
      {"Flatten", flatten},
      {"Squeeze", squeeze},
      {"Unsqueeze", [](const Call& call) { return unsqueeze(call[0], call.list_or_input("axes", 1)); }},
      {"Transpose", transpose_node},
      {"Expand", expand},
      {"DepthToSpace", depth_to_space},
      {"SpaceToDepth", space_to_depth},
  };
}

}  // namespace pimcycle::lowering
