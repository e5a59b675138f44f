// Arithmetic, comparison and logic between tensors, and casts.
#include <numeric>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

using Binary = Value (*)(const Value&, const Value&);

template <Binary kFunction>
Value binary(const Call& call) {
  return kFunction(call[0], call[1]);
}

template <Binary kFunction>
Value chain(const Call& call) {
  const Values operands = call.inputs();
  return std::accumulate(operands.begin() + 1, operands.end(), operands[0], kFunction);
}

// Integers of 16 bits or fewer wrap around.
Value wrapped(const Value& result) {
  const TypeInfo& type = type_info(result.type);
  return type.is_integer && type.bits <= 16 ? cast(retyped(result, Type::int32), result.type) : result;
}

Value add(const Value& a, const Value& b) { return wrapped(a + b); }
Value at_most(const Value& a, const Value& b) { return maximum(less(a, b), equal(a, b)); }

Value modulo(const Call& call) {
  const Value& a = call[0];
  const Value& b = call[1];
  Value remainder = a - (is_integer(a.type) ? a / b : truncate(map(Opcode::vvdiv, a, b))) * b;
  if (call.flag("fmod")) return remainder;
  // This kind takes the sign of the divisor.
  return remainder + where(where(less(b, 0.0), less(0.0, remainder), less(remainder, 0.0)), b, cast(0.0, b.type));
}

}  // namespace

Operators arithmetic_operators() {
  return {
      {"Add", binary<add>},
      {"Sub", [](const Call& call) { return wrapped(call[0] - call[1]); }},
      {"Mul", [](const Call& call) { return wrapped(call[0] * call[1]); }},
      {"Div", [](const Call& call) { return call[0] / call[1]; }},
      {"Pow", binary<power>},
      {"Mod", modulo},
      {"Sum", chain<add>},
      {"Max", chain<maximum>},
      {"Min", chain<minimum>},
      {"Mean", [](const Call& call) { return chain<add>(call) / static_cast<double>(call.inputs().size()); }},
      {"Equal", binary<equal>},
      {"Less", binary<less>},
      {"LessOrEqual", binary<at_most>},
      {"Greater", [](const Call& call) { return less(call[1], call[0]); }},
      {"GreaterOrEqual", [](const Call& call) { return at_most(call[1], call[0]); }},
      {"Not", [](const Call& call) { return logical_not(call[0]); }},
      {"And", [](const Call& call) { return call[0] * call[1]; }},
      {"Or", binary<maximum>},
      {"Xor", [](const Call& call) { return absolute(call[0] - call[1]); }},
      {"Where", [](const Call& call) { return where(call[0], call[1], call[2]); }},
      {"Cast", [](const Call& call) { return cast(call[0], type_info(call.integer("to")).type); }},
      {"CastLike", [](const Call& call) { return cast(call[0], call[1].type); }},
  };
}

}  // namespace pimcycle::lowering
