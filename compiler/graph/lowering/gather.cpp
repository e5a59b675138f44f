// concat and take: the two moves that no strides can express. On constants they copy elements, and on anything else
// places. Both keep their operand's memory order.
#include <algorithm>

#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/lowering/formula.h"

namespace pimcycle::lowering {
namespace {

template <typename T>
std::vector<T> elements_of(const Value& value) {
  if constexpr (std::is_same_v<T, float>) {
    return reals(value);
  } else {
    return integers(value);
  }
}

template <typename T>
std::vector<T> interleave(const Values& parts, int64_t outer, int64_t size) {
  std::vector<T> result(size);
  int64_t start = 0;
  for (const Value& piece : parts) {
    const std::vector<T> elements = elements_of<T>(piece);
    const int64_t chunk = std::ssize(elements) / outer;
    for (int64_t i = 0; i < outer; ++i) {
      std::copy_n(elements.begin() + i * chunk, chunk, result.begin() + i * (size / outer) + start);
    }
    start += chunk;
  }
  return result;
}

template <typename T>
std::vector<T> pick(const Value& value, int64_t axis, const std::vector<int64_t>& positions) {
  const std::vector<T> elements = elements_of<T>(value);
  const int64_t length = value.shape[axis];
  const int64_t inner = dense_strides(value.shape)[axis];
  std::vector<T> result;
  result.reserve(elements.size() / length * positions.size());
  for (auto block = elements.begin(); block != elements.end(); block += length * inner) {
    for (const int64_t position : positions) {
      const auto first = block + (position < 0 ? length - 1 : position) * inner;
      result.insert(result.end(), first, first + inner);
    }
  }
  return result;
}

Storage empty_like(const Value& value, const Shape& shape) {
  if (!value.is_constant()) check_activation_limit(shape);
  return {.builder = value.storage->builder, .bits = value.storage->bits, .is_missing = value.storage->is_missing};
}

}  // namespace

Value concat(Values parts, int64_t axis) {
  if (parts.empty()) refuse("there is nothing to concatenate");
  if (std::ranges::any_of(parts, &Value::size)) std::erase_if(parts, [](const Value& v) { return v.size() == 0; });
  axis = checked_axis(axis, parts[0].rank());
  Shape shape = parts[0].shape;
  int64_t total = 0;
  for (const Value& piece : parts) {
    shape[axis] = piece.length(axis);
    if (piece.shape != shape) {
      refuse("the shapes {} and {} differ outside axis {}", describe(parts[0].shape), describe(piece.shape), axis);
    }
    total += shape[axis];
  }
  shape[axis] = total;
  const int64_t size = element_count(shape);
  if (parts.size() == 1) return parts[0];
  if (size == 0) return {shape, parts[0].type, {}};

  const Value leader =
      std::ranges::max(parts, {}, [](const Value& piece) { return std::pair(piece.storage->bits, piece.size()); });
  const Axes order = memory_order(leader);
  Storage storage = empty_like(leader, shape);
  for (Value& piece : parts) {
    storage.is_missing |= piece.storage->is_missing;
    piece = transpose(piece, order);
    if (storage.builder != nullptr) {
      piece = piece.is_constant() ? storage.builder->place(piece, storage.bits) : with_bits(piece, storage.bits);
    }
  }
  shape = permuted(shape, order);
  const int64_t outer = element_count(part(shape, 0, inverse(order)[axis]));
  if (leader.is_constant() && !is_integer(leader.type)) {
    storage.reals = interleave<float>(parts, outer, size);
  } else {
    storage.integers = interleave<int64_t>(parts, outer, size);
  }
  return transpose({shape, leader.type, std::move(storage)}, inverse(order));
}

Value stack(Values parts, int64_t axis) {
  for (Value& piece : parts) piece = unsqueeze(piece, {axis});
  return concat(std::move(parts), axis);
}

Value take(const Value& value, int64_t axis, const std::vector<int64_t>& positions, const Value& fill) {
  axis = checked_axis(axis, value.rank());
  if (positions == count_up(0, value.shape[axis])) return value;
  Shape shape = value.shape;
  shape[axis] = std::ssize(positions);
  if (element_count(shape) == 0) return {shape, value.type, {}};
  if (std::ranges::max(positions) >= value.shape[axis] || std::ranges::min(positions) < -1) {
    refuse("an index is out of range for axis {} of a tensor of shape {}", axis, describe(value.shape));
  }

  const Axes order = memory_order(value);
  Value source = value;
  if (contains(positions, -1)) {
    Shape border = value.shape;
    border[axis] = 1;
    source = concat({value, broadcast(cast(reshape(fill, {}), value.type), border)}, axis);
  }
  source = transpose(source, order);
  Storage storage = empty_like(source, shape);
  if (source.storage->reals.empty()) {
    storage.integers = pick<int64_t>(source, inverse(order)[axis], positions);
  } else {
    storage.reals = pick<float>(source, inverse(order)[axis], positions);
  }
  return transpose({permuted(shape, order), value.type, std::move(storage)}, inverse(order));
}

}  // namespace pimcycle::lowering
