#include "compiler/graph/onnx/model.h"

#define XXH_INLINE_ALL
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <onnx.pb.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <utility>

#include "compiler/graph/onnx/tensor_data.h"

namespace pimcycle::lowering {
namespace {

constexpr int64_t kFirstOpset = 7;

template <typename Field>
using Repeated = google::protobuf::RepeatedPtrField<Field>;

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string qualified(const std::string& domain, const std::string& name, const std::string& overload) {
  return (is_default_domain(domain) ? "" : domain + ".") + name + (overload.empty() ? "" : ":" + overload);
}

int64_t default_opset(const Repeated<onnx::OperatorSetIdProto>& imports, int64_t fallback) {
  const auto found = std::ranges::find_if(imports, [](const auto& set) { return is_default_domain(set.domain()); });
  return found == imports.end() ? fallback : found->version();
}

// The low bytes of each number: typed fields hold narrow elements in wider ones.
template <typename Numbers>
std::string packed(const Numbers& numbers, Type type) {
  const size_t width = std::min<size_t>((type_info(type).bits + 7) / 8, sizeof(numbers[0]));
  std::string bytes(numbers.size() * width, '\0');
  for (int i = 0; i < numbers.size(); ++i) std::memcpy(&bytes[i * width], &numbers[i], width);
  return bytes;
}

Input read_input(const onnx::ValueInfoProto& proto) {
  const onnx::TypeProto::Tensor& tensor = proto.type().tensor_type();
  if (!tensor.has_shape()) refuse("input '{}' is not a tensor of known rank; export it with a shape", proto.name());
  Input input{proto.name(), type_info(tensor.elem_type()).type};
  for (const auto& axis : tensor.shape().dim()) input.dimensions.push_back({axis.dim_value(), axis.dim_param()});
  return input;
}

// Converters leave nodes out of order, and runtimes accept that. A node waits until all that it reads is written; those
// of a cycle wait for ever, and are dropped.
void sort_nodes(std::vector<Node>& nodes) {
  std::map<std::string, std::vector<size_t>> readers;  // of the names that are still to be written
  for (const Node& node : nodes) {
    for (const std::string& name : node.outputs) readers[name];
  }
  std::vector<int64_t> waits(nodes.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : names_read(nodes[i])) {
      if (!readers.contains(name)) continue;
      readers[name].push_back(i);
      ++waits[i];
    }
    if (waits[i] == 0) ready.insert(i);
  }
  std::vector<Node> sorted;
  while (!ready.empty()) {
    sorted.push_back(std::move(nodes[ready.extract(ready.begin()).value()]));
    for (const std::string& name : sorted.back().outputs) {
      for (const size_t reader : std::exchange(readers[name], {})) {
        if (--waits[reader] == 0) ready.insert(reader);
      }
    }
  }
  nodes = std::move(sorted);
}

void drop_unneeded(Body& body) {
  std::set<std::string> needed(body.outputs.begin(), body.outputs.end());
  std::vector<Node> kept;
  for (auto node = body.nodes.rbegin(); node != body.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](const std::string& name) { return needed.contains(name); })) continue;
    for (const std::string& name : names_read(*node)) needed.insert(name);
    kept.push_back(std::move(*node));
  }
  body.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

// Takes the messages apart as it goes, so that no weight is held twice for long.
class Reader : public google::protobuf::io::CopyingInputStream {
 public:
  explicit Reader(const ModelSource& source) : source_(source) { XXH3_128bits_reset(&hash_); }

  Model read() {
    onnx::ModelProto proto;
    if (!parse(proto) || !proto.has_graph()) refuse("this is not an ONNX model, or it is cut short; export it again");
    model_.name = source_.path.stem();
    model_.opset = default_opset(proto.opset_import(), proto.opset_import().empty() ? 1 : kFirstOpset);
    if (model_.opset < kFirstOpset) {
      refuse("it has opset {}, and the first that is supported is {}; convert it with onnx.version_converter",
             model_.opset, kFirstOpset);
    }
    model_.body = read_body(*proto.mutable_graph());
    for (const onnx::ValueInfoProto& input : proto.graph().input()) {
      if (!model_.body.constants.contains(input.name())) model_.inputs.push_back(read_input(input));
    }
    for (onnx::FunctionProto& function : *proto.mutable_functions()) read_function(function);
    const XXH128_hash_t hash = XXH3_128bits_digest(&hash_);
    model_.hash = fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
    return std::move(model_);
  }

  int Read(void* buffer, int size) override {
    const std::streamsize count = file_.read(static_cast<char*>(buffer), size).gcount();
    XXH3_128bits_update(&hash_, buffer, count);
    return static_cast<int>(count);
  }

 private:
  bool parse(onnx::ModelProto& proto) {
    if (!source_.bytes.empty()) {
      XXH3_128bits_update(&hash_, source_.bytes.data(), source_.bytes.size());
      return proto.ParseFromString(source_.bytes);
    }
    file_.open(source_.path, std::ios::binary);
    if (!file_) refuse("{}; check the path", std::strerror(errno));
    google::protobuf::io::CopyingInputStreamAdaptor stream(this, 1 << 18);
    return proto.ParseFromZeroCopyStream(&stream);
  }

  Value read_external_tensor(const onnx::TensorProto& proto, const Shape& shape, Type type) {
    std::map<std::string, std::string> keys;
    for (const auto& entry : proto.external_data()) keys[entry.key()] = entry.value();
    const int64_t offset = std::strtoll(keys["offset"].c_str(), nullptr, 10);
    const auto bytes = read_external(source_.path, keys["location"], offset, byte_count(shape, type));
    if (!bytes) {
      model_.missing_file = keys["location"];
      return missing_tensor(shape, type);
    }
    XXH3_128bits_update(&hash_, bytes->data(), bytes->size());
    return decode_tensor(shape, type, *bytes);
  }

  Value read_tensor(onnx::TensorProto& original) try {
    onnx::TensorProto proto;
    proto.Swap(&original);
    original.set_name(proto.name());
    const Shape shape(proto.dims().begin(), proto.dims().end());
    const Type type = type_info(proto.data_type()).type;
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) return read_external_tensor(proto, shape, type);
    if (proto.has_raw_data()) return decode_tensor(shape, type, proto.raw_data());
    return decode_tensor(shape, type,
                         packed(proto.float_data(), type) + packed(proto.double_data(), type) +
                             packed(proto.int32_data(), type) + packed(proto.int64_data(), type) +
                             packed(proto.uint64_data(), type));
  } catch (const InputError& error) {
    refuse("tensor '{}': {}", original.name(), error.what());
  }

  Attributes read_attributes(Repeated<onnx::AttributeProto>& protos) {
    Attributes attributes;
    for (onnx::AttributeProto& proto : protos) {
      Attribute& attribute = attributes[proto.name()];
      attribute.integers.assign(proto.ints().begin(), proto.ints().end());
      attribute.reals.assign(proto.floats().begin(), proto.floats().end());
      attribute.texts.assign(proto.strings().begin(), proto.strings().end());
      if (proto.has_i() || proto.type() == onnx::AttributeProto::INT) attribute.integers = {proto.i()};
      if (proto.has_f() || proto.type() == onnx::AttributeProto::FLOAT) attribute.reals = {proto.f()};
      if (proto.has_s() || proto.type() == onnx::AttributeProto::STRING) attribute.texts = {proto.s()};
      if (proto.has_t()) attribute.tensor = read_tensor(*proto.mutable_t());
      if (proto.has_g()) attribute.body = std::make_shared<Body>(read_body(*proto.mutable_g()));
      attribute.reference = proto.ref_attr_name();
    }
    return attributes;
  }

  void read_nodes(Repeated<onnx::NodeProto>& protos, Body& body) {
    for (onnx::NodeProto& proto : protos) {
      body.nodes.push_back({proto.name().empty() && !proto.output().empty() ? proto.output(0) : proto.name(),
                            qualified(proto.domain(), proto.op_type(), proto.overload()),
                            {proto.input().begin(), proto.input().end()},
                            {proto.output().begin(), proto.output().end()},
                            read_attributes(*proto.mutable_attribute())});
    }
    sort_nodes(body.nodes);
    drop_unneeded(body);
  }

  Body read_body(onnx::GraphProto& proto) {
    if (!proto.sparse_initializer().empty()) refuse("sparse initializers are not supported; store them dense");
    Body body;
    for (const onnx::ValueInfoProto& input : proto.input()) body.inputs.push_back(input.name());
    for (const onnx::ValueInfoProto& output : proto.output()) body.outputs.push_back(output.name());
    for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
      Value constant = read_tensor(tensor);
      body.constants[tensor.name()] = std::move(constant);
    }
    read_nodes(*proto.mutable_node(), body);
    return body;
  }

  void read_function(onnx::FunctionProto& proto) {
    Function& function = model_.functions[qualified(proto.domain(), proto.name(), proto.overload())];
    function.body = {{proto.input().begin(), proto.input().end()}, {proto.output().begin(), proto.output().end()}};
    function.defaults = read_attributes(*proto.mutable_attribute_proto());
    function.opset = default_opset(proto.opset_import(), model_.opset);
    read_nodes(*proto.mutable_node(), function.body);
  }

  XXH3_state_t hash_{};
  const ModelSource& source_;
  std::ifstream file_;
  Model model_;
};

}  // namespace

Model read_model(const ModelSource& source) { return Reader(source).read(); }

std::vector<std::string> names_read(const Node& node) {
  std::vector<std::string> names = node.inputs;
  for (const auto& [name, attribute] : node.attributes) {
    if (!attribute.body) continue;
    const Body& body = *attribute.body;
    std::set<std::string> outer(body.outputs.begin(), body.outputs.end());
    for (const Node& inner : body.nodes) std::ranges::move(names_read(inner), std::inserter(outer, outer.end()));
    for (const Node& inner : body.nodes) {
      for (const std::string& own : inner.outputs) outer.erase(own);
    }
    for (const std::string& own : body.inputs) outer.erase(own);
    for (const auto& [own, constant] : body.constants) outer.erase(own);
    names.insert(names.end(), outer.begin(), outer.end());
  }
  std::erase(names, "");
  return names;
}

}  // namespace pimcycle::lowering
