// What the lowering of every kind of stage needs: steps, buffers, constants, the gathering of inputs from other pieces,
// and the fused maps that finish a tile.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

// Consecutive elements of a tensor, or zeros.
struct Span {
  static constexpr int64_t kZeros = -1;

  int64_t offset = 0;
  int64_t length = 0;

  auto operator<=>(const Span&) const = default;
};

// Appends a span, or lengthens the last one.
void append_span(std::vector<Span>& spans, Span span);

// A finished tile: its rows, columns and channels lie compactly in one buffer.
struct Tile {
  Ref data;
  int32_t job = 0;
};

// The state that all pieces share.
struct Lowering {
  const Graph& graph;
  const std::vector<Stage>& stages;
  const Plan& plan;
  const CostModel& costs;
  bool base_isa = false;
  Work work;
  int64_t actions = 0;
  std::vector<int32_t> stage_of;                                       // for each tensor
  std::vector<std::vector<Tile>> tiles;                                // for each stage, by [tile][strip][part]
  std::map<std::pair<TensorId, std::vector<Span>>, int32_t> excerpts;  // of constants
  std::map<std::tuple<int32_t, int64_t, int64_t>, int32_t> matrices;   // the first of each stage, part and depth
  std::map<int32_t, int32_t> lenders;                                  // the first piece of each bundle of twins
  std::map<int32_t, Ref> stored_weights;                               // of each matrix, for rewriting
  std::unordered_map<TensorId, Ref> tables;
};

class PieceBuilder {
 public:
  PieceBuilder(Lowering& lowering, int32_t piece, int64_t index_in_stage);

  Lowering& lowering;
  const int32_t piece;
  const int32_t stage_index;
  const Stage& stage;
  const Tiling& tiling;
  const PieceShape shape;

  const Operation& head() const { return lowering.graph.operations[stage.operations[0]]; }
  int32_t bits(TensorId tensor) const { return lowering.graph.tensors[tensor].bits; }
  int64_t row_length() const { return shape.columns.size() * shape.channels.size(); }
  Range rows_of(int64_t tile) const { return slice(tile, tiling.rows, stage.extent.rows); }
  std::vector<int64_t> own_tiles() const;

  // Where a tile's elements lie in the stage's whole tensor.
  std::vector<Span> spans_of(int64_t tile) const;

  void begin_step();
  std::vector<Action>& actions() { return lowering.work.jobs.back().actions; }
  Ref buffer(int64_t elements, int32_t bits) { return lowering.work.add_buffer(piece, elements, bits); }

  // The purpose of this piece's instructions that carry out an operation, or that only move data.
  int32_t purpose_of(const Operation& operation, bool is_result);
  int32_t moving() const { return moving_; }
  void zero(Ref to, int64_t bytes);

  // These elements of a constant, one after another, loaded before time starts.
  Ref constant(TensorId tensor, const std::vector<Span>& spans);
  int32_t constant_index(TensorId tensor, const std::vector<Span>& spans);

  // These elements of any tensor, one after another, ready when the current step begins. The buffer has `slack` more
  // bytes, and is never to be written.
  Ref gather(TensorId tensor, const std::vector<Span>& spans, int64_t slack = 0);

  // Brings bytes of a tile to this piece for the current step.
  void feed(const Tile& tile, int64_t offset, Ref to, int64_t bytes);

  // Runs the fused maps on the head's result (none if the head is a map), and offers the tile to other pieces.
  void finish_tile(int64_t tile, Ref result);
  Tile& tile_slot(int64_t tile);

 private:
  Ref apply_map(const Operation& operation, int64_t tile, std::map<TensorId, Ref>& values, Ref result);

  int32_t moving_;
  std::map<std::pair<const Operation*, bool>, int32_t> purposes_;
  std::map<std::pair<int32_t, int32_t>, Ref> constants_;  // by constant and width
  std::map<std::pair<int32_t, int32_t>, size_t> feeds_;   // of this step, by source and target buffer
};

// One function for each kind of stage.
void lower_conv(PieceBuilder& builder, const Conv& conv);
void lower_pool(PieceBuilder& builder, const Pool& pool);
void lower_product(PieceBuilder& builder, const Product& product);

}  // namespace pimcycle::backend
