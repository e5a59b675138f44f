// An ONNX file as plain data, with its tensors decoded. Only the reader sees protobuf.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/graph/import.h"
#include "compiler/graph/lowering/value.h"

namespace pimcycle::lowering {

struct Body;

// A single number or text is a list of one.
struct Attribute {
  std::vector<int64_t> integers;
  std::vector<float> reals;
  std::vector<std::string> texts;
  std::optional<Value> tensor;
  std::shared_ptr<Body> body;
  std::string reference;  // in a function: the caller's attribute that this one stands for
};

using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string name;
  std::string op;  // with its domain before it, unless that is ONNX's own
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
};

// A graph, a branch, a loop's body or a function. Each node follows those that it reads, and an output needs it.
struct Body {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Value> constants;
  std::vector<Node> nodes;
};

struct Function {
  Body body;
  Attributes defaults;
  int64_t opset = 0;
};

struct Dimension {
  int64_t length = 0;  // not above 0 for a symbolic one
  std::string name;
};

struct Input {
  std::string name;
  Type type = Type::float32;
  std::vector<Dimension> dimensions;
};

struct Model {
  std::string name;
  std::string hash;
  int64_t opset = 0;
  std::vector<Input> inputs;  // without those that have an initializer
  Body body;
  std::map<std::string, Function> functions;
  std::string missing_file;  // of external data
};

Model read_model(const ModelSource& source);

// The names that a node reads, those that its bodies take from around them included.
std::vector<std::string> names_read(const Node& node);

}  // namespace pimcycle::lowering
