// A graph on real numbers, without a chip: for constant folding and calibration.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/graph/graph.h"

namespace pimcycle {

// `output` starts as zeros.
void evaluate(const Operation& operation, const std::vector<std::span<const float>>& inputs, std::span<float> output);

using TensorObserver = std::function<void(TensorId, std::span<const float>)>;

// One inference, with inputs and outputs as they lie in memory. The observer sees each input and each result.
std::vector<std::vector<float>> evaluate(const Graph& graph, const std::vector<std::vector<float>>& inputs,
                                         const TensorObserver& observe = {});

}  // namespace pimcycle
