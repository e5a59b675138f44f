// The steps from a model to a graph that has not been rewritten yet.
#pragma once

#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/onnx/model.h"

namespace pimcycle::lowering {

// Gives each symbolic axis its length, and adds the graph's inputs as values of these names.
std::map<std::string, Value> add_inputs(const Model& model, const std::map<std::string, int64_t>& dims,
                                        Builder& builder);

// Lowers the nodes in order, expanding functions, branches and loops, and returns the outputs. Takes the constants.
Values lower_nodes(Model& model, std::map<std::string, Value> inputs, Builder& builder, const Progress& progress);

void add_outputs(const Model& model, const Values& outputs, Builder& builder);

}  // namespace pimcycle::lowering
