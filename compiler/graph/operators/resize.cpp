// Resize and Upsample, one axis at a time: each output is a weighted sum of a few inputs along it.
#include <algorithm>
#include <cmath>

#include "compiler/graph/operators/call.h"

namespace pimcycle::lowering {
namespace {

struct Stretch {
  int64_t axis = 0;
  int64_t input = 0;
  int64_t output = 0;
  float scale = 1;
  float start = 0;  // of the region of interest, as shares of the input
  float end = 1;
};

struct Method {
  std::string mode;
  std::string coordinates;
  std::string rounding;
  double cubic_a = 0;
  bool excludes_outside = false;
  bool antialiases = false;
  float extrapolation = 0;
};

Method read_method(const Call& call) {
  Method method{call.choice("mode", {"nearest", "linear", "bilinear", "cubic"}),
                call.choice("coordinate_transformation_mode",
                            {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                             "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
                call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
                call.real("cubic_coeff_a", -0.75F),
                call.flag("exclude_outside"),
                call.flag("antialias"),
                call.real("extrapolation_value", 0)};
  if (call.opset < 11) {
    method.coordinates = "asymmetric";
    method.rounding = "towards_more";  // down when enlarging, up when shrinking
  }
  return method;
}

std::vector<Stretch> read_stretches(const Call& call) {
  const Axes axes = checked_axes(call.list("axes", count_up(0, call[0].rank())), call[0].rank());
  const auto numbers = [&](int64_t input) { return call.has(input) ? reals(call.known(input)) : std::vector<float>(); };
  const Attribute* attribute = call.find("scales");
  std::vector<float> scales = attribute != nullptr ? attribute->reals : numbers(call.opset < 11 ? 1 : 2);
  const std::vector<float> sizes = numbers(3);
  const std::vector<float> region = call.opset < 11 ? std::vector<float>() : numbers(1);
  if ((sizes.empty() ? scales : sizes).size() != axes.size() || call[0].size() == 0) {
    refuse("it needs an input with elements, and {} scales or sizes", axes.size());
  }
  scales.resize(axes.size());
  for (size_t i = 0; i < sizes.size(); ++i) scales[i] = sizes[i] / static_cast<float>(call[0].shape[axes[i]]);
  const std::string policy = call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (!sizes.empty() && policy != "stretch") {
    std::ranges::fill(scales, float{policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales)});
  }
  std::vector<Stretch> stretches;
  Shape shape = call[0].shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    Stretch stretch{axes[i], call[0].shape[axes[i]], 0, scales[i]};
    const float exact = scales[i] * static_cast<float>(stretch.input);
    const float length = sizes.empty() ? std::floor(exact) : policy == "stretch" ? sizes[i] : std::round(exact);
    if (!(length >= 1 && length <= kMaxActivations)) refuse("axis {} would have length {}", axes[i], length);
    shape[axes[i]] = stretch.output = static_cast<int64_t>(length);
    if (region.size() == 2 * axes.size()) {
      stretch.start = region[i];
      stretch.end = region[i + axes.size()];
    }
    stretches.push_back(stretch);
  }
  check_activation_limit(shape);
  return stretches;
}

// In floats, as ONNX Runtime does it: that decides which neighbour is the nearest.
float source_coordinate(const Method& method, const Stretch& stretch, int64_t index) {
  const auto x = static_cast<float>(index);
  const auto input = static_cast<float>(stretch.input);
  const auto output = static_cast<float>(stretch.output);
  const std::string& kind = method.coordinates;
  if (kind == "asymmetric") return x / stretch.scale;
  if (kind == "tf_half_pixel_for_nn") return (x + 0.5F) / stretch.scale;
  if (kind == "align_corners") return output == 1 ? 0 : x * (input - 1) / (output - 1);
  if (kind == "tf_crop_and_resize") {
    if (output == 1) return (stretch.start + stretch.end) * (input - 1) / 2;
    return stretch.start * (input - 1) + x * (stretch.end - stretch.start) * (input - 1) / (output - 1);
  }
  if (kind == "pytorch_half_pixel" && output == 1) return 0;
  const float shift = kind == "half_pixel_symmetric" ? input / 2 * (1 - output / (stretch.scale * input)) : 0;
  return shift + (x + 0.5F) / stretch.scale - 0.5F;
}

float nearest(const Method& method, const Stretch& stretch, float x) {
  const std::string& kind = method.rounding;
  if (kind == "round_prefer_floor") return std::ceil(x - 0.5F);
  if (kind == "round_prefer_ceil") return std::floor(x + 0.5F);
  return kind == "ceil" || (kind == "towards_more" && stretch.scale < 1) ? std::ceil(x) : std::floor(x);
}

double filter(const Method& method, double distance) {
  const double x = std::abs(distance);
  const double a = method.cubic_a;
  if (method.mode != "cubic") return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

Value interpolate(const Method& method, const Stretch& stretch, const Value& x, const std::vector<float>& centres) {
  const double squeeze = method.antialiases ? std::min(stretch.scale, 1.0F) : 1;
  const auto reach = static_cast<int64_t>(std::ceil((method.mode == "cubic" ? 2 : 1) / squeeze));
  if (reach > kMaxNodes) refuse("its filter is past the limit of {} operations", kMaxNodes);
  Values terms;
  Values weights;
  for (int64_t tap = 1 - reach; tap <= reach; ++tap) {
    std::vector<int64_t> positions;
    std::vector<float> shares;
    for (const float centre : centres) {
      const int64_t position = static_cast<int64_t>(std::floor(centre)) + tap;
      positions.push_back(std::clamp<int64_t>(position, 0, stretch.input - 1));
      const bool is_excluded = method.excludes_outside && positions.back() != position;
      shares.push_back(
          is_excluded ? 0 : static_cast<float>(filter(method, (static_cast<double>(position) - centre) * squeeze)));
    }
    const Value weight = along_axis(real_constant({stretch.output}, shares), stretch.axis, x.rank());
    if (uniform_value(weight) == 0.0F) continue;
    terms.push_back(take(x, stretch.axis, positions));
    weights.push_back(weight);
  }
  if (terms.empty()) return take(x, stretch.axis, Shape(stretch.output, 0));
  if (terms.size() == 1) return terms[0];
  Value total = 0.0;
  for (const Value& weight : weights) total = total + weight;
  Value sum = terms[0] * (weights[0] / total);
  for (size_t i = 1; i < terms.size(); ++i) sum = sum + terms[i] * (weights[i] / total);
  return sum;
}

Value resize(const Call& call) {
  const Method method = read_method(call);
  const bool crops = method.coordinates == "tf_crop_and_resize";
  Value x = call[0];
  for (const Stretch& stretch : read_stretches(call)) {
    if (stretch.scale == 1 && !crops) continue;
    const auto last = static_cast<float>(stretch.input - 1);
    std::vector<float> centres;
    std::vector<int64_t> nearest_positions;
    std::vector<int64_t> inside = count_up(0, stretch.output);
    for (int64_t& index : inside) {
      const float centre = source_coordinate(method, stretch, index);
      if (crops && !(centre >= 0 && centre <= last)) index = -1;
      centres.push_back(index < 0 ? 0 : centre);
      nearest_positions.push_back(
          static_cast<int64_t>(std::clamp(nearest(method, stretch, centres.back()), 0.0F, last)));
    }
    x = method.mode == "nearest" ? take(x, stretch.axis, nearest_positions) : interpolate(method, stretch, x, centres);
    x = take(x, stretch.axis, inside, method.extrapolation);
  }
  return x;
}

}  // namespace

Operators resize_operators() { return {{"Resize", resize}, {"Upsample", resize}}; }

}  // namespace pimcycle::lowering
