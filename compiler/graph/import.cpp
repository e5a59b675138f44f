#include "compiler/graph/import.h"

#include <fmt/format.h>

#include <set>

#include "compiler/graph/calibration/calibrate.h"
#include "compiler/graph/onnx/translate.h"
#include "compiler/graph/operators/call.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

void refuse_extensions(const Graph& graph) {
  constexpr size_t kMostNamed = 12;
  std::map<int32_t, std::set<std::string_view>> needs;
  for (const Operation& operation : graph.operations) {
    Opcode op = Opcode::nop;
    if (const Map* map = std::get_if<Map>(&operation.kind)) op = map->op;
    if (std::holds_alternative<Softmax>(operation.kind)) op = Opcode::vsoftmax;
    if (std::holds_alternative<Lookup>(operation.kind)) op = Opcode::ldrow;
    if (!is_base(op)) needs[operation.layer].insert(info(op).name);
  }
  if (needs.empty()) return;
  std::vector<std::string> lines;
  for (const auto& [layer, names] : needs) {
    if (lines.size() == kMostNamed) break;
    lines.push_back(fmt::format("'{}' ({}) needs {}", graph.layers[layer].name, graph.layers[layer].kind,
                                fmt::join(names, " and ")));
  }
  if (needs.size() > lines.size()) lines.push_back(fmt::format("{} more", needs.size() - lines.size()));
  lowering::refuse("the base instruction set cannot run these nodes: {}; use --isa extended", fmt::join(lines, ", "));
}

void forget_values(Graph& graph, const std::string& missing_file) {
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.constant) editable(tensor).values = std::vector<float>();
  }
  graph.notes.push_back(
      fmt::format("the external data file '{}' is missing, so the model can be timed but gives no values",
                  printable(missing_file)));
}

void calibrate(Graph& graph, const Hints& hints, const std::vector<NamedArray>& samples, const Progress& progress) {
  const auto spreads =
      samples.empty() ? calibration::derive(graph, hints) : calibration::measure(graph, samples, progress);
  if (spreads) calibration::apply_scales(graph, *spreads, calibration::choose_scales(graph, *spreads, hints));
}

Graph translate(const ModelSource& source, const Precision& precision, const ImportOptions& options,
                const Progress& progress) {
  lowering::Model model = lowering::read_model(source);
  lowering::Builder builder(precision, options.base_isa);
  add_outputs(model, lower_nodes(model, add_inputs(model, options.dims, builder), builder, progress), builder);

  Graph graph = std::move(builder.graph);
  graph.name = model.name;
  graph.hash = model.hash;
  remove_unused(graph);
  if (options.base_isa) refuse_extensions(graph);
  fold_affine(graph);
  widen_sums(graph, precision);
  remove_unused(graph);
  if (model.missing_file.empty()) {
    calibrate(graph, builder.hints, options.calibration, progress);
  } else if (options.calibration.empty()) {
    forget_values(graph, model.missing_file);
  } else {
    lowering::refuse("it cannot be calibrated without '{}'; put that file beside the model", model.missing_file);
  }
  renumber(graph);
  return graph;
}

}  // namespace

Graph import_model(const ModelSource& model, const Precision& precision, const ImportOptions& options,
                   const Progress& progress) {
  try {
    return translate(model, precision, options, progress);
  } catch (const InputError& error) {
    lowering::refuse("{}: {}", model.path.string(), printable(error.what()));
  } catch (const std::filesystem::filesystem_error& error) {
    lowering::refuse("{}: '{}': {}; check the path", model.path.string(), error.path1().string(),
                     error.code().message());
  }
}

std::string model_hash(const ModelSource& model) {
  try {
    return lowering::read_model(model).hash;
  } catch (const InputError& error) {
    lowering::refuse("{}: {}", model.path.string(), error.what());
  }
}

std::vector<std::string> supported_operators() {
  std::set<std::string> names;
  for (const auto& [name, entry] : lowering::operator_table()) names.emplace(name);
  return {names.begin(), names.end()};
}

}  // namespace pimcycle
