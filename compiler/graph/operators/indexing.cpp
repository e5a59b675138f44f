// The operators that pick, join and pad elements.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

Value slice_node(const Call& call) {
  Value x = call[0];
  const Shape starts = call.list_or_input("starts", 1);
  const Shape ends = call.list_or_input("ends", 2);
  const Axes axes = checked_axes(call.list_or_input("axes", 3, count_up(0, std::ssize(starts))), x.rank());
  const Shape steps = call.list_or_input("steps", 4, Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size() ||
      contains(steps, 0)) {
    refuse("starts, ends, axes and steps must be equally long, and no step may be 0");
  }
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t length = x.shape[axes[i]];
    if (length == 0) continue;
    const int64_t step = std::clamp(steps[i], -length, length);
    const int64_t back = step < 0 ? 1 : 0;
    const int64_t start = std::clamp<int64_t>(starts[i] < 0 ? starts[i] + length : starts[i], 0, length - back);
    const int64_t end = std::clamp(ends[i] < 0 ? ends[i] + length : ends[i], -back, length - back);
    x = slice(x, axes[i], start, std::max<int64_t>((end - start + step + (step < 0 ? 1 : -1)) / step, 0), step);
  }
  return x;
}

Values split(const Call& call) {
  const int64_t axis = call.integer("axis", 0);
  const int64_t length = call[0].length(axis);
  if (call.integer("num_outputs", call.output_count) != call.output_count)
    refuse("num_outputs is not the number of outputs");
  const int64_t even = (length + call.output_count - 1) / call.output_count;
  Shape sizes;
  for (int64_t i = 0; i < call.output_count; ++i) sizes.push_back(std::clamp<int64_t>(length - i * even, 0, even));
  Values pieces;
  int64_t start = 0;
  for (const int64_t size : call.list_or_input("split", 1, sizes)) {
    pieces.push_back(slice(call[0], axis, start, size));
    start += size;
  }
  if (start != length) refuse("its parts add up to {}, but the axis has length {}", start, length);
  return pieces;
}

int64_t floor_modulo(int64_t number, int64_t period) { return (number % period + period) % period; }

int64_t padded_position(int64_t position, int64_t length, std::string_view mode) {
  if (position >= 0 && position < length) return position;
  if (mode == "constant" || length == 0) return -1;
  if (mode == "edge" || length == 1) return std::clamp<int64_t>(position, 0, length - 1);
  if (mode == "wrap") return floor_modulo(position, length);
  return length - 1 - std::abs(floor_modulo(position, 2 * length - 2) - (length - 1));
}

Value pad(const Call& call) {
  const Value& x = call[0];
  const std::string mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Shape pads = call.list_or_input("pads", 1);
  const Axes axes = checked_axes(call.list_or_input("axes", 3, count_up(0, x.rank())), x.rank());
  const Value fill = call.has(2) && call[2].size() > 0 ? call[2] : call.real("value", 0);
  if (pads.size() != 2 * axes.size()) refuse("it needs {} pads, but has {}", 2 * axes.size(), pads.size());
  if (std::ranges::any_of(pads, [](int64_t one) { return one < -kMaxElements || one > kMaxElements; })) {
    refuse("the pads {} are past the limit of {} elements", describe(pads), kMaxElements);
  }

  Value result = x;
  Shape before(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t after = pads[i + axes.size()];
    // Negative pads cut first, and what is left is then padded.
    const int64_t cut = std::max<int64_t>(-pads[i], 0);
    const int64_t length = std::max<int64_t>(x.shape[axes[i]] - cut + std::min<int64_t>(after, 0), 0);
    Shape shape = result.shape;
    shape[axes[i]] += pads[i] + after;
    check_activation_limit(shape);
    std::vector<int64_t> positions = count_up(-pads[i], x.shape[axes[i]] + after);
    for (int64_t& position : positions) {
      position = padded_position(position - cut, length, mode);
      if (position >= 0) position += cut;
    }
    result = take(result, axes[i], positions, fill);
    before[axes[i]] = pads[i];
  }
  const bool only_adds = std::ranges::all_of(pads, [](int64_t one) { return one >= 0; });
  if (mode == "constant" && uniform_value(fill) == 0.0F && only_adds && result.shape != x.shape) {
    result.padding = std::make_shared<Padding>(Padding{x, before});
  }
  return result;
}

Value tile(const Call& call) {
  Value x = call[0];
  const Shape repeats = integers(call.known(1));
  if (std::ssize(repeats) != x.rank()) refuse("it needs {} repeats, but has {}", x.rank(), repeats.size());
  Shape shape = x.shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) shape[axis] = element_count({repeats[axis], shape[axis]});
  check_activation_limit(shape);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    std::vector<int64_t> positions = count_up(0, shape[axis]);
    for (int64_t& position : positions) position %= x.shape[axis];
    x = take(x, axis, positions);
  }
  return x;
}

// 0, 1, ... along one axis of a shape.
Value coordinate(const Shape& shape, int64_t axis) {
  return along_axis(integer_constant({shape[axis]}, count_up(0, shape[axis])), axis, std::ssize(shape));
}

// The row-major number of the element of `shape` that has these coordinates, one value for each axis.
Value element_number(const Values& coordinates, const Shape& shape) {
  if (coordinates.size() != shape.size()) refuse("its indices do not suit data of shape {}", describe(shape));
  Value number = integer_constant({}, {0});
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Value positions = integer_constant({shape[axis]}, count_up(0, shape[axis]));
    number = number * integer_constant({}, {shape[axis]}) + gather(positions, coordinates[axis], 0);
  }
  return number;
}

Value gather_elements(const Call& call) {
  const Value& indices = call[1];
  Values coordinates;
  for (int64_t axis = 0; axis < indices.rank(); ++axis) coordinates.push_back(coordinate(indices.shape, axis));
  coordinates[checked_axis(call.integer("axis", 0), indices.rank())] = indices;
  return gather(reshape(call[0], {call[0].size()}), element_number(coordinates, call[0].shape), 0);
}

// The data as a list of the slices that GatherND's or ScatterND's indices name, and each one's number in the list.
std::pair<Value, Value> indexed_slices(const Value& data, const Value& indices, int64_t batch_axes) {
  const Shape tuples = part(indices.shape, 0, indices.rank() - 1);
  if (batch_axes < 0 || batch_axes > std::ssize(tuples) || indices.length(-1) > data.rank() - batch_axes) {
    refuse("its indices do not suit data of shape {}", describe(data.shape));
  }
  Values coordinates;
  for (int64_t axis = 0; axis < batch_axes; ++axis) coordinates.push_back(coordinate(tuples, axis));
  for (int64_t i = 0; i < indices.length(-1); ++i) coordinates.push_back(reshape(slice(indices, -1, i, 1), tuples));
  const Shape indexed = part(data.shape, 0, std::ssize(coordinates));
  return {reshape(data, joined({element_count(indexed)}, part(data.shape, std::ssize(indexed), data.rank()))),
          element_number(coordinates, indexed)};
}

Value gather_nd(const Call& call) {
  const auto [slices, numbers] = indexed_slices(call[0], call[1], call.integer("batch_dims", 0));
  return gather(slices, numbers, 0);
}

Value scatter_nd(const Call& call) {
  call.choice("reduction", {"none"});
  const auto [slices, numbers] = indexed_slices(call[0], call.known(1), 0);
  std::vector<int64_t> positions = count_up(0, slices.length(0));
  int64_t next = slices.length(0);
  for (const int64_t number : integers(numbers)) positions[number] = next++;
  const Value updates = reshape(call[2], joined({numbers.size()}, part(slices.shape, 1, slices.rank())));
  return reshape(take(concat({slices, updates}, 0), 0, positions), call[0].shape);
}

Value trilu(const Call& call) {
  const Shape matrix = part(call[0].shape, call[0].rank() - 2, call[0].rank());
  const Value diagonal = coordinate(matrix, 1) - coordinate(matrix, 0);
  const Value limit = call.has(1) ? reshape(call.known(1), {}) : integer_constant({}, {0});
  const Value dropped = call.flag("upper", true) ? less(diagonal, limit) : less(limit, diagonal);
  return where(dropped, cast(0.0, call[0].type), call[0]);
}

Value one_hot(const Call& call) {
  const int64_t depth = element_count(integers(reshape(call.known(1), {1})));
  const Value indices = unsqueeze(cast(call[0], Type::int64), {call.integer("axis", -1)});
  const Value classes = along_axis(coordinate({depth}, 0), call.integer("axis", -1), indices.rank());
  const Value is_hot = maximum(equal(indices, classes), equal(indices, classes - integer_constant({}, {depth})));
  return where(is_hot, slice(call[2], 0, 1, 1), slice(call[2], 0, 0, 1));
}

// Early exporters wrote a range of numbers with this.
Value non_zero(const Call& call) {
  const Value is_set = cast(call.known(0), Type::boolean);
  std::vector<int64_t> found = count_up(0, is_set.size());
  std::erase_if(found, [flags = integers(is_set)](int64_t index) { return flags[index] == 0; });
  Values rows;
  for (int64_t axis = 0; axis < is_set.rank(); ++axis) {
    rows.push_back(
        take(reshape(broadcast(coordinate(is_set.shape, axis), is_set.shape), {1, is_set.size()}), 1, found));
  }
  return concat(rows, 0);
}

}  // namespace

Operators indexing_operators() {
  return {
      {"Concat", [](const Call& call) { return concat(call.inputs(), call.integer("axis")); }},
      {"Slice", slice_node},
      {"Split", nullptr, split},
      {"Pad", pad},
      {"Tile", tile},
      {"Gather", [](const Call& call) { return gather(call[0], call[1], call.integer("axis", 0)); }},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"ScatterND", scatter_nd},
      {"Trilu", trilu},
      {"OneHot", one_hot},
      {"NonZero", non_zero},
  };
}

}  // namespace pimcycle::lowering
