// The walk over a model's nodes: names, functions and the bodies of branches and loops.
#include <fmt/format.h>

#include <set>

#include "compiler/graph/onnx/translate.h"
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

struct Scope {
  std::map<std::string, std::optional<Value>> values;  // nothing for an argument that the caller left out
  const Scope* outer = nullptr;                        // of a branch or loop
  Attributes arguments;                                // of the function that this is in
  int64_t opset = 0;
  int64_t depth = 0;
  std::string prefix;  // of layer names

  const std::optional<Value>& find(const std::string& name) const {
    if (const auto found = values.find(name); found != values.end()) return found->second;
    if (outer == nullptr) refuse("no earlier node or input gives '{}'; check the model with onnx.checker", name);
    return outer->find(name);
  }
};

// Finds what is unsupported before any work is done, so that the user learns of all of it at once.
class Survey {
 public:
  explicit Survey(const Model& model) : model_(model) {
    count(model.body, 0);
    if (unknown_.empty()) return;
    std::vector<std::string> lines;
    for (const auto& [op, node] : unknown_) lines.push_back(fmt::format("{} (node '{}')", op, node));
    refuse("these operators are not supported: {}; docs/models.md lists those that are", fmt::join(lines, ", "));
  }

 private:
  int64_t count(const Body& body, int64_t depth) {
    if (depth > kMaxNesting) refuse("functions and branches nest deeper than the limit of {}", kMaxNesting);
    if (const auto found = sizes_.find(&body); found != sizes_.end()) return found->second;
    int64_t nodes = 0;
    for (const Node& node : body.nodes) {
      ++nodes;
      if (const auto function = model_.functions.find(node.op); function != model_.functions.end()) {
        nodes += count(function->second.body, depth + 1);
      } else if (!operator_table().contains(node.op)) {
        unknown_.try_emplace(node.op, node.name);
      }
      for (const auto& [name, attribute] : node.attributes) {
        if (attribute.body) nodes += count(*attribute.body, depth + 1);
      }
      if (nodes > kMaxNodes) refuse("with its functions expanded, it is past the limit of {} nodes", kMaxNodes);
    }
    return sizes_[&body] = nodes;
  }

  const Model& model_;
  std::map<const Body*, int64_t> sizes_;
  std::map<std::string, std::string> unknown_;
};

class Walker {
 public:
  Walker(const Model& model, Builder& builder, const Progress& progress)
      : model_(model), builder_(builder), progress_(progress) {}

  Values run(const Body& body, Scope& scope) {
    if (scope.depth > kMaxNesting) refuse("functions and branches nest deeper than the limit of {}", kMaxNesting);
    nodes_ += std::ssize(body.nodes) + 1;
    if (scope.depth > 0 && nodes_ > kMaxNodes) refuse("unrolled, it is past the limit of {} nodes", kMaxNodes);
    scope.values.insert(body.constants.begin(), body.constants.end());
    std::map<std::string, const Node*> last_readers;
    for (const Node& node : body.nodes) {
      for (const std::string& name : names_read(node)) last_readers[name] = &node;
    }
    for (const std::string& name : body.outputs) last_readers[name] = nullptr;

    for (const Node& node : body.nodes) {
      if (scope.depth == 0)
        share_ = static_cast<double>(&node - body.nodes.data()) / static_cast<double>(body.nodes.size());
      progress_("importing", share_);
      try {
        run(node, last_readers, scope);
      } catch (const InputError& error) {
        refuse("node '{}' ({}): {}", node.name, node.op, error.what());
      }
    }
    Values outputs;
    for (const std::string& name : body.outputs) {
      const std::optional<Value>& value = scope.find(name);
      if (!value) refuse("output '{}' has no value", name);
      outputs.push_back(*value);
    }
    return outputs;
  }

 private:
  void run(const Node& node, const std::map<std::string, const Node*>& last_readers, Scope& scope) {
    const Values outputs = lower(node, scope);
    for (const std::string& name : names_read(node)) {
      if (last_readers.at(name) == &node) scope.values.erase(name);  // frees weights as they are copied
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!last_readers.contains(node.outputs[i])) continue;
      if (i >= outputs.size()) refuse("its output {} ('{}') is not supported; export without it", i, node.outputs[i]);
      scope.values[node.outputs[i]] = outputs[i];
    }
  }

  static Attributes resolved_attributes(const Node& node, const Scope& scope) {
    Attributes attributes;
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.reference.empty()) {
        attributes[name] = attribute;
      } else if (const auto given = scope.arguments.find(attribute.reference); given != scope.arguments.end()) {
        attributes[name] = given->second;
      }
    }
    return attributes;
  }

  Values lower(const Node& node, const Scope& scope) {
    Call::Inputs inputs;
    inputs.reserve(node.inputs.size());
    for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? std::nullopt : scope.find(name));
    Attributes attributes = resolved_attributes(node, scope);

    if (const auto found = model_.functions.find(node.op); found != model_.functions.end()) {
      const Function& function = found->second;
      attributes.insert(function.defaults.begin(), function.defaults.end());
      Scope inner{{}, nullptr, std::move(attributes), function.opset, scope.depth + 1, scope.prefix + node.name + "/"};
      inputs.resize(function.body.inputs.size());
      for (size_t i = 0; i < inputs.size(); ++i) inner.values[function.body.inputs[i]] = inputs[i];
      return run(function.body, inner);
    }
    const Layer layer{scope.prefix + node.name, node.op};
    const auto lower_body = [&](const Body& body, const Values& arguments, const std::string& tag) {
      Scope inner{{}, &scope, scope.arguments, scope.opset, scope.depth + 1, scope.prefix + tag};
      for (size_t i = 0; i < arguments.size(); ++i) inner.values[body.inputs[i]] = arguments[i];
      Values results = run(body, inner);
      builder_.graph.layers.push_back(layer);  // what follows is the node's own work again
      return results;
    };
    const Call call(node.op, std::move(attributes), std::move(inputs), std::ssize(node.outputs), scope.opset,
                    lower_body);
    const auto entry = operator_table().find(node.op);
    if (entry == operator_table().end()) refuse("this operator is not supported");
    builder_.graph.layers.push_back(layer);
    const Operator& lowering = entry->second;
    Values outputs = lowering.outputs != nullptr ? lowering.outputs(call) : Values{lowering.one_output(call)};
    call.check_attributes_were_read();
    return outputs;
  }

  const Model& model_;
  Builder& builder_;
  const Progress& progress_;
  int64_t nodes_ = 0;
  double share_ = 0;
};

}  // namespace

Values lower_nodes(Model& model, std::map<std::string, Value> inputs, Builder& builder, const Progress& progress) {
  const Survey survey(model);
  inputs.merge(model.body.constants);
  Scope scope{.values = {inputs.begin(), inputs.end()}, .opset = model.opset};
  inputs.clear();
  return Walker(model, builder, progress).run(model.body, scope);
}

}  // namespace pimcycle::lowering
