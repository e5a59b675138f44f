#include "compiler/mapping/stage.h"

#include <algorithm>
#include <map>
#include <set>

namespace pimcycle::backend {
namespace {

constexpr size_t kLongestFusion = 32;

// Below these, the core that loads an input can hand it out itself.
constexpr int64_t kCoresToRelay = 32;
constexpr int64_t kElementsToRelay = 1 << 14;

constexpr int64_t kLongRow = 2048;

// Elementwise work may see its elements in any shape, and very long rows neither stream nor fit a memory.
Extent with_short_rows(Extent extent) {
  const int64_t size = extent.size();
  if (size / extent.rows <= kLongRow) return extent;
  int64_t row = kLongRow;
  while (size % row != 0) --row;
  return {size / row, 1, row};
}

Extent extent_of(const Graph& graph, const Operation& operation) {
  const Extent& own = graph.tensors[operation.output].extent;
  const auto image = [](const Window& window, int64_t channels) {
    return Extent{window.images * window.y.output, window.x.output, channels};
  };
  const auto matrix = [&](int64_t row) { return Extent{own.size() / row, 1, row}; };
  if (const auto* conv = std::get_if<Conv>(&operation.kind)) return image(conv->window, conv->output_channels);
  if (const auto* pool = std::get_if<Pool>(&operation.kind)) return image(pool->window, pool->channels);
  if (const auto* softmax = std::get_if<Softmax>(&operation.kind)) return matrix(softmax->length);
  if (const auto* product = std::get_if<Product>(&operation.kind)) return matrix(product->columns);
  if (const auto* lookup = std::get_if<Lookup>(&operation.kind)) return matrix(lookup->row_length);
  // Where strips can cut the rows instead, a map keeps the shape by which its constants repeat.
  return own.rows >= 8 && own.channels <= 4 * kLongRow ? own : with_short_rows(own);
}

class Fuser {
 public:
  explicit Fuser(const Graph& graph)
      : graph_(graph),
        readers_(graph.tensors.size()),
        escapes_(graph.tensors.size()),
        stage_of_(graph.tensors.size(), -1) {
    for (size_t i = 0; i < graph.operations.size(); ++i) {
      for (TensorId input : graph.operations[i].inputs) {
        readers_[input].push_back(static_cast<int32_t>(i));
        for (const Run& run : graph.tensors[input].runs) escapes_[run.source] = true;
      }
    }
    for (const Port& port : graph.outputs) {
      escapes_[port.tensor] = true;
      for (const Run& run : graph.tensors[port.tensor].runs) escapes_[run.source] = true;
    }
  }

  std::vector<Stage> run(int64_t cores) {
    auto layer = static_cast<int32_t>(graph_.layers.size());
    for (size_t i = 0; i < graph_.inputs.size(); ++i, ++layer) {
      const TensorId tensor = graph_.inputs[i].tensor;
      if (!escapes_[tensor] && readers_[tensor].empty()) continue;
      add(port_stage(Role::load, i, tensor, layer));
      if (cores < kCoresToRelay || graph_.tensors[tensor].extent.size() < kElementsToRelay) continue;
      Stage relay = port_stage(Role::relay, i, tensor, layer);
      read(relay, tensor, true);
      add(std::move(relay));
    }
    std::vector<bool> taken(graph_.operations.size());
    for (size_t i = 0; i < graph_.operations.size(); ++i) {
      if (taken[i]) continue;
      Stage stage = compute_stage(static_cast<int32_t>(i));
      for (int32_t operation : stage.operations) taken[operation] = true;
      add(std::move(stage));
    }
    for (size_t i = 0; i < graph_.outputs.size(); ++i, ++layer) {
      Stage stage = port_stage(Role::store, i, graph_.outputs[i].tensor, layer);
      read(stage, stage.tensor, true);
      stages_.push_back(std::move(stage));
    }
    return std::move(stages_);
  }

 private:
  void add(Stage stage) {
    stage_of_[stage.tensor] = static_cast<int32_t>(stages_.size());
    stages_.push_back(std::move(stage));
  }

  Stage port_stage(Role role, size_t port, TensorId tensor, int32_t layer) const {
    return {.role = role,
            .port = static_cast<int32_t>(port),
            .tensor = tensor,
            .extent = with_short_rows(graph_.tensors[tensor].extent),
            .layer = layer,
            .uses_global_memory = role != Role::relay};
  }

  bool is_available(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.runs.empty()) return tensor.constant || stage_of_[id] >= 0;
    return std::ranges::all_of(tensor.runs, [&](const Run& run) { return is_available(run.source); });
  }

  // The head, and the longest list of maps after it that lets only its last result out.
  std::vector<int32_t> fuse(int32_t head) const {
    std::vector<int32_t> members{head};
    std::set<TensorId> inside{graph_.operations[head].output};
    const std::vector<int32_t>& first_readers = readers_[graph_.operations[head].output];
    std::set<int32_t> waiting(first_readers.begin(), first_readers.end());
    size_t closed = 1;
    while (!waiting.empty() && members.size() < kLongestFusion && !escapes_[graph_.operations[members.back()].output]) {
      const int32_t next = waiting.extract(waiting.begin()).value();
      const Operation& operation = graph_.operations[next];
      const auto usable = [&](TensorId input) { return inside.contains(input) || is_available(input); };
      if (!std::holds_alternative<Map>(operation.kind) || !std::ranges::all_of(operation.inputs, usable)) break;
      members.push_back(next);
      inside.insert(operation.output);
      if (waiting.empty()) closed = members.size();
      waiting.insert(readers_[operation.output].begin(), readers_[operation.output].end());
    }
    members.resize(closed);
    return members;
  }

  Stage compute_stage(int32_t head) const {
    const Operation& first = graph_.operations[head];
    Stage stage{.operations = fuse(head),
                .extent = extent_of(graph_, first),
                .layer = first.layer,
                .uses_global_memory = std::holds_alternative<Lookup>(first.kind)};
    std::set<TensorId> seen;
    for (int32_t index : stage.operations) {
      const Operation& operation = graph_.operations[index];
      const bool is_map = std::holds_alternative<Map>(operation.kind);
      for (TensorId input : operation.inputs) {
        if (!is_map || seen.insert(input).second) read(stage, input, is_map);
      }
      seen.insert(operation.output);
      stage.tensor = operation.output;
    }
    return stage;
  }

  void read(Stage& stage, TensorId id, bool is_elementwise) const {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.constant) return;
    std::map<int32_t, int64_t> elements;
    if (tensor.runs.empty()) elements[stage_of_[id]] = tensor.extent.size();
    for (const Run& run : tensor.runs) {
      if (stage_of_[run.source] >= 0) elements[stage_of_[run.source]] += run.stride ? run.length : 1;
    }
    StageInput input{id, is_elementwise};
    for (const auto& [source, count] : elements) {
      input.shares.push_back({source, static_cast<double>(count) / tensor.extent.size()});
    }
    stage.inputs.push_back(std::move(input));
  }

  const Graph& graph_;
  std::vector<std::vector<int32_t>> readers_;  // the operations that read each tensor directly
  std::vector<bool> escapes_;                  // read through a view, or stored
  std::vector<int32_t> stage_of_;
  std::vector<Stage> stages_;
};

void find_twins(const Graph& graph, std::vector<Stage>& stages) {
  std::map<std::tuple<TensorId, Conv, int32_t, int32_t>, std::vector<int32_t>> families;
  for (int32_t index = 0; index < std::ssize(stages); ++index) {
    stages[index].last_twin = index;
    const Conv* conv = head_as<Conv>(graph, stages[index]);
    if (!conv) continue;
    const Operation& head = graph.operations[stages[index].operations[0]];
    families[{head.inputs[1], *conv, graph.tensors[head.inputs[0]].bits, graph.tensors[head.output].bits}].push_back(
        index);
  }
  for (const auto& [shapes, members] : families) {
    for (int32_t index : members) {
      stages[index].twins = static_cast<int32_t>(members.size());
      stages[index].last_twin = members.back();
    }
  }
}

}  // namespace

std::vector<Stage> form_stages(const Graph& graph, int64_t cores) {
  std::vector<Stage> stages = Fuser(graph).run(cores);
  find_twins(graph, stages);
  return stages;
}

bool has_twins(const std::vector<Stage>& stages) {
  return std::ranges::any_of(stages, [](const Stage& stage) { return stage.twins > 1; });
}

std::vector<Layer> layers_with_ports(const Graph& graph) {
  std::vector<Layer> layers = graph.layers;
  for (const Port& port : graph.inputs) layers.push_back({port.region.name, "Input"});
  for (const Port& port : graph.outputs) layers.push_back({port.region.name, "Output"});
  return layers;
}

const Window* window_of(const Graph& graph, const Stage& stage) {
  if (const auto* conv = head_as<Conv>(graph, stage)) return &conv->window;
  if (const auto* pool = head_as<Pool>(graph, stage)) return &pool->window;
  return nullptr;
}

}  // namespace pimcycle::backend
