// One vector instruction over whole values: folded, or added to the graph.
#include <algorithm>
#include <cmath>

#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/lowering/formula.h"
#include "compiler/target/arithmetic.h"

namespace pimcycle::lowering {
namespace {

// Past this many elements, a constant that repeats within itself is kept small and read through a view.
constexpr int64_t kLongestRepeatedConstant = 4096;

// Exact where floats would not be: shape arithmetic uses numbers up to 2^63.
std::optional<int64_t> fold_integers(Opcode op, int64_t a, int64_t b) {
  switch (op) {
    using enum Opcode;
    case vvadd:
      return static_cast<uint64_t>(a) + static_cast<uint64_t>(b);
    case vvsub:
      return static_cast<uint64_t>(a) - static_cast<uint64_t>(b);
    case vvmul:
      return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
    case vvdiv:
      if (b == 0) refuse("an integer is divided by zero");
      return b == -1 ? -static_cast<uint64_t>(a) : a / b;
    case vvmax:
      return std::max(a, b);
    case vvless:
      return a < b;
    case vvequal:
      return a == b;
    case vvmask:
      return b != 0 ? a : 0;
    default:
      return std::nullopt;
  }
}

Value fold(Opcode op, const Value& first, const Value& second, Type type) {
  Storage result{.is_missing = first.storage->is_missing || second.storage->is_missing};
  if (is_integer(type) && fold_integers(op, 1, 1)) {
    result.integers = integers(first);
    const std::vector<int64_t> others = integers(second);
    for (size_t i = 0; i < others.size(); ++i) {
      result.integers[i] = fold_integers(op, result.integers[i], others[i]).value_or(0);
    }
    return {first.shape, type, std::move(result)};
  }
  result.reals = reals(first);
  apply(op, result.reals.data(), reals(second).data(), result.reals.data(), first.size());
  return retyped({first.shape, Type::float32, std::move(result)}, type);
}

// The shortest part of a constant that repeats to fill it.
Value period_of(Value constant) {
  for (int64_t axis = 0; axis < constant.rank() && (constant.strides[axis] == 0 || constant.shape[axis] == 1); ++axis) {
    constant = slice(constant, axis, 0, 1);
  }
  return constant;
}

Value emit_map(Opcode op, Values operands, Type type, int32_t bits) {
  const Value leader = std::ranges::max(operands, {}, [](const Value& operand) {
    return std::tuple(!operand.is_constant(), !operand.is_broadcast(), operand.storage->tensor >= 0);
  });
  Builder& builder = *leader.storage->builder;
  const Axes order = memory_order(leader);
  Extent extent = extent_of(leader.shape, order);
  if (const auto tensor = builder.whole_tensor(transpose(leader, order)))
    extent = builder.graph.tensors[*tensor].extent;

  int32_t input_bits = 0;
  for (const Value& operand : operands) {
    const bool is_exact = operand.is_constant() && is_integer(operand.type) && is_integer(type);
    input_bits = std::max(input_bits, is_exact ? builder.bits_for(operand.type) : operand.storage->bits);
  }
  Operation operation{Map{op}};
  for (const Value& operand : operands) {
    if (operand.is_constant()) {
      const Value period = period_of(transpose(operand, order));
      const bool is_wasteful = period.is_broadcast() && period.size() > kLongestRepeatedConstant;
      operation.inputs.push_back(
          is_wasteful ? builder.read(builder.place(transpose(operand, order), input_bits), extent, input_bits)
                      : builder.read(period, {1, 1, period.size()}, input_bits));
    } else {
      operation.inputs.push_back(builder.read(transpose(with_bits(operand, input_bits), order), extent, input_bits));
    }
  }
  const Value result =
      builder.emit(operation, permuted(leader.shape, order), type, extent, bits > 0 ? bits : input_bits);
  return transpose(result, inverse(order));
}

Value map_values(Opcode op, Values operands, int32_t bits) {
  const Shape shape = broadcast_shape(operands.front().shape, operands.back().shape);
  // A scalar that a formula writes as a C++ number takes the other operand's type.
  const bool first_is_literal = operands.front().is_constant() && operands.front().rank() == 0 &&
                                op != Opcode::vvmask && op != Opcode::vvpow && operands.front().type == Type::float32;
  const bool masks_integers = operands.front().type == Type::boolean && is_integer(operands.back().type);
  const Type type = first_is_literal || masks_integers ? operands.back().type : operands.front().type;
  if (element_count(shape) == 0) return {shape, type, {}};

  // What every operand repeats is computed once.
  for (Value& operand : operands) operand = broadcast(operand, shape);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (operands.front().strides[axis] != 0 || operands.back().strides[axis] != 0) continue;
    for (Value& operand : operands) operand = slice(operand, axis, 0, 1);
  }
  const bool is_constant = std::ranges::all_of(operands, &Value::is_constant);
  return broadcast(is_constant ? fold(op, operands.front(), operands.back(), type) : emit_map(op, operands, type, bits),
                   shape);
}

}  // namespace

Value map(Opcode op, const Value& operand) { return map_values(op, {operand}, 0); }

Value map(Opcode op, const Value& first, const Value& second, int32_t bits) {
  return map_values(op, {first, second}, bits);
}

Value with_bits(const Value& value, int32_t bits) {
  return value.is_constant() || value.storage->bits == bits ? value : map(Opcode::vvmul, value, 1.0, bits);
}

Value narrowed(const Value& value) {
  return value.is_constant() ? value : with_bits(value, value.storage->builder->bits_for(value.type));
}

Value retyped(const Value& value, Type type) {
  if (value.is_constant() && is_integer(type) != is_integer(value.type)) {
    Storage converted{.is_missing = value.storage->is_missing};
    if (is_integer(type)) {
      converted.integers = integers(value);
    } else {
      converted.reals = reals(value);
    }
    return {value.shape, type, std::move(converted)};
  }
  Value result = value;
  result.type = type;
  return result;
}

}  // namespace pimcycle::lowering
