// The graph's inputs and outputs: their shapes, and how they lie in global memory.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "compiler/graph/onnx/translate.h"
#include "compiler/target/text.h"

namespace pimcycle::lowering {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool has_windows(const Node& node) {
  return node.op.ends_with("Pool") || is_one_of(node.op, {"Conv", "ConvTranspose", "ConvInteger", "QLinearConv"});
}

// Whether a window slides over the input before anything rearranges its axes.
bool is_image(const Model& model, const Body& body, const std::string& input, int64_t depth = 0) {
  std::set<std::string> same_axes{input};
  for (const Node& node : body.nodes) {
    const auto operand = std::ranges::find_if(node.inputs, [&](const auto& name) { return same_axes.contains(name); });
    if (operand == node.inputs.end()) continue;
    if (has_windows(node)) return true;
    if (const auto function = model.functions.find(node.op); function != model.functions.end()) {
      const Body& inner = function->second.body;
      const auto place = operand - node.inputs.begin();
      return depth < kMaxNesting && place < std::ssize(inner.inputs) &&
             is_image(model, inner, inner.inputs[place], depth + 1);
    }
    if (is_one_of(node.op, {"Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Shape", "Size", "Gather",
                            "Gemm", "MatMul", "MatMulInteger", "QLinearMatMul", "Einsum"})) {
      continue;
    }
    same_axes.insert(node.outputs.begin(), node.outputs.end());
  }
  return false;
}

bool mentions(std::string name, std::initializer_list<std::string_view> words) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

// An axis without a name is called INPUT.AXIS.
std::string axis_name(const Input& input, size_t axis) {
  const std::string& name = input.dimensions[axis].name;
  return name.empty() || name == "?" ? fmt::format("{}.{}", input.name, axis) : name;
}

std::map<std::string, int64_t> bind_axes(const Model& model, std::map<std::string, int64_t> dims, Graph& graph) {
  std::map<std::string, bool> is_batch;
  for (const Input& input : model.inputs) {
    for (size_t axis = 0; axis < input.dimensions.size(); ++axis) {
      if (input.dimensions[axis].length > 0) continue;
      const std::string& name = input.dimensions[axis].name;
      const bool leads = axis == 0 && !mentions(name, {"seq", "len", "time", "token", "frame", "height", "width"});
      is_batch.try_emplace(axis_name(input, axis), true).first->second &= leads || mentions(name, {"batch"});
    }
  }
  std::vector<std::string> names;
  std::vector<std::string> unbound;
  for (const auto& [name, may_be_one] : is_batch) {
    names.push_back(name);
    if (dims.contains(name)) continue;
    if (!may_be_one) unbound.push_back(name);
    dims[name] = 1;
    graph.notes.push_back(
        fmt::format("the symbolic batch axis '{0}' is bound to 1; change it with --dim {0}=N", printable(name)));
  }
  for (const auto& [name, length] : dims) {
    if (!is_batch.contains(name)) {
      refuse("--dim names '{}', but the model's symbolic axes are: {}", name,
             names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
    }
    if (length < 1) refuse("--dim {}={} must be positive", name, length);
  }
  if (!unbound.empty()) {
    refuse("its inputs have axes of symbolic length; give each one: --dim {}=N", fmt::join(unbound, "=N --dim "));
  }
  return dims;
}

}  // namespace

std::map<std::string, Value> add_inputs(const Model& model, const std::map<std::string, int64_t>& dims,
                                        Builder& builder) {
  const std::map<std::string, int64_t> lengths = bind_axes(model, dims, builder.graph);
  std::map<std::string, Value> values;
  for (const Input& input : model.inputs) try {
      Shape shape;
      for (size_t axis = 0; axis < input.dimensions.size(); ++axis) {
        shape.push_back(input.dimensions[axis].length > 0 ? input.dimensions[axis].length
                                                          : lengths.at(axis_name(input, axis)));
      }
      const int64_t rank = std::ssize(shape);
      const Axes order = is_image(model, model.body, input.name) ? channels_last(rank) : count_up(0, rank);
      const int32_t bits = builder.bits_for(input.type);
      const Value value = builder.add_tensor(permuted(shape, order), input.type, extent_of(shape, order), bits);
      builder.graph.inputs.push_back(
          {{input.name, shape, order, type_info(input.type).numpy_name, 0, bits}, value.storage->tensor});
      values[input.name] = transpose(value, inverse(order));
    } catch (const InputError& error) {
      refuse("input '{}': {}", input.name, error.what());
    }
  return values;
}

void add_outputs(const Model& model, const Values& outputs, Builder& builder) {
  if (outputs.empty()) refuse("the model has no outputs");
  const bool has_images =
      std::ranges::any_of(builder.graph.layers, [](const Layer& layer) { return has_windows({.op = layer.kind}); });
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value& value = outputs[i];
    const std::string& name = model.body.outputs[i];
    if (value.items) refuse("output '{}' is a sequence; export its tensors as outputs of their own", name);
    if (value.size() == 0) refuse("output '{}' has shape {}, which holds nothing", name, describe(value.shape));
    Axes order = channels_last(value.rank());
    const auto long_axes = [&](Axes axes) {
      std::erase_if(axes, [&](int64_t axis) { return value.shape[axis] == 1; });
      return axes;
    };
    if (!has_images || long_axes(memory_order(value)) != long_axes(order)) order = count_up(0, value.rank());
    const int32_t bits = value.is_constant() ? builder.bits_for(value.type) : value.storage->bits;
    const TensorId tensor = builder.read(transpose(value, order), extent_of(value.shape, order), bits);
    builder.graph.outputs.push_back({{name, value.shape, order, type_info(value.type).numpy_name, 0, bits}, tensor});
  }
}

}  // namespace pimcycle::lowering
