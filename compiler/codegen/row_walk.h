// The order in which a piece of a convolution or pool takes in the rows of its input. Each is taken once and added to
// every output row that needs it, so a piece holds a few rows of input and a few tiles of sums.
#pragma once

#include "compiler/codegen/piece_builder.h"

namespace pimcycle::backend {

// Tiling::unrolling.rows consecutive rows of one padded image.
struct RowGroup {
  int64_t image = 0;
  int64_t first = 0;  // counted from the top of the padding

  auto operator<=>(const RowGroup&) const = default;
};

struct RowStep {
  std::vector<RowGroup> groups;
  std::vector<int64_t> finished;  // the tiles that need no more input after these
};

std::vector<RowStep> walk_rows(const PieceBuilder& builder, const Window& window);

// A row of a tile that a piece owns.
struct OwnRow {
  int64_t tile = 0;
  int64_t row = 0;  // within the tile
};

std::optional<OwnRow> own_row(const PieceBuilder& builder, const Window& window, int64_t image, int64_t y);

// Appends pixels first, first + step, ... of a real input row, as far as these channels of each.
void append_pixels(std::vector<Span>& spans, const Window& window, int64_t channel_count, int64_t image, int64_t y,
                   Range pixels, int64_t step, Range channels);

}  // namespace pimcycle::backend
