// Reductions, and the normalisations that are built from them.
#include <algorithm>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

using enum Opcode;

Value sum(const Value& x, const Axes& axes) { return reduce(vvadd, x, axes); }
Value highest(const Value& x, const Axes& axes) { return reduce(vvmax, x, axes); }
Value lowest(const Value& x, const Axes& axes) { return -highest(-x, axes); }
Value squares(const Value& x, const Axes& axes) { return narrowed(sum_of_squares(x, axes)); }
Value norm_1(const Value& x, const Axes& axes) { return sum(absolute(x), axes); }
Value norm_2(const Value& x, const Axes& axes) { return narrowed(map(vsqrt, sum_of_squares(x, axes))); }
Value log_sum(const Value& x, const Axes& axes) { return map(vlog, sum(x, axes)); }

Value log_sum_exp(const Value& x, const Axes& axes) {
  const Value top = highest(x, axes);
  return log_sum(map(vexp, x - top), axes) + top;
}

Value product(const Value& x, const Axes& axes) {
  Value result = x;
  for (const int64_t axis : axes) {
    if (result.shape[axis] == 0) refuse("a tensor of shape {} has no elements", describe(x.shape));
    while (result.shape[axis] > 1) {
      const int64_t half = result.shape[axis] / 2;
      const Value odd = slice(result, axis, 2 * half, result.shape[axis] % 2);
      result = concat({slice(result, axis, 0, half) * slice(result, axis, half, half), odd}, axis);
    }
  }
  return result;
}

Value drop_axes(const Call& call, const Value& x, const Axes& axes) {
  return call.flag("keepdims", true) ? x : reshape(x, permuted(x.shape, without(count_up(0, x.rank()), axes)));
}

template <Value (*kFold)(const Value&, const Axes&)>
Value reduction(const Call& call) {
  Axes axes = checked_axes(call.list_or_input("axes", 1), call[0].rank());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = count_up(0, call[0].rank());
  return drop_axes(call, kFold(call[0], axes), axes);
}

Value index_of_highest(const Call& call, const Value& x) {
  const int64_t axis = checked_axis(call.integer("axis", 0), x.rank());
  const int64_t length = x.shape[axis];
  const Value is_highest = cast(equal(x, highest(x, {axis})), Type::int64);
  const Value index = along_axis(integer_constant({length}, count_up(0, length)), axis, x.rank());
  const Value last = integer_constant({}, {length - 1});
  return drop_axes(call,
                   call.flag("select_last_index") ? highest(is_highest * index, {axis})
                                                  : last - highest(is_highest * (last - index), {axis}),
                   {axis});
}

// Takes the highest that is left, k times. Of equal elements the first has the highest priority, and a taken one none.
Values top_k(const Call& call) {
  const int64_t axis = checked_axis(call.integer("axis", -1), call[0].rank());
  const int64_t length = call[0].shape[axis];
  const int64_t count = call.has(1) ? call.number(1) : call.integer("k");
  if (count < 1 || count > length) refuse("k is {}, but must be from 1 to {}", count, length);
  check_passes(count, call[0].size());
  call.flag("sorted");  // any order will do if it is not set
  const bool takes_largest = call.flag("largest", true);
  const Value end = integer_constant({}, {length});
  Value left = takes_largest ? call[0] : -call[0];
  // An infinity as the bottom would cost quantized values their range. Subtracting keeps their scale, but the lowest
  // level has no opposite, and must not stay below what is taken.
  const Value bottom = 0.0 - highest(0.0 - left, {axis});
  left = maximum(left, bottom);
  Value priority = end - along_axis(integer_constant({length}, count_up(0, length)), axis, left.rank());
  Values tops;
  Values priorities;
  for (int64_t taken = 0; taken < count; ++taken) {
    tops.push_back(highest(left, {axis}));
    priorities.push_back(highest(cast(equal(left, tops.back()), Type::int64) * priority, {axis}));
    const Value is_taken = equal(priority, priorities.back());
    left = where(is_taken, bottom, left);
    priority = priority * logical_not(is_taken);
  }
  const Value values = concat(tops, axis);
  return {takes_largest ? values : -values, end - concat(priorities, axis)};
}

// Element i is element i - distance along the axis, or zero where there is none.
Value shifted(const Value& x, int64_t axis, int64_t distance) {
  std::vector<int64_t> positions = count_up(-distance, x.length(axis) - distance);
  for (int64_t& position : positions) position = position >= 0 && position < x.length(axis) ? position : -1;
  return take(x, axis, positions);
}

Value cumulative_sum(const Call& call) {
  const int64_t axis = call.number(1);
  const int64_t direction = call.flag("reverse") ? -1 : 1;
  Value x = call.flag("exclusive") ? shifted(call[0], axis, direction) : call[0];
  for (int64_t distance = 1; distance < x.length(axis); distance *= 2) x = x + shifted(x, axis, direction * distance);
  return x;
}

// Before opset 13, the axis and all those after it are taken together.
Axes softmax_axes(const Call& call) {
  const int64_t axis = checked_axis(call.integer("axis", call.opset < 13 ? 1 : -1), call[0].rank());
  return count_up(axis, call.opset < 13 ? call[0].rank() : axis + 1);
}

Value log_softmax(const Call& call) {
  const Axes axes = softmax_axes(call);
  const Value lowered = call[0] - highest(call[0], axes);
  return lowered - log_sum(map(vexp, lowered), axes);
}

Value root_mean_square(const Call& call, const Value& x, const Axes& axes) {
  const auto count = static_cast<double>(element_count(permuted(x.shape, axes)));
  return narrowed(map(vsqrt, sum_of_squares(x, axes) / count + call.real("epsilon", 1e-5F)));
}

// The standardised value, its mean, and the inverse of its deviation.
Values standardise(const Call& call, const Value& x, const Axes& axes) {
  const Value centre = mean(x, axes);
  const Value centred = x - centre;
  const Value deviation = root_mean_square(call, centred, axes);
  return {centred / deviation, centre, map(vrecip, deviation)};
}

Axes trailing_axes(const Call& call) {
  return count_up(checked_axis(call.integer("axis", -1), call[0].rank()), call[0].rank());
}

Values layer_normalization(const Call& call) {
  Values results = standardise(call, call[0], trailing_axes(call));
  results[0] = call.has(2) ? results[0] * call[1] + call[2] : results[0] * call[1];
  return results;
}

Value rms_normalization(const Call& call) {
  return call[0] / root_mean_square(call, call[0], trailing_axes(call)) * call[1];
}

Value scale_channels(const Call& call, const Value& x) {
  return x * along_axis(call[1], 1, x.rank()) + along_axis(call[2], 1, x.rank());
}

Value batch_normalization(const Call& call) {
  const bool is_spatial = call.flag("spatial", true);
  // With the batch's own statistics, it is how exporters write weight standardisation.
  if (call.flag("training_mode") || call.output_count > 1) {
    return scale_channels(call, standardise(call, call[0], without(count_up(0, call[0].rank()), {1}))[0]);
  }
  const auto spread = [&](const Value& value) {
    return is_spatial && call[0].rank() > 1 ? along_axis(value, 1, call[0].rank()) : value;
  };
  const Value scale = map(vvdiv, call[1], map(vsqrt, call[4] + call.real("epsilon", 1e-5F)));
  return call[0] * spread(scale) + spread(call[2] - call[3] * scale);
}

Value instance_normalization(const Call& call) {
  return scale_channels(call, standardise(call, call[0], count_up(2, call[0].rank()))[0]);
}

Value group_normalization(const Call& call) {
  const Value& x = call[0];
  const int64_t groups = std::max<int64_t>(call.integer("num_groups"), 1);
  const Value grouped = reshape(x, joined({x.length(0), groups, x.length(1) / groups}, part(x.shape, 2, x.rank())));
  const Value normal = standardise(call, grouped, count_up(2, grouped.rank()))[0];
  // Before opset 21 there is one scale for each group.
  return call[1].size() == groups ? reshape(scale_channels(call, normal), x.shape)
                                  : scale_channels(call, reshape(normal, x.shape));
}

Value lp_normalization(const Call& call) {
  const Axes axes = {checked_axis(call.integer("axis", -1), call[0].rank())};
  const Value norm = call.integer("p", 2) == 1 ? norm_1(call[0], axes) : norm_2(call[0], axes);
  return call[0] / maximum(norm, 1e-30);  // zeros stay zeros
}

Value local_response_normalization(const Call& call) {
  const Value& x = call[0];
  const int64_t size = call.integer("size");
  if (size < 1) refuse("its size must be positive");
  const Value square = x * x;
  Value total = square;
  for (int64_t distance = 1; distance <= size / 2 && distance < x.length(1); ++distance) {
    total = total + shifted(square, 1, -distance);
    if (distance <= (size - 1) / 2) total = total + shifted(square, 1, distance);
  }
  const Value base = total * (call.real("alpha", 1e-4F) / static_cast<double>(size)) + call.real("bias", 1);
  return power(base, -call.real("beta", 0.75F)) * x;
}

}  // namespace

Operators reduction_operators() {
  return {
      {"ReduceSum", reduction<sum>},
      {"ReduceMean", reduction<mean>},
      {"ReduceMax", reduction<highest>},
      {"ReduceMin", reduction<lowest>},
      {"ReduceProd", reduction<product>},
      {"ReduceSumSquare", reduction<squares>},
      {"ReduceL1", reduction<norm_1>},
      {"ReduceL2", reduction<norm_2>},
      {"ReduceLogSum", reduction<log_sum>},
      {"ReduceLogSumExp", reduction<log_sum_exp>},
      {"ArgMax", [](const Call& call) { return index_of_highest(call, call[0]); }},
      {"ArgMin", [](const Call& call) { return index_of_highest(call, -call[0]); }},
      {"TopK", nullptr, top_k},
      {"CumSum", cumulative_sum},
      {"Softmax", [](const Call& call) { return softmax(call[0], softmax_axes(call)); }},
      {"LogSoftmax", log_softmax},
      {"BatchNormalization", batch_normalization},
      {"LayerNormalization", nullptr, layer_normalization},
      {"RMSNormalization", rms_normalization},
      {"InstanceNormalization", instance_normalization},
      {"GroupNormalization", group_normalization},
      {"LpNormalization", lp_normalization},
      {"LRN", local_response_normalization},
  };
}

}  // namespace pimcycle::lowering
