// Says what sets the lower bound in the user's terms: cores, layers and resources.
#pragma once

#include "compiler/proof/event_graph.h"

namespace pimcycle::proof {

// `cycle` lists edges of the graph.
Bottleneck cycle_bottleneck(const Facts& facts, const EventGraph& graph, std::span<const uint32_t> cycle);

Bottleneck load_bottleneck(const Facts& facts, const Load& load);

}  // namespace pimcycle::proof
