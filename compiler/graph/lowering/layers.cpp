#include "compiler/graph/lowering/layers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/graph/evaluate.h"
#include "compiler/graph/lowering/builder.h"

namespace pimcycle::lowering {
namespace {

using Kind = decltype(Operation::kind);

struct Operand {
  Value value;  // read in row-major order
  Extent extent;
  bool is_weight = false;
};

// The output lies densely in `shape`. It has the width of the operands, or that of partial sums if `is_wide`.
Value run(const Kind& kind, const std::vector<Operand>& operands, const Shape& shape, const Extent& extent,
          bool is_wide = false) {
  const Type type = operands[0].value.type;
  const auto varying = std::ranges::find_if(operands, [](const Operand& one) { return !one.value.is_constant(); });
  if (varying == operands.end()) {
    Storage result{.reals = std::vector<float>(element_count(shape))};
    std::vector<std::vector<float>> inputs;
    for (const Operand& operand : operands) {
      if (operand.value.size() == 0) refuse("a tensor of shape {} has no elements", describe(operand.value.shape));
      inputs.push_back(reals(operand.value));
      result.is_missing |= operand.value.storage->is_missing;
    }
    evaluate({kind}, {inputs.begin(), inputs.end()}, result.reals);
    return retyped({shape, Type::float32, std::move(result)}, type);
  }
  Builder& builder = *varying->value.storage->builder;
  const int32_t bits = builder.bits_for(std::holds_alternative<Conv>(kind) ? Type::float32 : type);
  Operation operation{kind};
  for (const Operand& operand : operands) {
    const auto width = static_cast<int32_t>(operand.is_weight ? builder.precision.weight_bits : bits);
    operation.inputs.push_back(builder.read(with_bits(operand.value, width), operand.extent, width, operand.is_weight));
  }
  const auto wide_bits = std::max(bits, static_cast<int32_t>(builder.precision.partial_sum_bits));
  return builder.emit(operation, shape, type, extent, is_wide ? wide_bits : bits);
}

Extent matrix_extent(const Value& value, int64_t columns) {
  if (value.size() == 0) refuse("a tensor of shape {} has no elements", describe(value.shape));
  return {value.size() / columns, 1, columns};
}

Extent input_extent(const Window& window, int64_t channels) {
  return {window.images * window.y.input, window.x.input, channels};
}

Extent output_extent(const Window& window, int64_t channels) {
  return {window.images * window.y.output, window.x.output, channels};
}

// `pixels` is [image][y][x][channel] in row-major order, and `weights` [ky][kx][input channel][output channel].
Value run_conv(const Conv& conv, const Value& pixels, const Value& weights, const Shape& shape) {
  return run(conv,
             {{pixels, input_extent(conv.window, conv.input_channels)},
              {weights, matrix_extent(weights, conv.output_channels), true}},
             shape, output_extent(conv.window, conv.output_channels));
}

Value run_pool(const Pool& pool, const Value& pixels, const Shape& shape) {
  return run(pool, {{pixels, input_extent(pool.window, pool.channels)}}, shape,
             output_extent(pool.window, pool.channels));
}

// The value with some axes moved innermost, and the others left in their memory order.
struct Rows {
  Axes order;
  Value value;
  int64_t length = 0;

  Rows(const Value& whole, const Axes& axes) : order(without(memory_order(whole), axes)) {
    order = joined(order, without(memory_order(whole), order));
    value = transpose(whole, order);
    length = element_count(permuted(whole.shape, axes));
  }

  // From a dense result whose axes are in the rows' order.
  Value restored(const Value& result) const { return transpose(result, inverse(order)); }
};

Shape collapsed(Shape shape, const Axes& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

Value fold_axes(Opcode op, const Value& value, const Axes& axes, double factor) {
  const Shape shape = collapsed(value.shape, axes);
  if (value.size() == 0) refuse("a tensor of shape {} has no elements", describe(value.shape));
  if (shape == value.shape) return value;

  // The axes before the first that is folded count images, and the others that remain are channels.
  Axes outer;
  Axes folded;
  Axes inner;
  for (const int64_t axis : memory_order(value)) {
    (shape[axis] != value.shape[axis] ? folded : folded.empty() ? outer : inner).push_back(axis);
  }
  const auto count = [&](const Axes& group) { return element_count(permuted(value.shape, group)); };
  constexpr int64_t kLongestDot = 1 << 14;  // both operands of a dot product must fit one core's memory
  if (count(inner) == 1 && op == Opcode::vvadd && count(folded) <= kLongestDot) {
    const Rows rows(value, axes);
    const Extent extent = matrix_extent(value, rows.length);
    const Value sums = run(Product{.rows = extent.rows, .depth = rows.length},
                           {{rows.value, extent}, {broadcast(factor, {rows.length}), {1, 1, rows.length}}},
                           permuted(shape, rows.order), {extent.rows, 1, 1});
    return rows.restored(sums);
  }
  const auto lanes = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::sqrt(value.size()))));
  if (count(inner) == 1 && lanes >= 8 && count(folded) >= 4 * lanes) {
    // Few long rows: fold each one's pieces of `lanes` elements as vectors first.
    const Rows rows(value, axes);
    const Value flat = reshape(rows.value, {count(outer), rows.length});
    const int64_t even = rows.length / lanes * lanes;
    const Value pieces = fold_axes(op, reshape(slice(flat, 1, 0, even), {count(outer), even / lanes, lanes}), {1}, 1);
    const Value rest = concat({reshape(pieces, {count(outer), lanes}), slice(flat, 1, even, rows.length - even)}, 1);
    return rows.restored(reshape(fold_axes(op, rest, {1}, factor), permuted(shape, rows.order)));
  }
  if (count(inner) == 1) {  // a vector of one element would waste the unit
    inner = joined(outer, inner);
    outer.clear();
  }
  const int64_t width = folded.size() > 1 ? value.shape[folded.back()] : 1;
  const int64_t height = count(folded) / width;
  const Window window{count(outer), {.input = height, .kernel = height}, {.input = width, .kernel = width}};
  const Axes order = joined(joined(outer, folded), inner);
  const Value result = run_pool({window, count(inner), op}, transpose(value, order), permuted(shape, order));
  return factor == 1 ? transpose(result, inverse(order)) : transpose(result, inverse(order)) * factor;
}

// `weights` is [depth][column].
Value multiply_by_weights(const Value& value, Value weights) {
  Rows rows(value, {value.rank() - 1});
  const Extent extent = matrix_extent(value, rows.length);
  if (!value.is_constant() && value.storage->tensor < 0) {
    // After a Flatten the elements lie in another order than the weights' rows: move those instead.
    Value first_row = rows.value;
    for (int64_t axis = 0; axis + 1 < value.rank(); ++axis) first_row = slice(first_row, axis, 0, 1);
    const std::vector<int64_t> places = integers(first_row);
    Axes order = count_up(0, rows.length);
    std::ranges::stable_sort(order, {}, [&](int64_t index) { return places[index]; });
    rows.value = take(rows.value, -1, order);
    weights = take(weights, 0, order);
  }
  Shape shape = rows.value.shape;
  shape.back() = weights.length(1);
  const Conv conv{{.y = {extent.rows, extent.rows}}, rows.length, weights.length(1)};
  return rows.restored(run_conv(conv, rows.value, weights, shape));
}

// The rows of a matrix that one-hot rows name. Zero times an infinity is NaN, so no infinity is multiplied.
Value pick_rows(const Value& one_hot, const Value& matrix) {
  const Value factors = cast(one_hot, matrix.type);
  if (is_integer(matrix.type)) return matmul(factors, matrix);
  if (one_hot.shape[0] == 1 || matrix.shape[1] == 1) {  // all the terms are no more than one operand
    return reshape(reduce(Opcode::vvadd, where(unsqueeze(one_hot, {2}), matrix, 0.0), {1}),
                   {one_hot.shape[0], matrix.shape[1]});
  }
  // An infinity is picked as a large number over zero, and NaN as zero over zero. Calibration takes that for a mask.
  const Value is_finite = equal(map(Opcode::vvsub, matrix, matrix), 0.0);
  const Value rest = where(is_finite, 0.0, matrix);
  const Value signs = cast(less(0.0, rest) - less(rest, 0.0), matrix.type);
  return matmul(factors, where(is_finite, matrix, 0.0) + signs * 1e30) / matmul(factors, cast(is_finite, matrix.type));
}

// The rows of a matrix that indices from the model's inputs name.
Value look_up(const Value& matrix, const Value& indices) {
  const int64_t rows = matrix.shape[0];
  const int64_t row_length = matrix.shape[1];
  if (!matrix.is_constant()) {  // only a constant can lie in global memory
    const Value numbers = integer_constant({rows}, count_up(0, rows));
    return pick_rows(equal(look_up(reshape(numbers, {rows, 1}), indices), numbers), matrix);
  }
  Builder& builder = *indices.storage->builder;
  const int32_t bits = builder.bits_for(matrix.type);
  const Operation lookup{Lookup{row_length},
                         {builder.read(with_bits(indices, kIndexBits), {indices.size(), 1, 1}, kIndexBits),
                          builder.read(matrix, {rows, 1, row_length}, bits)}};
  return builder.emit(lookup, {indices.size(), row_length}, matrix.type, {indices.size(), 1, row_length}, bits);
}

}  // namespace

Value convolve(const Value& image, const Value& weights, const std::vector<Axis>& axes, int64_t groups) {
  const int64_t rank = image.rank();
  const int64_t images = image.length(0);
  const int64_t outputs = weights.length(0);
  if (axes.size() > 2) {
    // The first axis's taps become channels, and its positions images.
    const Axis& axis = axes[0];
    element_count({axis.output, axis.kernel});
    std::vector<int64_t> taps;
    for (int64_t output = 0; output < axis.output; ++output) {
      for (int64_t tap = 0; tap < axis.kernel; ++tap) {
        const int64_t position = output * axis.stride - axis.pad + tap * axis.dilation;
        taps.push_back(position >= 0 && position < axis.input ? position : -1);
      }
    }
    const Shape rest = part(image.shape, 3, rank);
    const int64_t depth = weights.length(1);
    Value unfolded = reshape(take(image, 2, taps), joined({images, groups, depth, axis.output, axis.kernel}, rest));
    unfolded = transpose(unfolded, joined({0, 3, 1, 4, 2}, count_up(5, rank + 2)));
    unfolded = reshape(unfolded, joined({images * axis.output, groups * axis.kernel * depth}, rest));
    const Value flat = reshape(transpose(weights, joined({0, 2, 1}, count_up(3, rank))),
                               joined({outputs, axis.kernel * depth}, part(weights.shape, 3, rank)));
    const Value planes = convolve(unfolded, flat, {axes.begin() + 1, axes.end()}, groups);
    return transpose(reshape(planes, joined({images, axis.output}, part(planes.shape, 1, rank - 1))),
                     joined({0, 2, 1}, count_up(3, rank)));
  }
  const Conv conv{{images, axes[0], axes.size() > 1 ? axes[1] : Axis{}}, image.length(1), outputs, groups};
  Shape shape{images};
  for (const Axis& axis : axes) shape.push_back(axis.output);
  const Value result = run_conv(conv, transpose(image, channels_last(rank)),
                                transpose(weights, joined(count_up(2, rank), {1, 0})), joined(shape, {outputs}));
  return transpose(result, inverse(channels_last(rank)));
}

Value pool(Opcode op, const Value& image, const std::vector<Axis>& axes) {
  const int64_t rank = image.rank();
  const int64_t count = std::ssize(axes);
  Value pixels = transpose(image, channels_last(rank));
  // Windows are separable: the last two axes go together, and then each earlier one alone.
  for (int64_t first = std::max<int64_t>(count - 2, 0); first >= 0; --first) {
    Shape shape = pixels.shape;
    const int64_t width = element_count(part(shape, first + 2, rank - 1));
    const bool is_pair = first == count - 2;
    const Window window{element_count(part(shape, 0, first + 1)), axes[first],
                        is_pair ? axes.back() : Axis{width, width}};
    shape[first + 1] = window.y.output;
    if (is_pair) shape[first + 2] = window.x.output;
    pixels = run_pool({window, shape.back(), op}, pixels, shape);
  }
  return transpose(pixels, inverse(channels_last(rank)));
}

Value reduce(Opcode op, const Value& value, const Axes& axes) { return fold_axes(op, value, axes, 1); }

Value mean(const Value& value, const Axes& axes) {
  const auto count = element_count(permuted(value.shape, axes));
  if (is_integer(value.type)) return reduce(Opcode::vvadd, value, axes) / integer_constant({}, {count});
  return fold_axes(Opcode::vvadd, value, axes, 1.0 / static_cast<double>(std::max<int64_t>(count, 1)));
}

Value sum_of_squares(const Value& value, const Axes& axes) {
  const Rows rows(narrowed(value), axes);
  const Extent extent = matrix_extent(value, rows.length);
  if (!rows.value.is_dense()) return reduce(Opcode::vvadd, value * value, axes);
  return rows.restored(run(Product{.batches = extent.rows, .depth = rows.length},
                           {{rows.value, extent}, {rows.value, extent}},
                           permuted(collapsed(value.shape, axes), rows.order), {extent.rows, 1, 1}, true));
}

Value softmax(const Value& value, const Axes& axes) {
  const Rows rows(value, axes);
  const Extent extent = matrix_extent(value, rows.length);
  return rows.restored(run(Softmax{rows.length}, {{rows.value, extent}}, rows.value.shape, extent));
}

Value matmul(const Value& first, const Value& second) {
  if (first.rank() == 0 || second.rank() == 0 || first.length(-1) != second.length(second.rank() == 1 ? 0 : -2)) {
    refuse("matrices of shapes {} and {} cannot be multiplied", describe(first.shape), describe(second.shape));
  }
  if (first.rank() == 1 || second.rank() == 1) {
    const bool is_row = first.rank() == 1;
    const Value result = is_row ? matmul(unsqueeze(first, {0}), second) : matmul(first, unsqueeze(second, {1}));
    const Axes kept = without(count_up(0, result.rank()), {result.rank() - (is_row && second.rank() > 1 ? 2 : 1)});
    return reshape(result, permuted(result.shape, kept));
  }
  if (first.is_constant() && !second.is_constant()) {
    return swap_last_axes(matmul(swap_last_axes(second), swap_last_axes(first)));
  }
  const Shape batch = broadcast_shape(part(first.shape, 0, first.rank() - 2), part(second.shape, 0, second.rank() - 2));
  const int64_t batches = element_count(batch);
  const int64_t rows = first.length(-2);
  const int64_t depth = first.length(-1);
  const int64_t columns = second.length(-1);
  const Value left = broadcast(first, joined(batch, {rows, depth}));
  const Value right = broadcast(second, joined(batch, {depth, columns}));
  const Shape shape = joined(batch, {rows, columns});
  if (second.is_constant() && second.size() == depth * columns) {
    return multiply_by_weights(left, reshape(second, {depth, columns}));
  }
  if (second.is_constant()) {  // one group for each matrix of the batch
    const int64_t count = std::ssize(batch);
    const Axes order = joined(joined({count}, count_up(0, count)), {count + 1});
    const Conv conv{{.y = {rows, rows}}, batches * depth, batches * columns, batches};
    return transpose(run_conv(conv, transpose(left, order), transpose(right, order), permuted(shape, order)),
                     inverse(order));
  }
  return run(Product{batches, rows, columns, depth},
             {{left, matrix_extent(left, depth)}, {swap_last_axes(right), matrix_extent(right, depth)}}, shape,
             {batches * rows, 1, columns});
}

Value gather(const Value& table, const Value& indices, int64_t axis) {
  axis = checked_axis(axis, table.rank());
  const Shape before = part(table.shape, 0, axis);
  const Shape after = part(table.shape, axis + 1, table.rank());
  if (indices.is_known()) {
    std::vector<int64_t> positions = integers(indices);
    for (int64_t& position : positions) {
      if (position < -table.shape[axis] || position >= table.shape[axis]) {
        refuse("index {} is out of range for axis {} of shape {}", position, axis, describe(table.shape));
      }
      if (position < 0) position += table.shape[axis];
    }
    const Value picked = positions.size() == 1 ? slice(table, axis, positions[0], 1) : take(table, axis, positions);
    return reshape(picked, joined(joined(before, indices.shape), after));
  }
  if (indices.is_constant()) refuse("its indices are in an external data file that is missing; restore the file");
  if (table.size() == 0) refuse("a tensor of shape {} has no elements", describe(table.shape));
  const Value rows = transpose(table, joined({axis}, without(count_up(0, table.rank()), {axis})));
  const Value matrix = reshape(rows, {table.shape[axis], element_count(joined(before, after))});
  const Value found = reshape(look_up(matrix, indices), joined(indices.shape, joined(before, after)));
  const int64_t lead = indices.rank();
  return transpose(found,
                   joined(joined(count_up(lead, lead + axis), count_up(0, lead)), count_up(lead + axis, found.rank())));
}

}  // namespace pimcycle::lowering
