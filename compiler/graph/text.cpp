// A graph in readable form.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "compiler/graph/import.h"

namespace pimcycle {
namespace {

std::string describe(const Axis& axis) {
  return fmt::format("{} -> {} kernel {} stride {} dilation {} pad {}", axis.input, axis.output, axis.kernel,
                     axis.stride, axis.dilation, axis.pad);
}

std::string describe(const Window& window) {
  return fmt::format("images {}, y {}, x {}", window.images, describe(window.y), describe(window.x));
}

std::string describe(const Conv& conv) {
  return fmt::format("conv(channels {} -> {}, groups {}, {})", conv.input_channels, conv.output_channels, conv.groups,
                     describe(conv.window));
}

std::string describe(const Pool& pool) {
  return fmt::format("pool({}, channels {}, {})", info(pool.op).name, pool.channels, describe(pool.window));
}

std::string describe(const Map& map) { return std::string(info(map.op).name); }

std::string describe(const Softmax& softmax) { return fmt::format("softmax(length {})", softmax.length); }

std::string describe(const Product& product) {
  return fmt::format("product(batches {}, rows {}, columns {}, depth {})", product.batches, product.rows,
                     product.columns, product.depth);
}

std::string describe(const Lookup& lookup) { return fmt::format("lookup(row length {})", lookup.row_length); }

class Printer {
 public:
  explicit Printer(const Graph& graph) : graph_(graph), is_defined_(graph.tensors.size()) {}

  std::string print() {
    for (const Port& port : graph_.inputs) define(port.tensor, "input " + describe_port(port));
    for (const Operation& operation : graph_.operations) {
      for (const TensorId input : operation.inputs) define_operand(input);
      const Layer& layer = graph_.layers[operation.layer];
      const std::string kind = std::visit([](const auto& one) { return describe(one); }, operation.kind);
      define(operation.output,
             fmt::format("{} of t{}  # {} {:?}", kind, fmt::join(operation.inputs, ", t"), layer.kind, layer.name));
    }
    for (const Port& port : graph_.outputs) {
      define_operand(port.tensor);
      text_ += fmt::format("output {} = t{}\n", describe_port(port), port.tensor);
    }
    return text_;
  }

 private:
  static std::string describe_port(const Port& port) {
    return fmt::format("{:?} {} {} in order {}", port.region.name, port.region.dtype, port.region.shape,
                       port.region.order);
  }

  void define(TensorId id, const std::string& meaning) {
    const Tensor& tensor = graph_.tensors[id];
    text_ += fmt::format("t{} [{} x {} x {}]:{} = {}\n", id, tensor.extent.rows, tensor.extent.columns,
                         tensor.extent.channels, tensor.bits, meaning);
    is_defined_[id] = true;
  }

  void define_operand(TensorId id) {
    if (is_defined_[id]) return;
    const std::vector<Run>& runs = graph_.tensors[id].runs;
    std::set<TensorId> sources;
    for (const Run& run : runs) sources.insert(run.source);
    for (const TensorId source : sources) define_operand(source);
    define(id,
           runs.empty() ? "constant" : fmt::format("view in {} runs of t{}", runs.size(), fmt::join(sources, ", t")));
  }

  const Graph& graph_;
  std::vector<bool> is_defined_;
  std::string text_;
};

}  // namespace

std::string to_text(const Graph& graph) { return Printer(graph).print(); }

}  // namespace pimcycle
