// Lists of tensors, which exist only while the model is imported.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

void check_length(int64_t length) {
  if (length > kMaxSequence) refuse("a sequence is past the limit of {} tensors", kMaxSequence);
}

Value sequence(Values items) {
  check_length(std::ssize(items));
  Value result;
  result.items = std::make_shared<Values>(std::move(items));
  return result;
}

const Values& items_of(const Call& call) {
  const Value& input = call.tensor_or_sequence(0);
  if (!input.items) refuse("input 0 is not a sequence");
  return *input.items;
}

int64_t position_in(const Values& items, int64_t position, int64_t last) {
  if (position < -std::ssize(items) || position > last) {
    refuse("position {} is out of range for a sequence of {}", position, items.size());
  }
  return position < 0 ? position + std::ssize(items) : position;
}

Value empty(const Call& call) {
  call.find("dtype");
  return sequence({});
}

Value insert(const Call& call) {
  Values items = items_of(call);
  const int64_t end = std::ssize(items);
  items.insert(items.begin() + position_in(items, call.has(2) ? call.number(2) : end, end), call[1]);
  return sequence(std::move(items));
}

Value at(const Call& call) {
  const Values& items = items_of(call);
  return items[position_in(items, call.number(1), std::ssize(items) - 1)];
}

// The sizes are a list, or one for all the pieces.
Value split(const Call& call) {
  const int64_t axis = checked_axis(call.integer("axis", 0), call[0].rank());
  const bool drops_axis = !call.flag("keepdims", true) && !call.has(1);
  const Shape sizes = call.has(1) ? integers(call.known(1)) : Shape{1};
  const bool is_list = call.has(1) && call[1].rank() > 0;
  const int64_t length = call[0].shape[axis];
  Values items;
  int64_t start = 0;
  while (is_list ? items.size() < sizes.size() : start < length) {
    check_length(std::ssize(items));
    const int64_t size = is_list ? sizes[items.size()] : std::min(sizes[0], length - start);
    items.push_back(drops_axis ? gather(call[0], integer_constant({}, {start}), axis)
                               : slice(call[0], axis, start, size));
    start += size;
  }
  if (start != length) refuse("its parts add up to {}, but the axis has length {}", start, length);
  return sequence(std::move(items));
}

Value join(const Call& call) { return (call.flag("new_axis") ? stack : concat)(items_of(call), call.integer("axis")); }

}  // namespace

Operators sequence_operators() {
  return {
      {"SequenceEmpty", empty},
      {"SequenceConstruct", [](const Call& call) { return sequence(call.inputs()); }},
      {"SequenceInsert", insert},
      {"SequenceAt", at},
      {"SequenceLength", [](const Call& call) { return integer_constant({}, {std::ssize(items_of(call))}); }},
      {"SplitToSequence", split},
      {"ConcatFromSequence", join},
  };
}

}  // namespace pimcycle::lowering
