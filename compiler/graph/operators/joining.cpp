// The operators that cut, join and pad tensors.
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

}  // namespace

Operators joining_operators() {
  return {
      {"Concat", [](const Call& call) { return concat(call.inputs(), call.integer("axis")); }},
      {"Slice", slice_node},
      {"Split", nullptr, split},
      {"Pad", pad},
      {"Tile", tile},
  };
}

}  // namespace pimcycle::lowering
