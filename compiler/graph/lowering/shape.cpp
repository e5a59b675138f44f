#include "compiler/graph/lowering/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace pimcycle::lowering {

int64_t element_count(const Shape& shape) {
  if (std::ssize(shape) > kMaxRank) refuse("a tensor has {} axes, and the limit is {}", shape.size(), kMaxRank);
  int64_t count = 1;
  for (const int64_t length : shape) {
    if (length < 0) refuse("the shape {} has a negative length", describe(shape));
    if (length > kMaxElements / count) {
      refuse("a tensor of shape {} is past the limit of {} elements", describe(shape), kMaxElements);
    }
    count *= std::max<int64_t>(length, 1);
  }
  return contains(shape, 0) ? 0 : count;
}

void check_activation_limit(const Shape& shape) {
  if (element_count(shape) > kMaxActivations) {
    refuse("a tensor of shape {} is past the limit of {} elements", describe(shape), kMaxActivations);
  }
}

void check_passes(int64_t passes, int64_t elements_each, int64_t limit) {
  if (passes > kMaxPasses) refuse("unrolled, it is past the limit of {} passes", kMaxPasses);
  if ((passes - 1) * elements_each > limit) {
    refuse("its {} passes over {} elements are past the limit of {} in all", passes, elements_each, limit);
  }
}

std::string describe(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Axes count_up(int64_t first, int64_t end) {
  Axes axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape part(const Shape& shape, int64_t first, int64_t end) { return permuted(shape, count_up(first, end)); }

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape permuted(const Shape& shape, const Axes& order) {
  Shape result;
  for (const int64_t axis : order) {
    if (axis < 0 || axis >= std::ssize(shape)) refuse("the shape {} has too few axes", describe(shape));
    result.push_back(shape[axis]);
  }
  return result;
}

Axes inverse(const Axes& order) {
  Axes result(order.size());
  for (int64_t place = 0; place < std::ssize(order); ++place) result[order[place]] = place;
  return result;
}

Axes without(Axes axes, const Axes& unwanted) {
  std::erase_if(axes, [&](int64_t axis) { return contains(unwanted, axis); });
  return axes;
}

bool contains(const Axes& axes, int64_t axis) { return std::ranges::find(axes, axis) != axes.end(); }

Axes channels_last(int64_t rank) { return rank < 3 ? count_up(0, rank) : joined(joined({0}, count_up(2, rank)), {1}); }

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Shape broadcast_shape(const Shape& first, const Shape& second) {
  if (first.size() < second.size()) return broadcast_shape(second, first);
  Shape result = first;
  for (size_t axis = 0; axis < second.size(); ++axis) {
    int64_t& length = result[first.size() - second.size() + axis];
    if (length == 1) length = second[axis];
    if (second[axis] != 1 && second[axis] != length) {
      refuse("the shapes {} and {} do not broadcast", describe(first), describe(second));
    }
  }
  element_count(result);
  return result;
}

int64_t checked_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) refuse("axis {} is out of range for a tensor with {} axes", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Axes checked_axes(Axes axes, int64_t rank) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    *axis = checked_axis(*axis, rank);
    if (std::find(axes.begin(), axis, *axis) != axis) refuse("axis {} is named twice", *axis);
  }
  return axes;
}

const TypeInfo& type_info(int64_t onnx_number) {
  using enum Type;
  static constexpr TypeInfo kTypes[] = {
      {float32, "float32", 32},
      {int64, "int64", 64, true, INT64_MIN, INT64_MAX},
      {boolean, "bool", 8, true, 0, 1},
      {float16, "float16", 16},
      {bfloat16, "float32", 16},
      {float64, "float64", 64},
      {int4, "int8", 4, true, -8, 7},
      {uint4, "uint8", 4, true, 0, 15},
      {int8, "int8", 8, true, INT8_MIN, INT8_MAX},
      {uint8, "uint8", 8, true, 0, UINT8_MAX},
      {int16, "int16", 16, true, INT16_MIN, INT16_MAX},
      {uint16, "uint16", 16, true, 0, UINT16_MAX},
      {int32, "int32", 32, true, INT32_MIN, INT32_MAX},
      {uint32, "uint32", 32, true, 0, UINT32_MAX},
      {uint64, "uint64", 64, true, 0, INT64_MAX},
  };
  for (const TypeInfo& row : kTypes) {
    if (static_cast<int64_t>(row.type) == onnx_number) return row;
  }
  refuse("ONNX element type {} is not supported; export with integers or with floats of 16 bits or more", onnx_number);
}

}  // namespace pimcycle::lowering
