// One node as its operator's lowering sees it, and the table of operators.
#pragma once

#include <functional>
#include <set>
#include <string_view>

#include "compiler/graph/lowering/layers.h"
#include "compiler/graph/onnx/model.h"

namespace pimcycle::lowering {

// Lowers a body that sees the names around its node. The tag tells one pass through it from another in layer names.
using BodyLowering = std::function<Values(const Body& body, const Values& inputs, const std::string& tag)>;

class Call {
 public:
  using Inputs = std::vector<std::optional<Value>>;

  Call(std::string_view name, Attributes attributes, Inputs inputs, int64_t outputs, int64_t version,
       BodyLowering lower_body = {});
  ~Call();

  // The first output of another operator, given this node's attributes and these inputs.
  Value as(std::string_view op, Inputs inputs) const;

  // The outputs of the graph in an attribute.
  Values run_body(std::string_view name, const Values& inputs = {}, const std::string& tag = "") const;

  bool has(int64_t input) const;
  const Value& operator[](int64_t input) const;  // a tensor
  const Value& tensor_or_sequence(int64_t input) const;
  Value input_or(int64_t input, const Value& fallback) const;
  Values inputs(int64_t first = 0) const;

  // An input that must be known when the model is compiled.
  const Value& known(int64_t input) const;
  int64_t number(int64_t input) const { return integers(reshape(known(input), {}))[0]; }

  // Attributes. Without a fallback, the attribute is required.
  const Attribute* find(std::string_view name) const;
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback) != 0; }
  float real(std::string_view name, float fallback) const;
  std::string text(std::string_view name, std::string_view fallback) const;
  Shape list(std::string_view name, const Shape& fallback = {}) const;

  // A text attribute that must be one of the choices; the first is the default.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

  // A list that is an attribute in early opsets and an input in later ones.
  Shape list_or_input(std::string_view name, int64_t input, const Shape& fallback = {}) const;

  // Refuses an attribute that the lowering never asked for: a later opset may have given the operator a new meaning.
  void check_attributes_were_read() const;

  const std::string_view node_op;  // the node's own, also under `as`
  const int64_t input_count;
  const int64_t output_count;
  const int64_t opset;

 private:
  Attributes attributes_;
  Inputs inputs_;
  BodyLowering lower_body_;
  mutable std::set<std::string, std::less<>> asked_;
};

struct Operator {
  std::string_view name;
  Value (*one_output)(const Call&) = nullptr;
  Values (*outputs)(const Call&) = nullptr;
};

using Operators = std::vector<Operator>;

Operators activation_operators();
Operators arithmetic_operators();
Operators attention_operators();
Operators control_operators();
Operators indexing_operators();
Operators joining_operators();
Operators matrix_operators();
Operators quantization_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators resize_operators();
Operators sequence_operators();
Operators shape_operators();
Operators window_operators();

// All of those, by name.
const std::map<std::string_view, Operator>& operator_table();

}  // namespace pimcycle::lowering
