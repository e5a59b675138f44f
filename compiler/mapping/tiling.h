// How a stage is cut, on two levels: into pieces, each of which lives on one core and works through tiles that fit
// its local memory; and, for a convolution, into the blocks that its crossbars hold.
#pragma once

#include <algorithm>
#include <string>

#include "compiler/graph/graph.h"

namespace pimcycle::backend {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  auto operator<=>(const Range&) const = default;
};

inline Range intersect(Range a, Range b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

// The index-th slice of `total`, when all slices but the last have this size.
inline Range slice(int64_t index, int64_t size, int64_t total) {
  return {index * size, std::min((index + 1) * size, total)};
}

// The inputs that one window covers, from first to last.
inline int64_t reach(const Axis& axis) { return (axis.kernel - 1) * axis.dilation + 1; }

// What one multiply of a convolution covers.
struct Unrolling {
  int64_t pixels = 1;    // output pixels by which it moves along a row
  bool scatter = false;  // reads each input pixel once and adds to every output that it touches, not whole windows
  int64_t rows = 1;      // input rows copied side by side into one input vector
  int64_t copies = 1;    // of the array groups, used in turn so that multiplies overlap

  auto operator<=>(const Unrolling&) const = default;
};

struct Tiling {
  int64_t columns = 1;    // of a strip
  int64_t channels = 1;   // of a part
  int64_t ways = 1;       // pieces that take a strip's tiles in turn
  int64_t rows = 1;       // of a tile
  int64_t step_rows = 1;  // input rows that a convolution or pool takes in at once
  int64_t depths = 1;     // pieces that share a convolution's input channels, and pass partial sums along
  int64_t depth = 0;      // input channels of each
  Unrolling unrolling;

  int64_t strips(const Extent& extent) const { return ceil_div(extent.columns, columns); }
  int64_t parts(const Extent& extent) const { return ceil_div(extent.channels, channels); }
  int64_t tiles(const Extent& extent) const { return ceil_div(extent.rows, rows); }
  int64_t replicas(const Extent& extent) const { return strips(extent) * ways; }
  int64_t pieces(const Extent& extent) const { return replicas(extent) * parts(extent) * depths; }
  bool operator==(const Tiling&) const = default;
};

// One piece of a stage. A piece comes after the one whose partial sums it takes.
struct PieceShape {
  int64_t strip = 0;
  int64_t part = 0;
  int64_t way = 0;
  int64_t depth = 0;
  Range columns;
  Range channels;
};

PieceShape piece_shape(const Extent& extent, const Tiling& tiling, int64_t index);

std::string describe(const Extent& extent, const Tiling& tiling);

}  // namespace pimcycle::backend
