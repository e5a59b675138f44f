#include "compiler/codegen/row_walk.h"

#include <set>

namespace pimcycle::backend {

std::vector<RowStep> walk_rows(const PieceBuilder& builder, const Window& window) {
  const Axis& y = window.y;
  const int64_t packed = builder.tiling.unrolling.rows;
  const auto groups_of = [&](int64_t tile) {
    std::set<RowGroup> groups;
    const Range rows = builder.rows_of(tile);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t tap = 0; tap < y.kernel; ++tap) {
        const int64_t padded = row % y.output * y.stride + tap * y.dilation;
        if (padded >= y.pad && padded < y.pad + y.input) groups.insert({row / y.output, padded / packed * packed});
      }
    }
    return groups;
  };
  const std::vector<int64_t> tiles = builder.own_tiles();
  std::set<RowGroup> waiting;
  std::vector<std::optional<RowGroup>> last_needed;
  for (int64_t tile : tiles) {
    std::set<RowGroup> groups = groups_of(tile);
    last_needed.push_back(groups.empty() ? std::nullopt : std::optional(*groups.rbegin()));
    waiting.merge(groups);
  }

  std::vector<RowStep> steps;
  for (size_t i = 0; i < tiles.size(); ++i) {
    const auto end = last_needed[i] ? waiting.upper_bound(*last_needed[i]) : waiting.begin();
    const std::vector<RowGroup> groups(waiting.begin(), end);
    waiting.erase(waiting.begin(), end);
    const int64_t count = std::ssize(groups);
    const int64_t chunks = std::min(count, std::max<int64_t>(1, count * packed / builder.tiling.step_rows));
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      steps.push_back({{groups.begin() + chunk * count / chunks, groups.begin() + (chunk + 1) * count / chunks}});
    }
    // A tile that needs nothing new joins the last step, unless a long run of such tiles would pile up there.
    if (steps.empty() || steps.back().finished.size() > static_cast<size_t>(packed)) steps.emplace_back();
    steps.back().finished.push_back(tiles[i]);
  }
  return steps;
}

std::optional<OwnRow> own_row(const PieceBuilder& builder, const Window& window, int64_t image, int64_t y) {
  if (y < 0 || y >= window.y.output) return std::nullopt;
  const int64_t row = image * window.y.output + y;
  const int64_t tile = row / builder.tiling.rows;
  if (tile % builder.tiling.ways != builder.shape.way) return std::nullopt;
  return OwnRow{tile, row % builder.tiling.rows};
}

void append_pixels(std::vector<Span>& spans, const Window& window, int64_t channel_count, int64_t image, int64_t y,
                   Range pixels, int64_t step, Range channels) {
  const int64_t row = (image * window.y.input + y) * window.x.input;
  const int64_t together = step == 1 && channels.size() == channel_count ? pixels.size() : 1;
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += step * together) {
    append_span(spans, {(row + pixel) * channel_count + channels.begin, together * channels.size()});
  }
}

}  // namespace pimcycle::backend
