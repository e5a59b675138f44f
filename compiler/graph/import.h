// From an ONNX model to a graph whose tensors have the chip's widths.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/target/arch.h"
#include "compiler/target/array.h"
#include "compiler/target/progress.h"

namespace pimcycle {

// A file, or a serialised ModelProto in `bytes`, with `path` as its name in messages.
struct ModelSource {
  std::filesystem::path path;
  std::string bytes;
};

struct ImportOptions {
  std::map<std::string, int64_t> dims;  // values for symbolic axes
  bool base_isa = false;                // refuse what needs an extension instruction, naming the nodes
  std::vector<NamedArray> calibration;  // sample inputs, from which the scales are taken
};

Graph import_model(const ModelSource& model, const Precision& precision, const ImportOptions& options,
                   const Progress& progress = ignore_progress);

// The ONNX operators that can be imported, sorted.
std::vector<std::string> supported_operators();

// Graph::hash, without translating the model.
std::string model_hash(const ModelSource& model);

// The same network over `batch` inferences: every tensor but the constants gains an outermost axis.
Graph repeat_over_batch(const Graph& graph, int32_t batch);

// The graph in readable form.
std::string to_text(const Graph& graph);

}  // namespace pimcycle
