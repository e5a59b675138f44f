// Rewrites of a whole graph, in the order in which the importer runs them. Tensor ids hold until `renumber`.
#pragma once

#include <map>
#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/target/arch.h"

namespace pimcycle {

// The real numbers that a tensor's levels must reach. A step above 0 says that all of them are multiples of it.
struct ValueRange {
  double low = 0;
  double high = 0;
  double step = 0;
};

// What the model itself says of its tensors, through Quantize and Dequantize nodes and integer types.
using Hints = std::map<TensorId, ValueRange>;

inline bool is_map(const Operation& operation, Opcode op) {
  const Map* map = std::get_if<Map>(&operation.kind);
  return map != nullptr && map->op == op;
}

// Constants belong to the importer alone until it returns.
inline Constant& editable(const Tensor& tensor) { return const_cast<Constant&>(*tensor.constant); }

TensorId add_constant(Graph& graph, std::vector<float> values, int32_t bits);

// For each tensor, how many operands, outputs and runs of views name it.
std::vector<int64_t> read_counts(const Graph& graph);

// Drops the operations that no output needs, and empties the tensors that nothing names.
void remove_unused(Graph& graph);

// Folds constant factors and addends into the convolution or the arithmetic before them:
//   relu(conv(x, w) * a + b)   ->   relu(conv(x, w * a, bias b))
//   (x * a + b) * c + d        ->   x * (a * c) + (b * c + d)
void fold_affine(Graph& graph);

// Makes convolutions and sum pools as wide as partial sums, with the rescaling written out:
//   y:8 = conv(x:8)   ->   s:24 = conv(x:8); y:8 = vvmul(s, ones)
void widen_sums(Graph& graph, const Precision& precision);

// Drops unnamed tensors and layers without operations, and marks each layer's last operation.
void renumber(Graph& graph);

}  // namespace pimcycle
