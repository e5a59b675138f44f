// Between real numbers and the integer levels of a quantized model: exact on ideal values, and the source of scales for
// quantized ones.
#pragma once

#include "compiler/graph/lowering/formula.h"

namespace pimcycle::lowering {

// A level stands for (level - zero_point) * scale. Both are reals that broadcast over the data.
struct Grid {
  Value scale = 1.0;
  Value zero_point = 0.0;
};

// From parameters of any type, with one element or one for each position along the axis.
Grid grid_along(const Value& scale, const Value& zero_point, int64_t axis, int64_t rank);

// The uint8 grid that just spans zero and all of the value.
Grid grid_spanning(const Value& value);

Value quantize(const Value& value, const Grid& grid, Type type);
Value dequantize(const Value& levels, const Grid& grid);

}  // namespace pimcycle::lowering
