#include "compiler/mapping/tiling.h"

#include <fmt/format.h>

namespace pimcycle::backend {

PieceShape piece_shape(const Extent& extent, const Tiling& tiling, int64_t index) {
  const auto take = [&](int64_t count) {
    const int64_t digit = index % count;
    index /= count;
    return digit;
  };
  PieceShape shape;
  shape.depth = take(tiling.depths);
  shape.part = take(tiling.parts(extent));
  shape.way = take(tiling.ways);
  shape.strip = index;
  shape.columns = slice(shape.strip, tiling.columns, extent.columns);
  shape.channels = slice(shape.part, tiling.channels, extent.channels);
  return shape;
}

std::string describe(const Extent& extent, const Tiling& tiling) {
  std::string text = fmt::format("{}x{}x{} in tiles of {}x{}x{}", extent.rows, extent.columns, extent.channels,
                                 tiling.rows, tiling.columns, tiling.channels);
  if (tiling.depth == 0) return text;
  const Unrolling& unrolling = tiling.unrolling;
  if (tiling.depths > 1) text += fmt::format(", inputs in {} slices", tiling.depths);
  text +=
      fmt::format(", {} {}x{} a multiply", unrolling.scatter ? "scatter" : "gather", unrolling.rows, unrolling.pixels);
  if (unrolling.copies > 1) text += fmt::format(", {} copies", unrolling.copies);
  return text;
}

}  // namespace pimcycle::backend
