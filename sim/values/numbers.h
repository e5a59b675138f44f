// The two kinds of number that a program can run on. Both offer what a Datapath needs.
#pragma once

#include <span>
#include <vector>

#include "sim/values/analog.h"
#include "sim/values/sequencer.h"

namespace pimcycle::values {

// The rows of its input that a matrix reads.
int64_t rows_of(const WeightMatrix& matrix);

// Ideal values: floats, whatever the width.
class Reals {
 public:
  using Element = float;

  explicit Reals(const Manifest& manifest) : manifest_(manifest) {}

  static const std::vector<float>& elements(const Constant& constant) { return constant.values; }
  static float encode(double real, double /*scale*/, int64_t /*bits*/) { return static_cast<float>(real); }
  static double decode(float element, double /*scale*/) { return element; }

  static void apply(const Task& task, const float* first, const float* second, std::span<float> result);
  static float dot(const Task& task, const float* first, const float* second, int64_t length);

  // `result` starts as zeros.
  void multiply(const Task& task, int32_t matrix, const float* input, std::span<float> result) const;

 private:
  const Manifest& manifest_;
};

// Quantized values: saturating integers at the chip's widths. With analog crossbars, mvmul goes through those.
class Levels {
 public:
  using Element = int32_t;

  Levels(const Manifest& manifest, AnalogCrossbars* analog) : manifest_(manifest), analog_(analog) {}

  static const std::vector<int32_t>& elements(const Constant& constant) { return constant.levels; }
  static int32_t encode(double real, double scale, int64_t bits);
  static double decode(int32_t element, double scale) { return element * scale; }

  void apply(const Task& task, const int32_t* first, const int32_t* second, std::span<int32_t> result);
  static int32_t dot(const Task& task, const int32_t* first, const int32_t* second, int64_t length);
  void multiply(const Task& task, int32_t matrix, const int32_t* input, std::span<int32_t> result);

 private:
  void apply_function(const Task& task, const int32_t* first, const int32_t* second, std::span<int32_t> result);

  const Manifest& manifest_;
  AnalogCrossbars* analog_;  // null for exact sums
  std::vector<float> reals_[2];
  std::vector<int64_t> sums_;
};

}  // namespace pimcycle::values
