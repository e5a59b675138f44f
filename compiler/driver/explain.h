// The compiler's choices in a form that people read.
#pragma once

#include "compiler/codegen/allocate.h"
#include "compiler/driver/compile.h"

namespace pimcycle::backend {

std::vector<LayerMapping> map_layers(const std::vector<Stage>& stages, const Plan& plan, const Work& work,
                                     std::span<const int32_t> core_of_piece);

// The graph, the stages with their pieces, and the jobs with their buffers: a file name and a text for each.
std::vector<std::pair<std::string, std::string>> dump_stages(const Graph& graph, const std::vector<Stage>& stages,
                                                             const Plan& plan, const Work& work,
                                                             std::span<const int32_t> core_of_piece,
                                                             const Allocation& allocation);

}  // namespace pimcycle::backend
