// What a tiling would ask of the chip, worked out from shapes alone. Estimates only rank tilings: the program that is
// emitted is measured and proved on its own.
#pragma once

#include <array>

#include "compiler/mapping/pattern.h"
#include "compiler/mapping/stage.h"
#include "compiler/target/cost.h"

namespace pimcycle::backend {

// What one piece asks of its core in a generation.
struct Demand {
  double cycles = 0;
  int64_t crossbars = 0;
  int64_t memory_bytes = 0;

  Demand& operator+=(const Demand& other) {
    cycles += other.cycles;
    crossbars += other.crossbars;
    memory_bytes += other.memory_bytes;
    return *this;
  }
};

// A tiling and the demand of its largest piece, without the sending of its results.
struct TilingOption {
  Tiling tiling;
  int64_t pieces = 0;
  Demand demand;
  std::array<double, 2> fetches{1, 1};  // how many times over all pieces together read each input of the head
  double delay = 0;                     // the share of its time between an input and the result that depends on it
  double send_cycles = 0;               // to send its results once

  Demand with_sending(double times) const {
    return {demand.cycles + times * send_cycles, demand.crossbars, demand.memory_bytes};
  }
};

// The time that both ends spend on one message between cores at a usual distance.
struct ExchangeCost {
  double sender = 0;
  double receiver = 0;
};
ExchangeCost exchange_cost(const CostModel& costs, int64_t bytes);

// The multiplies that a core keeps in flight ahead of the additions that use them.
int64_t multiplies_ahead(const Arch& arch, const Pattern& pattern, int64_t copies);

// Bytes up to which a repeating constant is unrolled, so that one instruction covers more of a tile.
int64_t constant_chunk_bytes(const Arch& arch);

// One step of a pattern along a row, through all its phases.
struct PatternCost {
  double multiply_cycles = 0;
  double add_cycles = 0;
  double least_cycles = 0;  // when multiplies overlap, the array groups still need this long
  int64_t crossbars = 0;
  int64_t scratch_bytes = 0;
};

class Estimator {
 public:
  Estimator(const Graph& graph, const Stage& stage, const CostModel& costs);

  PatternCost cost_of(const Pattern& pattern, const Unrolling& unrolling) const;

  // `pattern` matters only to a convolution.
  TilingOption estimate(const Tiling& tiling, const PatternCost& pattern) const;

 private:
  struct Shape;

  double vector_cycles(Opcode op, int64_t length, int32_t input_bits, int32_t output_bits) const;
  double receive_cycles(const Tensor& tensor, double elements, int64_t run) const;
  void add_window_input(const Window& window, int64_t channels, const Shape& shape, TilingOption& option) const;
  void add_conv(const Conv& conv, const PatternCost& pattern, const Shape& shape, TilingOption& option) const;
  void add_pool(const Pool& pool, const Shape& shape, TilingOption& option) const;
  void add_product(const Product& product, const Shape& shape, TilingOption& option) const;
  void add_rowwise(const Shape& shape, TilingOption& option) const;
  void add_maps(const Shape& shape, TilingOption& option) const;
  const Tensor& head_input(size_t index) const;
  int32_t head_bits() const;

  const Graph& graph_;
  const Stage& stage_;
  const CostModel& costs_;
};

}  // namespace pimcycle::backend
