// Quantize and Dequantize: exact on ideal values, and the source of scales for quantized ones.
#include <algorithm>

#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

// A scale or zero point, shaped to broadcast over the data.
Value spread(const Call& call, const Value& parameter) {
  const int64_t axis = call.integer("axis", 1);
  const int64_t block = call.integer("block_size", 0);
  if (parameter.size() == 0) refuse("its scale or zero point has no elements");
  const Value real = retyped(parameter, Type::float32);
  if (real.size() == 1) return reshape(real, {});
  if (block <= 0) return along_axis(real, axis, call[0].rank());
  std::vector<int64_t> positions = count_up(0, call[0].length(axis));
  for (int64_t& position : positions) position /= block;
  return take(real, axis, positions);
}

// Tells the graph that the value is `scale` times a level of that type less the zero point.
Value hinted(const Value& value, const Value& scale, const Value& zero_point, Type type) {
  const TypeInfo& levels = type_info(type);
  if (value.is_constant() || !scale.is_known() || !zero_point.is_known() || levels.bits > 16) return value;
  const ValueRange range{std::ranges::min(reals((static_cast<double>(levels.lowest) - zero_point) * scale)),
                         std::ranges::max(reals((static_cast<double>(levels.highest) - zero_point) * scale)),
                         uniform_value(scale).value_or(0)};
  value.storage->builder->hint(value, range);
  return value;
}

Value quantize(const Call& call) {
  const int64_t asked = call.integer("output_dtype", 0);
  const TypeInfo& type = call.has(2) ? type_info(call[2].type) : asked > 0 ? type_info(asked) : type_info(Type::uint8);
  if (!type.is_integer || call[0].size() == 0) refuse("it needs some data, and an integer type to quantize to");
  const Value scale = spread(call, call[1]);
  const Value zero_point = spread(call, call.input_or(2, 0.0));
  const auto as_levels = [&](const Value& value) { return hinted(value, 1.0, zero_point, type.type); };

  const Value x = hinted(retyped(call[0], Type::float32), scale, zero_point, type.type);
  Value levels = as_levels(map(Opcode::vround, as_levels(map(Opcode::vvdiv, x, scale))));
  levels = as_levels(maximum(levels, static_cast<double>(type.lowest) - zero_point));
  const Value highest = static_cast<double>(type.highest) - zero_point;
  // Unlike `minimum`, this negates nothing, so every step stays within the levels.
  levels = levels.is_constant() ? minimum(levels, highest)
                                : as_levels(levels - as_levels(relu(as_levels(levels - highest))));
  return retyped(uniform_value(zero_point) == 0.0F ? levels : hinted(levels + zero_point, 1.0, 0.0, type.type),
                 type.type);
}

Value dequantize(const Call& call) {
  const int64_t asked = call.integer("output_dtype", 0);
  if (call[0].size() == 0) refuse("a tensor of shape {} has no elements", describe(call[0].shape));
  const Type type = call[0].type;
  const Value scale = spread(call, call[1]);
  const Value zero_point = spread(call, call.input_or(2, 0.0));
  Value levels = hinted(retyped(call[0], Type::float32), 1.0, 0.0, type);
  if (uniform_value(zero_point) != 0.0F) levels = hinted(levels - zero_point, 1.0, zero_point, type);
  return retyped(hinted(narrowed(levels * scale), scale, zero_point, type),
                 asked > 0 ? type_info(asked).type : call[1].type);
}

}  // namespace

Operators quantization_operators() { return {{"QuantizeLinear", quantize}, {"DequantizeLinear", dequantize}}; }

}  // namespace pimcycle::lowering
