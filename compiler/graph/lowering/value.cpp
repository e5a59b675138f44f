#include "compiler/graph/lowering/value.h"

#include <algorithm>
#include <cmath>

namespace pimcycle::lowering {
namespace {

thread_local int64_t copied = 0;

struct Loop {
  int64_t count = 1;
  int64_t source_stride = 0;
  int64_t target_stride = 0;
};

// The loops that visit a value in row-major order, innermost first, with neighbours merged where they can be.
std::vector<Loop> loops_over(const Value& value) {
  std::vector<Loop> loops;
  int64_t target_stride = 1;
  for (int64_t axis = value.rank() - 1; axis >= 0; --axis) {
    if (value.shape[axis] == 1) continue;
    if (!loops.empty() && value.strides[axis] == loops.back().count * loops.back().source_stride) {
      loops.back().count *= value.shape[axis];
    } else {
      loops.push_back({value.shape[axis], value.strides[axis], target_stride});
    }
    target_stride *= value.shape[axis];
  }
  return loops;
}

template <typename T, typename Read>
void copy_loops(const std::vector<Loop>& loops, size_t depth, int64_t source, T* target, const Read& read) {
  const Loop loop = loops[depth];
  if (depth == 0) {
    for (int64_t i = 0; i < loop.count; ++i) target[i] = read(source + i * loop.source_stride);
    return;
  }
  for (int64_t i = 0; i < loop.count; ++i) {
    copy_loops(loops, depth - 1, source + i * loop.source_stride, target + i * loop.target_stride, read);
  }
}

template <typename T, typename Read>
std::vector<T> gather(const Value& value, const Read& read) {
  std::vector<T> result(value.size());
  if (result.empty()) return result;
  copied += value.size();
  std::vector<Loop> loops = loops_over(value);
  if (loops.empty()) loops.emplace_back();

  // A transposition goes one cache line of the target at a time, and otherwise follows the source.
  constexpr int64_t kLine = 16;
  const Loop inner = loops[0];
  const int64_t strip = std::abs(inner.source_stride) > kLine ? kLine : inner.count;
  if (strip < inner.count) std::ranges::sort(loops.begin() + 1, loops.end(), {}, &Loop::source_stride);
  for (int64_t done = 0; done < inner.count; done += strip) {
    loops[0].count = std::min(strip, inner.count - done);
    copy_loops(loops, loops.size() - 1, value.offset + done * inner.source_stride, result.data() + done, read);
  }
  return result;
}

int64_t truncated(float real) {
  constexpr float kLargest = 0x1.fffffep62F;
  return std::isnan(real) ? 0 : static_cast<int64_t>(std::clamp(real, -kLargest, kLargest));
}

Value window_on(const Value& value, Shape shape, Shape strides, int64_t offset) {
  if (element_count(shape) == 0) return {std::move(shape), value.type, {}};
  Value result = value;
  result.shape = std::move(shape);
  result.strides = std::move(strides);
  result.offset = offset;
  result.padding = nullptr;
  result.opposite = nullptr;
  return result;
}

// The strides under which the same storage has the new shape, if there are any.
std::optional<Shape> reshaped_strides(const Value& value, const Shape& shape) {
  Shape strides(shape.size());
  int64_t axis = std::ssize(shape) - 1;
  int64_t stride = 1;
  for (const Loop& loop : loops_over(value)) {
    int64_t covered = 1;
    for (; covered < loop.count; covered *= shape[axis--]) strides[axis] = covered * loop.source_stride;
    if (covered != loop.count) return std::nullopt;
    stride = std::max(stride, std::abs(covered * loop.source_stride));
  }
  for (; axis >= 0; --axis) strides[axis] = stride;
  return strides;
}

}  // namespace

Value::Value(double scalar) : Value({}, Type::float32, {.reals = {static_cast<float>(scalar)}}) {}

Value::Value(Shape dense_shape, Type element_type, Storage elements)
    : shape(std::move(dense_shape)), type(element_type), storage(std::make_shared<Storage>(std::move(elements))) {
  element_count(shape);
  strides = dense_strides(shape);
}

bool Value::is_dense() const {
  const std::vector<Loop> loops = loops_over(*this);
  return loops.empty() || (loops.size() == 1 && loops[0].source_stride == 1);
}

bool Value::is_broadcast() const {
  return std::ranges::any_of(loops_over(*this), [](const Loop& loop) { return loop.source_stride == 0; });
}

Value real_constant(Shape shape, std::vector<float> elements) {
  return {std::move(shape), Type::float32, {.reals = std::move(elements)}};
}

Value integer_constant(Shape shape, std::vector<int64_t> elements, Type type) {
  return {std::move(shape), type, {.integers = std::move(elements)}};
}

std::vector<float> reals(const Value& value) {
  const Storage& storage = *value.storage;
  if (!value.is_constant()) throw Bug("only a constant has known elements");
  if (storage.reals.empty()) {
    return gather<float>(value, [&](int64_t at) { return static_cast<float>(storage.integers[at]); });
  }
  return gather<float>(value, [elements = storage.reals.data()](int64_t at) { return elements[at]; });
}

std::vector<int64_t> integers(const Value& value) {
  const Storage& storage = *value.storage;
  if (!value.is_constant()) check_activation_limit(value.shape);
  if (storage.tensor >= 0) {
    return gather<int64_t>(value, [base = int64_t{storage.tensor} << kOffsetBits](int64_t at) { return base + at; });
  }
  if (storage.integers.empty()) return gather<int64_t>(value, [&](int64_t at) { return truncated(storage.reals[at]); });
  return gather<int64_t>(value, [elements = storage.integers.data()](int64_t at) { return elements[at]; });
}

int64_t elements_copied() { return copied; }

std::optional<float> uniform_value(const Value& value) {
  if (!value.is_known() || value.size() == 0) return std::nullopt;
  const std::vector<float> elements = reals(value);
  const bool is_uniform = std::ranges::all_of(elements, [&](float element) { return element == elements[0]; });
  return is_uniform ? std::optional(elements[0]) : std::nullopt;
}

Axes memory_order(const Value& value) {
  Axes order = count_up(0, value.rank());
  if (value.is_broadcast()) return order;
  // An axis of length one has the stride of the axis outside it.
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t axis) {
    return std::pair(std::abs(value.strides[axis]), value.shape[axis] > 1);
  });
  return order;
}

Value transpose(const Value& value, const Axes& order) {
  if (std::ssize(order) != value.rank()) {
    refuse("a tensor of shape {} should have {} axes", describe(value.shape), order.size());
  }
  const Axes axes = checked_axes(order, value.rank());
  return window_on(value, permuted(value.shape, axes), permuted(value.strides, axes), value.offset);
}

Value swap_last_axes(const Value& value) { return transpose(value, joined(count_up(0, value.rank() - 2), {-1, -2})); }

Value reshape(const Value& value, const Shape& shape) {
  if (element_count(shape) != value.size()) {
    refuse("a tensor of shape {} cannot take the shape {}", describe(value.shape), describe(shape));
  }
  if (value.size() == 0) return {shape, value.type, {}};
  if (const auto strides = reshaped_strides(value, shape)) return window_on(value, shape, *strides, value.offset);
  Storage copy{.builder = value.storage->builder, .bits = value.storage->bits, .is_missing = value.storage->is_missing};
  if (value.storage->reals.empty()) {
    copy.integers = integers(value);
  } else {
    copy.reals = reals(value);
  }
  return {shape, value.type, std::move(copy)};
}

Value unsqueeze(const Value& value, const Axes& axes) {
  const int64_t rank = value.rank() + std::ssize(axes);
  const Axes added = checked_axes(axes, rank);
  Shape shape;
  auto next = value.shape.begin();
  for (int64_t axis = 0; axis < rank; ++axis) shape.push_back(contains(added, axis) ? 1 : *next++);
  return reshape(value, shape);
}

Value broadcast(const Value& value, const Shape& shape) {
  if (broadcast_shape(value.shape, shape) != shape) {
    refuse("the shape {} does not broadcast to {}", describe(value.shape), describe(shape));
  }
  const Value raised = unsqueeze(value, count_up(0, std::ssize(shape) - value.rank()));
  Shape strides = raised.strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (raised.shape[axis] != shape[axis]) strides[axis] = 0;
  }
  return window_on(raised, shape, strides, raised.offset);
}

Value slice(const Value& value, int64_t axis, int64_t start, int64_t count, int64_t step) {
  axis = checked_axis(axis, value.rank());
  Shape shape = value.shape;
  Shape strides = value.strides;
  shape[axis] = count;
  if (element_count(shape) == 0) return {shape, value.type, {}};
  if (count == 1) step = 1;
  const int64_t last = start + (count - 1) * step;
  if (std::min(start, last) < 0 || std::max(start, last) >= value.shape[axis]) {
    refuse("axis {} of a tensor of shape {} is too short", axis, describe(value.shape));
  }
  strides[axis] *= step;
  return window_on(value, shape, strides, value.offset + start * value.strides[axis]);
}

Value along_axis(const Value& vector, int64_t axis, int64_t rank) {
  Shape shape(rank, 1);
  shape[checked_axis(axis, rank)] = vector.size();
  return reshape(vector, shape);
}

}  // namespace pimcycle::lowering
