#include "compiler/graph/lowering/levels.h"

#include <algorithm>

#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/lowering/layers.h"

namespace pimcycle::lowering {
namespace {

using enum Opcode;

// Tells the graph that the value lies on the grid, at a level of that type.
Value hinted(const Value& value, const Grid& grid, Type type) {
  const TypeInfo& levels = type_info(type);
  const auto& [scale, zero_point] = grid;
  if (value.is_constant() || !scale.is_known() || !zero_point.is_known() || levels.bits > 16) return value;
  const ValueRange range{std::ranges::min(reals((static_cast<double>(levels.lowest) - zero_point) * scale)),
                         std::ranges::max(reals((static_cast<double>(levels.highest) - zero_point) * scale)),
                         uniform_value(scale).value_or(0)};
  value.storage->builder->hint(value, range);
  return value;
}

void check_grid(const Grid& grid, const Shape& shape) {
  for (const Shape& given : {grid.scale.shape, grid.zero_point.shape}) {
    if (broadcast_shape(shape, given) == shape) continue;
    refuse("a scale or zero point of shape {} does not suit data of shape {}", describe(given), describe(shape));
  }
}

}  // namespace

Grid grid_along(const Value& scale, const Value& zero_point, int64_t axis, int64_t rank) {
  const auto spread = [&](const Value& parameter) {
    if (parameter.size() == 0) refuse("its scale or zero point has no elements");
    const Value real = retyped(parameter, Type::float32);
    return real.size() == 1 ? reshape(real, {}) : real.rank() == 1 ? along_axis(real, axis, rank) : real;
  };
  return {spread(scale), spread(zero_point)};
}

Grid grid_spanning(const Value& value) {
  const auto reach = [](const Value& x) { return relu(reshape(reduce(vvmax, x, count_up(0, x.rank())), {})); };
  const Value real = retyped(value, Type::float32);
  const Value below = reach(-real);
  const Value span = reach(real) + below;
  const Value scale = map(vvdiv, span, 255.0) + cast(equal(span, 0.0), Type::float32);
  return {scale, map(vround, map(vvdiv, below, scale))};
}

Value quantize(const Value& value, const Grid& grid, Type type) {
  const TypeInfo& range = type_info(type);
  if (!range.is_integer || value.size() == 0) refuse("it needs some data, and an integer type to quantize to");
  check_grid(grid, value.shape);
  const Value& zero_point = grid.zero_point;
  const auto as_levels = [&](const Value& x) { return hinted(x, {1.0, zero_point}, type); };

  const Value x = hinted(retyped(value, Type::float32), grid, type);
  Value levels = as_levels(map(vround, as_levels(map(vvdiv, x, grid.scale))));
  levels = as_levels(maximum(levels, static_cast<double>(range.lowest) - zero_point));
  const Value highest = static_cast<double>(range.highest) - zero_point;
  // Unlike `minimum`, this negates nothing, so every step stays within the levels.
  levels = levels.is_constant() ? minimum(levels, highest)
                                : as_levels(levels - as_levels(relu(as_levels(levels - highest))));
  return retyped(uniform_value(zero_point) == 0.0F ? levels : hinted(levels + zero_point, {}, type), type);
}

Value dequantize(const Value& levels, const Grid& grid) {
  if (levels.size() == 0) refuse("a tensor of shape {} has no elements", describe(levels.shape));
  check_grid(grid, levels.shape);
  Value x = hinted(retyped(levels, Type::float32), {}, levels.type);
  if (uniform_value(grid.zero_point) != 0.0F) x = hinted(x - grid.zero_point, {1.0, grid.zero_point}, levels.type);
  return hinted(narrowed(uniform_value(grid.scale) == 1.0F ? x : x * grid.scale), grid, levels.type);
}

}  // namespace pimcycle::lowering
