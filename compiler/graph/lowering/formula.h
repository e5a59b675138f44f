// Elementwise arithmetic on values, with broadcasting. Constants are folded; anything else adds Map operations, in
// the memory order of the operands. Base instructions are used wherever they suffice.
#pragma once

#include "compiler/graph/lowering/value.h"

namespace pimcycle::lowering {

// The result is as wide as the widest operand, unless `bits` says otherwise. In integer arithmetic, a constant is as
// wide as an input of its type.
Value map(Opcode op, const Value& operand);
Value map(Opcode op, const Value& first, const Value& second, int32_t bits = 0);

// The same numbers at another width, or at the one that their type has on the chip.
Value with_bits(const Value& value, int32_t bits);
Value narrowed(const Value& value);

// The same numbers under another type; `cast` also changes them as ONNX does.
Value retyped(const Value& value, Type type);
Value cast(const Value& value, Type type);

Value operator+(const Value& first, const Value& second);
Value operator-(const Value& first, const Value& second);
Value operator*(const Value& first, const Value& second);
Value operator/(const Value& first, const Value& second);
Value operator-(const Value& operand);

Value relu(const Value& operand);
Value absolute(const Value& operand);
Value maximum(const Value& first, const Value& second);
Value minimum(const Value& first, const Value& second);
Value clip(const Value& operand, const Value& low, const Value& high);
Value power(const Value& base, const Value& exponent);
Value truncate(const Value& operand);

Value less(const Value& first, const Value& second);
Value equal(const Value& first, const Value& second);
Value logical_not(const Value& operand);
Value where(const Value& condition, const Value& if_true, const Value& if_false);

}  // namespace pimcycle::lowering
