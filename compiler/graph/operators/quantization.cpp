// Quantize and Dequantize, and the operators on levels, which are those on reals with such nodes around them.
#include "compiler/graph/lowering/levels.h"
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

Grid own_grid(const Call& call) {
  const int64_t axis = call.integer("axis", 1);
  const int64_t block = call.integer("block_size", 0);
  const auto unblocked = [&](const Value& parameter) {
    if (block <= 0 || parameter.size() <= 1) return parameter;
    std::vector<int64_t> positions = count_up(0, call[0].length(axis));
    for (int64_t& position : positions) position /= block;
    return take(parameter, axis, positions);
  };
  return grid_along(unblocked(call[1]), unblocked(call.input_or(2, 0.0)), axis, call[0].rank());
}

Type output_type(const Call& call, Type fallback) {
  const int64_t asked = call.integer("output_dtype", 0);
  return asked > 0 ? type_info(asked).type : fallback;
}

Value quantize_node(const Call& call) {
  const Type asked = output_type(call, Type::uint8);
  return quantize(call[0], own_grid(call), call.has(2) ? call[2].type : asked);
}

Value dequantize_node(const Call& call) {
  return retyped(dequantize(call[0], own_grid(call)), output_type(call, call[1].type));
}

Values dynamic_quantize(const Call& call) {
  const Grid grid = grid_spanning(call[0]);
  return {quantize(call[0], grid, Type::uint8), grid.scale, retyped(grid.zero_point, Type::uint8)};
}

// The reals of an input that its scale and zero point follow.
Value operand(const Call& call, int64_t input, int64_t axis = 0) {
  return dequantize(call[input], grid_along(call[input + 1], call.input_or(input + 2, 0.0), axis, call[input].rank()));
}

// Quantizes with the scale in that input and the zero point in the next.
Value result(const Call& call, const Value& value, int64_t scale, int64_t first_levels = 0) {
  return quantize(value, grid_along(call[scale], call.input_or(scale + 1, 0.0), 0, value.rank()),
                  call.input_or(scale + 1, call[first_levels]).type);
}

// A bias is in steps of the product of both operands' scales.
Value bias(const Call& call, int64_t input) {
  const Value steps = call[1] * call[4];
  const Value levels = broadcast(call[input], broadcast_shape(call[input].shape, steps.shape));
  return dequantize(levels, grid_along(steps, 0.0, -1, levels.rank()));
}

Value linear_conv(const Call& call) {
  Call::Inputs inputs{operand(call, 0), operand(call, 3)};
  if (call.has(8)) inputs.emplace_back(bias(call, 8));
  return result(call, call.as("Conv", inputs), 6);
}

Value linear_gemm(const Call& call) {
  Call::Inputs inputs{operand(call, 0), operand(call, 3, call.flag("transB") ? 0 : 1)};
  if (call.has(6)) inputs.emplace_back(bias(call, 6) * call.real("alpha", 1));
  const Value product = call.as("Gemm", inputs);
  return call.has(7) ? result(call, product, 7) : product;
}

Value linear_concat(const Call& call) {
  Call::Inputs parts;
  for (int64_t input = 2; input < call.input_count; input += 3) parts.emplace_back(operand(call, input));
  return result(call, call.as("Concat", parts), 0, 2);
}

Value linear_unary(const Call& call, std::string_view op) {
  const Axes order = call.flag("channels_last") ? channels_last(call[0].rank()) : count_up(0, call[0].rank());
  return result(call, transpose(call.as(op, {transpose(operand(call, 0), inverse(order))}), order), 3);
}

Value linear_softmax(const Call& call) {
  const int64_t axis = checked_axis(call.integer("axis", -1), call[0].rank());
  const Axes axes = count_up(axis, call.integer("opset") < 13 ? call[0].rank() : axis + 1);
  return result(call, softmax(operand(call, 0), axes), 3);
}

// The levels in an input, less the zero point two inputs on.
Value centred(const Call& call, int64_t input, int64_t axis) {
  return dequantize(call[input], grid_along(1.0, call.input_or(input + 2, 0.0), axis, call[input].rank()));
}

}  // namespace

Operators quantization_operators() {
  return {
      {"QuantizeLinear", quantize_node},
      {"DequantizeLinear", dequantize_node},
      {"DynamicQuantizeLinear", nullptr, dynamic_quantize},
      {"QLinearConv", linear_conv},
      {"QLinearMatMul",
       [](const Call& call) { return result(call, matmul(operand(call, 0, -2), operand(call, 3, -1)), 6); }},
      {"ConvInteger",
       [](const Call& call) {
         return retyped(call.as("Conv", {centred(call, 0, 1), centred(call, 1, 0)}), Type::int32);
       }},
      {"MatMulInteger",
       [](const Call& call) { return retyped(matmul(centred(call, 0, -2), centred(call, 1, -1)), Type::int32); }},

      // ONNX Runtime's quantizer writes these where the standard has nothing.
      {"com.microsoft.QuantizeLinear", quantize_node},
      {"com.microsoft.DequantizeLinear", dequantize_node},
      {"com.microsoft.QGemm", linear_gemm},
      {"com.microsoft.QLinearConcat", linear_concat},
      {"com.microsoft.QLinearSoftmax", linear_softmax},
      {"com.microsoft.QLinearAdd",
       [](const Call& call) { return result(call, operand(call, 0) + operand(call, 3), 6); }},
      {"com.microsoft.QLinearMul",
       [](const Call& call) { return result(call, operand(call, 0) * operand(call, 3), 6); }},
      {"com.microsoft.QLinearWhere",
       [](const Call& call) { return result(call, where(call[0], operand(call, 1), operand(call, 4)), 7, 1); }},
      {"com.microsoft.QLinearSigmoid", [](const Call& call) { return linear_unary(call, "Sigmoid"); }},
      {"com.microsoft.QLinearLeakyRelu", [](const Call& call) { return linear_unary(call, "LeakyRelu"); }},
      {"com.microsoft.QLinearAveragePool", [](const Call& call) { return linear_unary(call, "AveragePool"); }},
      {"com.microsoft.QLinearGlobalAveragePool",
       [](const Call& call) { return linear_unary(call, "GlobalAveragePool"); }},
  };
}

}  // namespace pimcycle::lowering
