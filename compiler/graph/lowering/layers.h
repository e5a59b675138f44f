// The operations that are not elementwise, on values with ONNX's shapes. Each is folded when all it reads is constant.
#pragma once

#include "compiler/graph/lowering/formula.h"

namespace pimcycle::lowering {

// The image is [image][channel][spatial axes...], with one window axis for each of those. The weights are constant,
// [output channel][input channel of the group][kernel axes...].
Value convolve(const Value& image, const Value& weights, const std::vector<Axis>& axes, int64_t groups);

// Folds each window with vvmax or vvadd.
Value pool(Opcode op, const Value& image, const std::vector<Axis>& axes);

// Folds the axes with vvmax or vvadd, and leaves them with length one.
Value reduce(Opcode op, const Value& value, const Axes& axes);
Value mean(const Value& value, const Axes& axes);

// As wide as partial sums, since squares need the range.
Value sum_of_squares(const Value& value, const Axes& axes);

// Over all the axes together.
Value softmax(const Value& value, const Axes& axes);

// As NumPy's: on crossbars if one operand is constant, and otherwise on vector units.
Value matmul(const Value& first, const Value& second);

// ONNX's Gather.
Value gather(const Value& table, const Value& indices, int64_t axis);

}  // namespace pimcycle::lowering
