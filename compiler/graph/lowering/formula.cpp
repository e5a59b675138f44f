#include "compiler/graph/lowering/formula.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/graph/lowering/builder.h"

namespace pimcycle::lowering {
namespace {

using enum Opcode;

Value compare(Opcode op, const Value& first, const Value& second) {
  const Builder* builder = first.is_constant() ? second.storage->builder : first.storage->builder;
  return retyped(map(op, first, second, builder != nullptr ? builder->bits_for(Type::boolean) : 0), Type::boolean);
}

bool is_finite_constant(const Value& value) {
  return value.is_constant() && std::ranges::all_of(reals(value), [](float real) { return std::isfinite(real); });
}

// The value where the condition holds, and zero elsewhere.
Value masked(const Value& value, const Value& condition) {
  if (is_finite_constant(value)) return retyped(value * condition, value.type);
  const Builder* builder = value.is_constant() ? condition.storage->builder : value.storage->builder;
  if (builder == nullptr) return map(vvmask, value, condition);
  // Without vvmask, multiplying is right only for finite values; those that the chip computes are taken to be.
  return map(builder->base_isa && !value.is_constant() ? vvmul : vvmask, value, condition);
}

// With a known condition, choosing only moves data.
Value choose(const Value& condition, const Value& if_true, const Value& if_false, const Shape& shape) {
  if (const auto always = uniform_value(condition)) return broadcast(*always != 0 ? if_true : if_false, shape);
  const Axes order = memory_order(broadcast(if_true.is_constant() ? if_false : if_true, shape));
  const auto flat = [&](const Value& value) {
    return reshape(transpose(broadcast(value, shape), order), {element_count(shape)});
  };
  std::vector<int64_t> positions = integers(flat(condition));
  for (int64_t i = 0; i < std::ssize(positions); ++i) positions[i] = positions[i] != 0 ? i : i + std::ssize(positions);
  const Value chosen = take(concat({flat(if_true), flat(if_false)}, 0), 0, positions);
  return transpose(reshape(chosen, permuted(shape, order)), inverse(order));
}

// Integers wrap around as C's do.
Value wrapped(const Value& value, const TypeInfo& type) {
  if (type.bits == 64) return retyped(value, type.type);
  const int64_t span = int64_t{1} << type.bits;
  Storage storage{.integers = integers(value), .is_missing = value.storage->is_missing};
  for (int64_t& element : storage.integers) {
    element &= span - 1;
    if (element > type.highest) element -= span;
  }
  return {value.shape, type.type, std::move(storage)};
}

}  // namespace

Value cast(const Value& value, Type type) {
  if (type == value.type) return value;
  if (type == Type::boolean) return logical_not(equal(value, 0.0));
  const TypeInfo& from = type_info(value.type);
  const TypeInfo& to = type_info(type);
  if (value.is_constant()) return to.is_integer ? wrapped(value, to) : retyped(value, type);
  if (to.is_integer && !from.is_integer) {
    return retyped(truncate(with_bits(value, value.storage->builder->bits_for(type))), type);
  }
  if (to.is_integer && to.bits <= 16 && (from.lowest < to.lowest || from.highest > to.highest)) {
    const Value real = retyped(with_bits(value, kIndexBits), Type::float32);
    const double span = std::exp2(to.bits);
    return narrowed(retyped(real - map(vfloor, (real - static_cast<double>(to.lowest)) / span) * span, type));
  }
  return narrowed(retyped(value, type));
}

Value operator+(const Value& first, const Value& second) {
  return first.is_constant() && !second.is_constant() ? second + first : map(vvadd, first, second);
}

Value operator-(const Value& first, const Value& second) {
  return second.is_constant() && !first.is_constant() ? first + -second : map(vvsub, first, second);
}

Value operator*(const Value& first, const Value& second) {
  return first.is_constant() && !second.is_constant() ? second * first : map(vvmul, first, second);
}

Value operator/(const Value& first, const Value& second) {
  const bool is_whole = is_integer(first.type) && is_integer(second.type);
  if (first.is_constant() && second.is_constant()) return map(vvdiv, first, second);
  if (is_whole) return truncate(map(vvdiv, first, second));
  return second.is_constant() ? first * map(vrecip, retyped(second, Type::float32)) : map(vvdiv, first, second);
}

Value operator-(const Value& operand) { return operand * -1.0; }

Value relu(const Value& operand) { return map(vrelu, operand); }

Value absolute(const Value& operand) { return maximum(operand, -operand); }

Value maximum(const Value& first, const Value& second) {
  if (first.is_constant() && !second.is_constant()) return maximum(second, first);
  if (uniform_value(second) == 0.0F && !first.is_constant()) {
    return broadcast(relu(first), broadcast_shape(first.shape, second.shape));
  }
  return map(vvmax, first, second);
}

Value minimum(const Value& first, const Value& second) {
  if (first.is_constant() && second.is_constant()) return where(less(second, first), second, first);
  return -maximum(-first, -second);
}

Value clip(const Value& operand, const Value& low, const Value& high) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const bool has_high = uniform_value(high).value_or(0) < kLargest;
  const bool has_low = uniform_value(low).value_or(0) > -kLargest;
  // The upper bound comes first, because its negation folds into a convolution before it.
  const Value capped = has_high ? minimum(operand, high) : operand;
  return has_low ? maximum(capped, has_high ? minimum(low, high) : low) : capped;
}

Value power(const Value& base, const Value& exponent) {
  const std::optional<float> uniform = uniform_value(exponent);
  Value raised = broadcast(base, broadcast_shape(base.shape, exponent.shape));
  if (uniform == 1.0F) return raised;
  if (uniform == 2.0F) return raised * raised;
  if (uniform == 3.0F) return raised * raised * raised;
  if (uniform == 4.0F) return power(raised * raised, 2.0);
  const Value result = uniform == 0.5F ? map(vsqrt, raised) : map(vvpow, base, exponent);
  return is_integer(base.type) && !result.is_constant() ? truncate(result) : result;
}

Value truncate(const Value& operand) { return map(vfloor, relu(operand)) - map(vfloor, relu(-operand)); }

Value less(const Value& first, const Value& second) { return compare(vvless, first, second); }

Value equal(const Value& first, const Value& second) { return compare(vvequal, first, second); }

Value logical_not(const Value& operand) {
  if (operand.opposite) return *operand.opposite;
  Value result = 1.0 - operand;
  result.opposite = std::make_shared<Value>(operand);
  return result;
}

Value where(const Value& condition, const Value& if_true, const Value& if_false) {
  const Shape shape = broadcast_shape(condition.shape, broadcast_shape(if_true.shape, if_false.shape));
  if (element_count(shape) == 0) return {shape, if_true.type, {}};
  if (condition.is_known()) return choose(condition, if_true, if_false, shape);
  if (uniform_value(if_false) == 0.0F) return broadcast(masked(if_true, condition), shape);
  const Value otherwise = masked(if_false, logical_not(condition));
  return uniform_value(if_true) == 0.0F ? broadcast(otherwise, shape) : masked(if_true, condition) + otherwise;
}

}  // namespace pimcycle::lowering
