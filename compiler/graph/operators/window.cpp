// Convolutions and pools.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/graph/lowering/builder.h"
#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

// A window's attributes, with one entry for each spatial axis. Axis::output is still to be set.
struct Geometry {
  std::vector<Axis> axes;
  Shape after;  // the padding at the far end
  std::string auto_pad;
};

int64_t span(const Axis& axis) { return (axis.kernel - 1) * axis.dilation + 1; }

Shape checked_list(const Call& call, std::string_view name, const Shape& fallback, int64_t least) {
  Shape list = call.list(name, fallback);
  const auto is_bad = [&](int64_t number) { return number < least || number > kMaxElements; };
  if (list.size() != fallback.size() || std::ranges::any_of(list, is_bad)) {
    refuse("{} is {}, but needs {} numbers from {} to {}", name, describe(list), fallback.size(), least, kMaxElements);
  }
  return list;
}

Geometry read_geometry(const Call& call, const Value* weights) {
  const int64_t count = call[0].rank() - 2;
  if (count < 1 || call[0].size() == 0) refuse("its input has shape {}, which is no image", describe(call[0].shape));
  const Shape taps = weights != nullptr ? part(weights->shape, 2, count + 2) : Shape(count, 0);
  const Shape kernel = checked_list(call, "kernel_shape", taps, 1);
  if (weights != nullptr && (kernel != taps || weights->rank() != count + 2 || weights->size() == 0)) {
    refuse("weights of shape {} do not suit the kernel {}", describe(weights->shape), describe(kernel));
  }
  const Shape strides = checked_list(call, "strides", Shape(count, 1), 1);
  const Shape dilations = checked_list(call, "dilations", Shape(count, 1), 1);
  Shape pads = checked_list(call, "pads", Shape(2 * count, 0), 0);
  Geometry geometry{.auto_pad = call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})};
  if (geometry.auto_pad != "NOTSET") std::ranges::fill(pads, 0);
  for (int64_t i = 0; i < count; ++i) {
    geometry.axes.push_back({call[0].shape[i + 2], 0, kernel[i], strides[i], dilations[i], pads[i]});
    element_count({span(geometry.axes.back())});
  }
  geometry.after = part(pads, count, 2 * count);
  return geometry;
}

Geometry sliding_geometry(const Call& call, const Value* weights) {
  Geometry geometry = read_geometry(call, weights);
  const bool rounds_up = call.flag("ceil_mode");
  for (size_t i = 0; i < geometry.axes.size(); ++i) {
    Axis& axis = geometry.axes[i];
    if (geometry.auto_pad.starts_with("SAME")) {
      const int64_t total =
          std::max<int64_t>((axis.input - 1) / axis.stride * axis.stride + span(axis) - axis.input, 0);
      axis.pad = geometry.auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
      geometry.after[i] = total - axis.pad;
    }
    const int64_t room = axis.input + axis.pad + geometry.after[i] - span(axis) + (rounds_up ? axis.stride - 1 : 0);
    if (room < 0)
      refuse("its window of {} is larger than the padded input of shape {}", span(axis), describe(call[0].shape));
    axis.output = room / axis.stride + 1;
    if (rounds_up && (axis.output - 1) * axis.stride >= axis.input + axis.pad) --axis.output;
  }
  return geometry;
}

// Where zeros were padded around the image, lets the windows leave them out instead.
Value absorb_padding(const Value& image, std::vector<Axis>& axes) {
  if (!image.padding || part(image.padding->inner.shape, 0, 2) != part(image.shape, 0, 2)) return image;
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].input = image.padding->inner.shape[i + 2];
    axes[i].pad += image.padding->before[i + 2];
  }
  return image.padding->inner;
}

const Value& constant_weights(const Call& call) {
  if (!call[1].is_constant()) refuse("its weights depend on the model's inputs, but crossbars hold constants");
  return call[1];
}

// `channels` is the number of input channels that the weights provide for.
void check_groups(const Call& call, int64_t groups, int64_t channels) {
  if (groups < 1 || call[1].length(0) % groups != 0 || channels != call[0].length(1)) {
    refuse("weights of shape {} in {} groups do not suit an input of shape {}", describe(call[1].shape), groups,
           describe(call[0].shape));
  }
}

Value conv(const Call& call) {
  const Value& weights = constant_weights(call);
  Geometry geometry = sliding_geometry(call, &weights);
  const int64_t groups = call.integer("group", 1);
  check_groups(call, groups, element_count({weights.length(1), groups}));
  const Value image = absorb_padding(call[0], geometry.axes);
  const Value result = convolve(image, weights, geometry.axes, groups);
  return call.has(2) ? result + along_axis(call[2], 1, result.rank()) : result;
}

// Sets each axis's output length and leading pad as ConvTranspose defines them.
Geometry transposed_geometry(const Call& call) {
  Geometry geometry = read_geometry(call, &constant_weights(call));
  const int64_t count = std::ssize(geometry.axes);
  const Shape extra = checked_list(call, "output_padding", Shape(count, 0), 0);
  const Shape wanted = call.list("output_shape");
  const Shape lengths = wanted.empty() ? wanted : part(wanted, std::ssize(wanted) - count, std::ssize(wanted));
  element_count(lengths);
  for (int64_t i = 0; i < count; ++i) {
    Axis& axis = geometry.axes[i];
    const int64_t full = (axis.input - 1) * axis.stride + span(axis) + extra[i];
    axis.output = full - axis.pad - geometry.after[i];
    if (!lengths.empty() || geometry.auto_pad.starts_with("SAME")) {
      axis.output = lengths.empty() ? std::min(axis.input * axis.stride, full) : lengths[i];
      const int64_t total = std::max<int64_t>(full - axis.output, 0);
      axis.pad = geometry.auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    if (axis.output < 1) refuse("its pads leave no output");
  }
  return geometry;
}

// A stride of s becomes s ordinary convolutions side by side, one for each phase of the output, so that no crossbar
// multiplies inserted zeros. Their outputs are then interleaved.
Value conv_transpose(const Call& call) {
  const Geometry geometry = transposed_geometry(call);
  const int64_t count = std::ssize(geometry.axes);
  const int64_t groups = call.integer("group", 1);
  Value weights = call[1];
  check_groups(call, groups, weights.length(0));

  std::vector<Axis> axes;
  Shape phases;
  Shape taps;
  Shape phases_and_taps;
  for (int64_t i = 0; i < count; ++i) {
    const Axis& axis = geometry.axes[i];
    const int64_t kernel = (span(axis) - 1) / axis.stride + 1;
    std::vector<int64_t> positions(element_count({axis.stride, kernel}), -1);
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t reach = tap * axis.dilation;
      positions[reach % axis.stride * kernel + kernel - 1 - reach / axis.stride] = tap;
    }
    weights = take(weights, i + 2, positions);
    axes.push_back({axis.input, (axis.output - 1 + axis.pad) / axis.stride + 1, kernel, 1, 1, kernel - 1});
    phases.push_back(axis.stride);
    taps.push_back(kernel);
    phases_and_taps = joined(phases_and_taps, {axis.stride, kernel});
  }
  const int64_t depth = weights.length(0) / groups;
  const int64_t width = weights.length(1);
  Axes phase_axes;
  Axes tap_axes;
  Axes interleaving{0};
  for (int64_t i = 0; i < count; ++i) {
    phase_axes.push_back(3 + 2 * i);
    tap_axes.push_back(4 + 2 * i);
    interleaving = joined(interleaving, {count + 3 + i, 2 + i});
  }
  const Shape channels = joined(joined({groups}, phases), {width});
  weights = transpose(reshape(weights, joined({groups, depth, width}, phases_and_taps)),
                      joined(joined(joined({0}, phase_axes), {2, 1}), tap_axes));
  Value result = convolve(call[0], reshape(weights, joined({element_count(channels), depth}, taps)), axes, groups);
  if (call.has(2)) {
    const Value bias = reshape(call[2], joined(joined({groups}, Shape(count, 1)), {width}));
    result = result + along_axis(broadcast(bias, channels), 1, count + 2);
  }

  Shape pixels{result.length(0)};
  for (int64_t i = 0; i < count; ++i) pixels.push_back(axes[i].output * phases[i]);
  result = reshape(result, joined(joined({pixels[0]}, channels), part(result.shape, 2, count + 2)));
  result = reshape(transpose(result, joined(interleaving, {1, count + 2})), joined(pixels, {groups * width}));
  for (int64_t i = 0; i < count; ++i) result = slice(result, i + 1, geometry.axes[i].pad, geometry.axes[i].output);
  return transpose(result, inverse(channels_last(count + 2)));
}

Value max_pool(const Call& call) {
  Geometry geometry = sliding_geometry(call, nullptr);
  Value image = call[0];
  // Padded zeros never win against the output of a ReLU.
  const Builder* builder = image.storage->builder;
  if (image.padding && builder != nullptr && builder->is_relu_output(image.padding->inner)) {
    image = absorb_padding(image, geometry.axes);
  }
  return pool(Opcode::vvmax, image, geometry.axes);
}

// For each window along an axis, how many of its taps lie from `low` up to `high`. One number if all are alike.
Value tap_counts(const Axis& axis, int64_t low, int64_t high) {
  std::vector<float> counts;
  for (int64_t output = 0; output < axis.output; ++output) {
    const auto taps_below = [&](int64_t limit) {
      const int64_t distance = limit - (output * axis.stride - axis.pad);
      return std::clamp<int64_t>((distance + axis.dilation - 1) / axis.dilation, 0, axis.kernel);
    };
    counts.push_back(static_cast<float>(std::max<int64_t>(taps_below(high) - taps_below(low), 1)));
  }
  const Value all = real_constant({axis.output}, counts);
  return uniform_value(all) ? slice(all, 0, 0, 1) : all;
}

Value average_pool(const Call& call) {
  const Geometry geometry = sliding_geometry(call, nullptr);
  std::vector<Axis> axes = geometry.axes;
  const Value image = absorb_padding(call[0], axes);
  const Value sums = pool(Opcode::vvadd, image, axes);
  const bool counts_padding = call.flag("count_include_pad");
  // ONNX Runtime's own operator also counts the taps that ceil_mode puts beyond the padding.
  const bool counts_overhang = call.node_op == "com.microsoft.QLinearAveragePool";
  Value divisor = 1.0;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Axis& axis = geometry.axes[i];
    const int64_t end = axis.input + geometry.after[i] + (counts_overhang ? axis.stride : 0);
    const Value counts = counts_padding ? tap_counts(axis, -axis.pad, end) : tap_counts(axis, 0, axis.input);
    divisor = divisor * along_axis(counts, i + 2, sums.rank());
  }
  return sums / divisor;
}

// A convolution with one output channel for the real part of each frequency, and one for the imaginary part.
Value short_time_fourier(const Call& call) {
  const Value signal = call[0].rank() == 2 ? unsqueeze(call[0], {2}) : call[0];
  if (signal.rank() != 3 || signal.length(2) != 1) refuse("it needs a real signal, of shape [batch, samples, 1]");
  const int64_t step = call.number(1);
  const int64_t length = call.has(3) ? call.number(3) : call[2].size();
  if (step < 1 || length < 1 || length > signal.length(1)) refuse("its frames do not suit the signal");
  const int64_t bins = call.flag("onesided", true) ? length / 2 + 1 : length;
  std::vector<float> waves(element_count({bins, 2, length}));
  for (int64_t i = 0; i < std::ssize(waves); ++i) {
    const auto turns = static_cast<double>(i / (2 * length) * (i % length) % length);
    const double angle = -2 * std::numbers::pi * turns / static_cast<double>(length);
    waves[i] = static_cast<float>(i / length % 2 == 0 ? std::cos(angle) : std::sin(angle));
  }
  const Value window = call.has(2) ? reshape(call.known(2), {length}) : 1.0;
  const Axis axis{signal.length(1), (signal.length(1) - length) / step + 1, length, std::min(step, signal.length(1))};
  const Value spectra =
      convolve(swap_last_axes(signal), real_constant({2 * bins, 1, length}, waves) * window, {axis}, 1);
  return reshape(swap_last_axes(spectra), {signal.length(0), axis.output, bins, 2});
}

Axes spatial_axes(const Call& call) { return count_up(2, call[0].rank()); }

}  // namespace

Operators window_operators() {
  return {
      {"Conv", conv},
      {"ConvTranspose", conv_transpose},
      {"STFT", short_time_fourier},
      {"MaxPool", max_pool},
      {"AveragePool", average_pool},
      {"GlobalMaxPool", [](const Call& call) { return reduce(Opcode::vvmax, call[0], spatial_axes(call)); }},
      {"GlobalAveragePool", [](const Call& call) { return mean(call[0], spatial_axes(call)); }},
  };
}

}  // namespace pimcycle::lowering
