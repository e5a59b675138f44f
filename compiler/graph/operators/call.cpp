#include "compiler/graph/operators/call.h"

#include <fmt/format.h>

#include <algorithm>

namespace pimcycle::lowering {
namespace {

// These concern only training, or the precision of the host's own arithmetic.
constexpr std::string_view kWithoutEffect[] = {"consumed_inputs", "momentum",     "precision", "ratio",
                                               "round_mode",      "saturate",     "seed",      "softmax_precision",
                                               "stash_type",      "storage_order"};

}  // namespace

Call::Call(std::string_view name, Attributes attributes, Inputs inputs, int64_t outputs, int64_t version,
           BodyLowering lower_body)
    : node_op(name),
      input_count(std::ssize(inputs)),
      output_count(outputs),
      opset(version),
      attributes_(std::move(attributes)),
      inputs_(std::move(inputs)),
      lower_body_(std::move(lower_body)) {}

Call::~Call() = default;

Value Call::as(std::string_view op, Inputs inputs) const {
  Call other(node_op, attributes_, std::move(inputs), 1, opset);
  Value output = operator_table().at(op).one_output(other);
  asked_.merge(other.asked_);
  return output;
}

Values Call::run_body(std::string_view name, const Values& inputs, const std::string& tag) const {
  const Attribute* attribute = find(name);
  if (attribute == nullptr || !attribute->body) refuse("it needs a graph in attribute '{}'", name);
  if (attribute->body->inputs.size() != inputs.size()) {
    refuse("its {} takes {} inputs, but is given {}", name, attribute->body->inputs.size(), inputs.size());
  }
  return lower_body_(*attribute->body, inputs, tag);
}

bool Call::has(int64_t input) const { return input < input_count && inputs_[input].has_value(); }

const Value& Call::operator[](int64_t input) const {
  if (tensor_or_sequence(input).items) refuse("input {} is a sequence, but must be a tensor", input);
  return *inputs_[input];
}

const Value& Call::tensor_or_sequence(int64_t input) const {
  if (!has(input)) refuse("input {} is missing", input);
  return *inputs_[input];
}

Value Call::input_or(int64_t input, const Value& fallback) const { return has(input) ? (*this)[input] : fallback; }

Values Call::inputs(int64_t first) const {
  Values values;
  for (int64_t input = first; input < std::max<int64_t>(input_count, 1); ++input) values.push_back((*this)[input]);
  return values;
}

const Value& Call::known(int64_t input) const {
  const Value& value = (*this)[input];
  if (!value.is_constant()) refuse("input {} depends on the model's inputs; export it as a constant", input);
  if (!value.is_known()) refuse("input {} is in an external data file that is missing; restore the file", input);
  check_activation_limit(value.shape);
  return value;
}

const Attribute* Call::find(std::string_view name) const {
  asked_.emplace(name);
  const auto found = attributes_.find(name);
  return found == attributes_.end() ? nullptr : &found->second;
}

int64_t Call::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const Attribute* attribute = find(name);
  if (attribute == nullptr && fallback) return *fallback;
  if (attribute == nullptr || attribute->integers.size() != 1) refuse("it needs an integer attribute '{}'", name);
  return attribute->integers[0];
}

float Call::real(std::string_view name, float fallback) const {
  const Attribute* attribute = find(name);
  if (attribute == nullptr) return fallback;
  if (attribute->reals.size() != 1) refuse("attribute '{}' must be a float", name);
  return attribute->reals[0];
}

std::string Call::text(std::string_view name, std::string_view fallback) const {
  const Attribute* attribute = find(name);
  if (attribute != nullptr && attribute->texts.size() != 1) refuse("attribute '{}' must be a string", name);
  return attribute == nullptr || attribute->texts[0].empty() ? std::string(fallback) : attribute->texts[0];
}

Shape Call::list(std::string_view name, const Shape& fallback) const {
  const Attribute* attribute = find(name);
  return attribute == nullptr || attribute->integers.empty() ? fallback : attribute->integers;
}

std::string Call::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  std::string chosen = text(name, *choices.begin());
  if (std::ranges::find(choices, chosen) == choices.end()) {
    refuse("{} '{}' is not supported; use one of {}", name, chosen, fmt::join(choices, ", "));
  }
  return chosen;
}

Shape Call::list_or_input(std::string_view name, int64_t input, const Shape& fallback) const {
  return has(input) ? integers(known(input)) : list(name, fallback);
}

void Call::check_attributes_were_read() const {
  for (const auto& [name, attribute] : attributes_) {
    if (asked_.contains(name) || std::ranges::count(kWithoutEffect, name) > 0) continue;
    refuse("attribute '{}' is not supported; export the model at an opset that does without it", name);
  }
}

const std::map<std::string_view, Operator>& operator_table() {
  static const auto table = [] {
    std::map<std::string_view, Operator> all;
    for (const auto family :
         {activation_operators, arithmetic_operators, attention_operators, control_operators, indexing_operators,
          joining_operators, matrix_operators, quantization_operators, recurrent_operators, reduction_operators,
          resize_operators, sequence_operators, shape_operators, window_operators}) {
      for (const Operator& entry : family()) all[entry.name] = entry;
    }
    return all;
  }();
  return table;
}

}  // namespace pimcycle::lowering
