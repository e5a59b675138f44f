// The operators that read or write elements by their indices.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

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

// The number of each element that GatherElements' or ScatterElements' indices name.
Value indexed_elements(const Call& call) {
  const Value& indices = call[1];
  Values coordinates;
  for (int64_t axis = 0; axis < indices.rank(); ++axis) coordinates.push_back(coordinate(indices.shape, axis));
  coordinates[checked_axis(call.integer("axis", 0), indices.rank())] = indices;
  return element_number(coordinates, call[0].shape);
}

Value gather_elements(const Call& call) {
  return gather(reshape(call[0], {call[0].size()}), indexed_elements(call), 0);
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

// What a scatter makes of an element and its update.
Value combined(const Call& call, const Value& old, const Value& update) {
  const std::string how = call.choice("reduction", {"none", "add", "mul", "max", "min"});
  if (how == "none") return update;
  return how == "add" ? old + update : how == "mul" ? old * update : (how == "max" ? maximum : minimum)(old, update);
}

void check_updates(const Value& updates, const Shape& shape) {
  if (updates.shape != shape)
    refuse("its updates have shape {}, but need {}", describe(updates.shape), describe(shape));
}

// Cores cannot address by data, so each update is offered to every position along the axis.
Value scatter_by_masks(const Call& call, Value data, const Value& indices, const Value& updates, int64_t axis) {
  check_passes(updates.length(axis), data.size());
  const Value positions = coordinate(data.shape, axis);
  for (int64_t i = 0; i < updates.length(axis); ++i) {
    data = where(equal(slice(indices, axis, i, 1), positions), combined(call, data, slice(updates, axis, i, 1)), data);
  }
  return data;
}

// Each round updates a slice at most once.
Value scatter_slices(const Call& call, Value slices, const Value& numbers, const Value& given) {
  check_updates(given, joined(numbers.shape, part(slices.shape, 1, slices.rank())));
  const Value updates = reshape(given, joined({numbers.size()}, part(slices.shape, 1, slices.rank())));
  call.find("reduction");
  if (!numbers.is_known()) return scatter_by_masks(call, slices, along_axis(numbers, 0, slices.rank()), updates, 0);
  const std::vector<int64_t> targets = integers(numbers);
  std::vector<int64_t> counts(slices.length(0));
  int64_t rounds = 0;
  for (const int64_t target : targets) rounds = std::max(rounds, ++counts[target]);
  check_passes(rounds, slices.size() + updates.size(), kMaxCopied);
  for (Axes waiting = count_up(0, numbers.size()); !waiting.empty();) {
    std::vector<int64_t> positions = count_up(0, slices.length(0));
    Axes now;
    std::erase_if(waiting, [&](int64_t update) {
      if (positions[targets[update]] != targets[update]) return false;
      positions[targets[update]] = slices.length(0) + std::ssize(now);
      now.push_back(update);
      return true;
    });
    const Value fresh = combined(call, take(slices, 0, permuted(targets, now)), take(updates, 0, now));
    slices = take(concat({slices, fresh}, 0), 0, positions);
  }
  return slices;
}

Value scatter_nd(const Call& call) {
  const auto [slices, numbers] = indexed_slices(call[0], call[1], 0);
  return reshape(scatter_slices(call, slices, numbers, call[2]), call[0].shape);
}

Value scatter_elements(const Call& call) {
  const Value& data = call[0];
  const int64_t axis = checked_axis(call.integer("axis", 0), data.rank());
  check_updates(call[2], call[1].shape);
  Shape spanning = data.shape;
  spanning[axis] = call[1].length(axis);
  if (!call[1].is_known() && call[1].shape == spanning) {
    return scatter_by_masks(call, data, element_number({call[1]}, {data.shape[axis]}), call[2], axis);
  }
  return reshape(scatter_slices(call, reshape(data, {data.size()}), indexed_elements(call), call[2]), data.shape);
}

Value reverse_sequence(const Call& call) {
  const Axes order = joined({call.integer("time_axis", 0), call.integer("batch_axis", 1)}, count_up(2, call[0].rank()));
  const Value x = transpose(call[0], order);
  const Shape steps = part(x.shape, 0, 2);
  const Value time = coordinate(steps, 0);
  const Value lengths = reshape(call[1], {1, steps[1]});
  const auto is_bad = [&](int64_t length) { return length < 0 || length > steps[0]; };
  if (lengths.is_known() && std::ranges::any_of(integers(lengths), is_bad)) {
    refuse("its lengths must be from 0 to {}", steps[0]);
  }
  const Value source = where(less(time, lengths), lengths - time - 1.0, time);
  const Value rows = reshape(x, joined({element_count(steps)}, part(x.shape, 2, x.rank())));
  return transpose(gather(rows, element_number({source, coordinate(steps, 1)}, steps), 0), order);
}

Value trilu(const Call& call) {
  const Shape matrix = part(call[0].shape, call[0].rank() - 2, call[0].rank());
  const Value diagonal = coordinate(matrix, 1) - coordinate(matrix, 0);
  const Value limit = call.has(1) ? reshape(call.known(1), {}) : integer_constant({}, {0});
  const Value dropped = call.flag("upper", true) ? less(diagonal, limit) : less(limit, diagonal);
  return where(dropped, cast(0.0, call[0].type), call[0]);
}

Value eye_like(const Call& call) {
  const Shape matrix = part(call[0].shape, 0, 2);
  const Value is_one =
      equal(coordinate(matrix, 1) - coordinate(matrix, 0), integer_constant({}, {call.integer("k", 0)}));
  return cast(is_one, type_info(call.integer("dtype", static_cast<int64_t>(call[0].type))).type);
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
      {"Gather", [](const Call& call) { return gather(call[0], call[1], call.integer("axis", 0)); }},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"Scatter", scatter_elements},
      {"ScatterElements", scatter_elements},
      {"ScatterND", scatter_nd},
      {"ReverseSequence", reverse_sequence},
      {"Trilu", trilu},
      {"EyeLike", eye_like},
      {"OneHot", one_hot},
      {"NonZero", non_zero},
  };
}

}  // namespace pimcycle::lowering
