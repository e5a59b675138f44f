// Stages: the units that are tiled, replicated and placed. A stage is one operation with the elementwise operations
// that follow it, which then run on the same core, tile by tile.
//
//   conv -> add(., skip) -> relu -> pool      becomes      [conv, add, relu] -> [pool]
#pragma once

#include <vector>

#include "compiler/graph/graph.h"

namespace pimcycle::backend {

enum class Role {
  load,
  relay,  // takes an input in few long messages and hands it out in many short ones, to spare the loading core
  compute,
  store,
};

// The part of a tensor that one stage produces.
struct Share {
  int32_t stage = 0;
  double fraction = 0;
};

// A tensor that a stage gathers from other stages.
struct StageInput {
  TensorId tensor = 0;
  bool is_elementwise = false;  // each output element needs just the element at its own index
  std::vector<Share> shares;
};

struct Stage {
  Role role = Role::compute;
  int32_t port = 0;                 // of a load or store: in Graph::inputs or Graph::outputs
  std::vector<int32_t> operations;  // the head, then the maps fused into it
  TensorId tensor = 0;              // what it produces, or stores
  Extent extent;
  int32_t layer = 0;  // ports count on from the graph's layers: inputs, then outputs
  bool uses_global_memory = false;
  std::vector<StageInput> inputs;

  // Twins multiply by the same weights in the same shapes, as the steps of a recurrent layer do.
  int32_t twins = 1;  // itself included
  int32_t last_twin = 0;
};

// Each stage comes after those that it reads.
std::vector<Stage> form_stages(const Graph& graph, int64_t cores);

bool has_twins(const std::vector<Stage>& stages);

// The graph's layers, then one for each port.
std::vector<Layer> layers_with_ports(const Graph& graph);

// The stage's first operation, if it is of this kind.
template <class Kind>
const Kind* head_as(const Graph& graph, const Stage& stage) {
  return stage.operations.empty() ? nullptr : std::get_if<Kind>(&graph.operations[stage.operations[0]].kind);
}

// The window of a convolution or pool, else null.
const Window* window_of(const Graph& graph, const Stage& stage);

}  // namespace pimcycle::backend
