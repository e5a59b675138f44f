// Functions of one element.
#include <cmath>
#include <limits>
#include <numbers>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

using enum Opcode;

template <Opcode kOp>
Value instruction(const Call& call) {
  return map(kOp, call[0]);
}

Value leaky_relu(const Value& x, const Value& slope) {
  const std::optional<float> uniform = uniform_value(slope);
  if (uniform && *uniform > 0 && *uniform <= 1) return maximum(x, x * slope);
  return relu(x) - relu(-x) * slope;
}

Value clip_node(const Call& call) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  return clip(call[0], call.input_or(1, call.real("min", -kLargest)), call.input_or(2, call.real("max", kLargest)));
}

// clip(alpha x + beta, 0, 1)
Value hard_sigmoid(const Value& x, double alpha, double beta) { return relu(1.0 - relu(x * -alpha + (1 - beta))); }

Value swish(const Call& call) {
  const float alpha = call.real("alpha", 1);
  return map(vsigm, alpha == 1 ? call[0] : call[0] * alpha) * call[0];
}

Value gelu(const Call& call) {
  const Value& x = call[0];
  if (call.choice("approximate", {"none", "tanh"}) == "none") {
    return (map(verf, x * (1 / std::numbers::sqrt2)) + 1.0) * x * 0.5;
  }
  // (1 + tanh(u)) / 2 is the sigmoid of 2u.
  const double factor = 2 * std::sqrt(2 / std::numbers::pi);
  return map(vsigm, (x * x * (0.044715 * factor) + factor) * x) * x;
}

Value elu(const Value& x, double alpha) { return relu(x) + (map(vexp, -relu(-x)) - 1.0) * alpha; }

Value celu(const Call& call) {
  const double alpha = call.real("alpha", 1);
  return relu(call[0]) + (map(vexp, relu(-call[0]) * (-1 / alpha)) - 1.0) * alpha;
}

Value softplus(const Value& x) { return relu(x) + map(vlog, map(vexp, -absolute(x)) + 1.0); }

Value hyperbolic_cosine(const Value& x) { return (map(vexp, x) + map(vexp, -x)) * 0.5; }

Value sign(const Call& call) { return cast(less(0.0, call[0]), call[0].type) - cast(less(call[0], 0.0), call[0].type); }

Value shrink(const Call& call) {
  const Value& x = call[0];
  const double threshold = call.real("lambd", 0.5);
  const double bias = call.real("bias", 0);
  return where(less(x, -threshold), x + bias, where(less(threshold, x), x - bias, 0.0));
}

Value is_infinite(const Call& call) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double nothing = std::numeric_limits<double>::quiet_NaN();
  return maximum(equal(call[0], call.flag("detect_positive", true) ? kInfinity : nothing),
                 equal(call[0], call.flag("detect_negative", true) ? -kInfinity : nothing));
}

}  // namespace

Operators activation_operators() {
  return {
      {"Relu", instruction<vrelu>},
      {"Sigmoid", instruction<vsigm>},
      {"Tanh", instruction<vtanh>},
      {"Erf", instruction<verf>},
      {"Erfc", [](const Call& call) { return 1.0 - map(verf, call[0]); }},  // not ONNX, but tf2onnx writes it
      {"Exp", instruction<vexp>},
      {"Log", instruction<vlog>},
      {"Sqrt", instruction<vsqrt>},
      {"Reciprocal", instruction<vrecip>},
      {"Sin", instruction<vsin>},
      {"Cos", instruction<vcos>},
      {"Tan", [](const Call& call) { return map(vsin, call[0]) / map(vcos, call[0]); }},
      {"Sinh", [](const Call& call) { return map(vtanh, call[0]) * hyperbolic_cosine(call[0]); }},
      {"Cosh", [](const Call& call) { return hyperbolic_cosine(call[0]); }},
      {"Round", instruction<vround>},
      {"Floor", instruction<vfloor>},
      {"Ceil", [](const Call& call) { return -map(vfloor, -call[0]); }},
      {"Neg", [](const Call& call) { return -call[0]; }},
      {"Abs", [](const Call& call) { return absolute(call[0]); }},
      {"Sign", sign},
      {"Clip", clip_node},
      {"LeakyRelu", [](const Call& call) { return leaky_relu(call[0], call.real("alpha", 0.01F)); }},
      {"PRelu", [](const Call& call) { return leaky_relu(call[0], call[1]); }},
      {"ThresholdedRelu", [](const Call& call) { return where(less(call.real("alpha", 1), call[0]), call[0], 0.0); }},
      {"Shrink", shrink},
      {"HardSigmoid",
       [](const Call& call) { return hard_sigmoid(call[0], call.real("alpha", 0.2F), call.real("beta", 0.5F)); }},
      {"HardSwish", [](const Call& call) { return hard_sigmoid(call[0], 1.0 / 6, 0.5) * call[0]; }},
      {"Swish", swish},
      {"SwiGLU", [](const Call& call) { return swish(call) * call[1]; }},
      {"GeGLU", [](const Call& call) { return gelu(call) * call[1]; }},
      {"Gelu", gelu},
      {"Elu", [](const Call& call) { return elu(call[0], call.real("alpha", 1)); }},
      {"Selu",
       [](const Call& call) { return elu(call[0], call.real("alpha", 1.6732632F)) * call.real("gamma", 1.050701F); }},
      {"Celu", celu},
      {"Softplus", [](const Call& call) { return softplus(call[0]); }},
      {"Softsign", [](const Call& call) { return call[0] / (absolute(call[0]) + 1.0); }},
      {"Mish", [](const Call& call) { return map(vtanh, softplus(call[0])) * call[0]; }},
      {"IsNaN", [](const Call& call) { return logical_not(equal(call[0], call[0])); }},
      {"IsInf", is_infinite},
  };
}

}  // namespace pimcycle::lowering
