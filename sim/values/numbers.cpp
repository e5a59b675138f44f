#include "sim/values/numbers.h"

#include <algorithm>
#include <bit>

#include "compiler/target/arithmetic.h"

namespace pimcycle::values {
namespace {

template <typename T>
void multiply_blocks(const WeightMatrix& matrix, const std::vector<T>& weights, const T* input, T* sums) {
  for (const WeightBlock& block : matrix.blocks) {
    multiply_add(input + block.row, {&weights[block.offset], block.rows, block.columns, block.stride},
                 sums + block.column);
  }
}

// From the product of two levels to a level of the result. The chip holds it as a 24-bit multiplier and a shift.
double product_factor(const Scales& scales) { return static_cast<float>(scales.first * scales.second / scales.result); }

template <typename Function>
void saturate(std::span<int32_t> result, int64_t bits, const Function& exact) {
  const int64_t highest = highest_level(bits);
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = static_cast<int32_t>(std::clamp<int64_t>(exact(i), -highest - 1, highest));
}

// The instructions that need no floats in between. False for any other.
PIMCYCLE_VECTORISED bool apply_exactly(const Task& task, const int32_t* first, const int32_t* second,
                                       std::span<int32_t> result) {
  const int64_t bits = task.widths.output_bits;
  switch (task.instruction.op) {
    case Opcode::vvadd:
      saturate(result, bits, [&](size_t i) { return int64_t{first[i]} + second[i]; });
      return true;
    case Opcode::vvsub:
      saturate(result, bits, [&](size_t i) { return int64_t{first[i]} - second[i]; });
      return true;
    case Opcode::vvmax:
      saturate(result, bits, [&](size_t i) { return std::max(first[i], second[i]); });
      return true;
    case Opcode::vrelu:
      saturate(result, bits, [&](size_t i) { return std::max(first[i], 0); });
      return true;
    case Opcode::vvmask:
      saturate(result, bits, [&](size_t i) { return second[i] != 0 ? first[i] : 0; });
      return true;
    case Opcode::vvmul: {
      const double factor = product_factor(task.purpose.scales);
      for (size_t i = 0; i < result.size(); ++i) result[i] = to_level(double{1} * first[i] * second[i] * factor, bits);
      return true;
    }
    default:
      return false;
  }
}

PIMCYCLE_VECTORISED int64_t exact_dot(const int32_t* first, const int32_t* second, int64_t length) {
  uint64_t sum = 0;
  for (int64_t i = 0; i < length; ++i) sum += int64_t{first[i]} * second[i];
  return static_cast<int64_t>(sum);
}

PIMCYCLE_VECTORISED void multiply_wide(const WeightMatrix& matrix, const int32_t* weights, const int32_t* input,
                                       int64_t* sums) {
  for (const WeightBlock block : matrix.blocks) {
    for (int64_t row = 0; row < block.rows; ++row) {
      const int64_t factor = input[block.row + row];
      const int32_t* levels = weights + block.offset + row * block.stride;
      for (int64_t column = 0; factor != 0 && column < block.columns; ++column) {
        sums[block.column + column] += static_cast<uint64_t>(factor * levels[column]);
      }
    }
  }
}

template <typename Sum>
void rescale(const Task& task, const Sum* sums, std::span<int32_t> result) {
  const double factor = product_factor(task.purpose.scales);
  const int64_t bits = task.widths.output_bits;
  for (size_t i = 0; i < result.size(); ++i) result[i] = to_level(static_cast<double>(sums[i]) * factor, bits);
}

}  // namespace

int64_t rows_of(const WeightMatrix& matrix) {
  int64_t rows = 0;
  for (const WeightBlock& block : matrix.blocks) rows = std::max<int64_t>(rows, block.row + block.rows);
  return rows;
}

void Reals::apply(const Task& task, const float* first, const float* second, std::span<float> result) {
  pimcycle::apply(task.instruction.op, first, second, result.data(), std::ssize(result));
}

float Reals::dot(const Task& /*task*/, const float* first, const float* second, int64_t length) {
  return pimcycle::dot(first, second, length);
}

void Reals::multiply(const Task& /*task*/, int32_t matrix, const float* input, std::span<float> result) const {
  const WeightMatrix& weights = manifest_.matrices[matrix];
  multiply_blocks(weights, manifest_.constants[weights.constant]->values, input, result.data());
}

int32_t Levels::encode(double real, double scale, int64_t bits) { return to_level(real / scale, bits); }

void Levels::apply(const Task& task, const int32_t* first, const int32_t* second, std::span<int32_t> result) {
  if (!apply_exactly(task, first, second, result)) apply_function(task, first, second, result);
}

// As a table would give it: the function of the operands' real values, rounded to the result's levels.
void Levels::apply_function(const Task& task, const int32_t* first, const int32_t* second, std::span<int32_t> result) {
  const Scales& scales = task.purpose.scales;
  for (std::vector<float>& reals : reals_) reals.resize(result.size());
  for (size_t i = 0; i < result.size(); ++i) {
    reals_[0][i] = static_cast<float>(decode(first[i], scales.first));
    reals_[1][i] = static_cast<float>(decode(second[i], scales.second));
  }
  Reals::apply(task, reals_[0].data(), reals_[1].data(), reals_[0]);
  for (size_t i = 0; i < result.size(); ++i) result[i] = encode(reals_[0][i], scales.result, task.widths.output_bits);
}

int32_t Levels::dot(const Task& task, const int32_t* first, const int32_t* second, int64_t length) {
  const int64_t sum = exact_dot(first, second, length);
  return to_level(static_cast<double>(sum) * product_factor(task.purpose.scales), task.widths.output_bits);
}

void Levels::multiply(const Task& task, int32_t matrix, const int32_t* input, std::span<int32_t> result) {
  const WeightMatrix& weights = manifest_.matrices[matrix];
  const std::vector<int32_t>& levels = manifest_.constants[weights.constant]->levels;
  const auto row_bits = static_cast<int64_t>(std::bit_width<uint64_t>(manifest_.crossbar_rows));
  if (!analog_ && task.widths.input_bits + manifest_.weight_bits + row_bits <= 33) {
    multiply_blocks(weights, levels, input, result.data());
    rescale(task, result.data(), result);
    return;
  }
  sums_.assign(result.size(), 0);
  if (analog_) {
    analog_->multiply(matrix, input, task.widths.input_bits, sums_.data());
  } else {
    multiply_wide(weights, levels.data(), input, sums_.data());
  }
  rescale(task, sums_.data(), result);
}

}  // namespace pimcycle::values
