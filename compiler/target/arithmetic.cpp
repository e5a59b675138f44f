#include "compiler/target/arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

constexpr int64_t kLanes = 16;
constexpr int64_t kRowsAtOnce = 256;

void softmax(const float* input, float* result, int64_t length) {
  if (length == 0) return;
  const float highest = *std::max_element(input, input + length);
  double sum = 0;
  for (int64_t i = 0; i < length; ++i) {
    result[i] = std::exp(input[i] - highest);
    sum += result[i];
  }
  for (int64_t i = 0; i < length; ++i) result[i] /= static_cast<float>(sum);
}

// The rows of a matrix whose factor is not zero. After a ReLU that is about half of them.
template <typename T>
struct ActiveRows {
  const T* starts[kRowsAtOnce];
  T factors[kRowsAtOnce];
  int64_t count = 0;
};

// Takes tiles of `kVectors` x `kWidth` columns, which stay in registers, and returns the first column left over.
template <int kVectors, int kWidth, typename T>
int64_t add_tiles(const ActiveRows<T>& rows, int64_t column, int64_t columns, T* sums) {
  using Lanes [[gnu::vector_size(kWidth * sizeof(T))]] = T;
  for (; column + kVectors * kWidth <= columns; column += kVectors * kWidth) {
    Lanes tile[kVectors];
    std::memcpy(tile, sums + column, sizeof tile);
    for (int64_t row = 0; row < rows.count; ++row) {
#pragma GCC unroll 8
      for (int part = 0; part < kVectors; ++part) {
        Lanes weights;
        std::memcpy(&weights, rows.starts[row] + column + part * kWidth, sizeof weights);
        tile[part] += weights * rows.factors[row];
      }
    }
    std::memcpy(sums + column, tile, sizeof tile);
  }
  return column;
}

template <int kRegisterBytes, typename T>
void add_active_rows(const ActiveRows<T>& rows, int64_t columns, T* sums) {
  constexpr int kWidth = kRegisterBytes / sizeof(T);
  int64_t column = add_tiles<8, kWidth>(rows, 0, columns, sums);
  column = add_tiles<4, kWidth>(rows, column, columns, sums);
  column = add_tiles<2, kWidth>(rows, column, columns, sums);
  column = add_tiles<1, kWidth>(rows, column, columns, sums);
  add_tiles<1, 1>(rows, column, columns, sums);
}

template <typename T>
void add_rows(const T* vector, const MatrixSpan<T>& matrix, T* sums) {
  ActiveRows<T> rows;
  for (int64_t first = 0; first < matrix.rows; first += kRowsAtOnce) {
    rows.count = 0;
    for (int64_t row = first; row < std::min(matrix.rows, first + kRowsAtOnce); ++row) {
      rows.starts[rows.count] = matrix.elements + row * matrix.stride;
      rows.factors[rows.count] = vector[row];
      rows.count += vector[row] != 0;
    }
    // The compiler keeps vectors that are wider than the registers in memory, which is four times slower.
#if defined(__x86_64__) && !defined(__clang__)  // as PIMCYCLE_VECTORISED
    if (__builtin_cpu_supports("avx512f")) {
      add_active_rows<64>(rows, matrix.columns, sums);
      continue;
    }
    if (__builtin_cpu_supports("avx2")) {
      add_active_rows<32>(rows, matrix.columns, sums);
      continue;
    }
#endif
    add_active_rows<16>(rows, matrix.columns, sums);
  }
}

}  // namespace

void apply(Opcode op, const float* first, const float* second, float* result, int64_t length) {
  const auto unary = [&](auto function) { std::transform(first, first + length, result, function); };
  const auto binary = [&](auto function) { std::transform(first, first + length, second, result, function); };
  switch (op) {
    using enum Opcode;
    case vvadd:
      return binary([](float a, float b) { return a + b; });
    case vvsub:
      return binary([](float a, float b) { return a - b; });
    case vvmul:
      return binary([](float a, float b) { return a * b; });
    case vvdiv:
      return binary([](float a, float b) { return a / b; });
    case vvmax:
      return binary([](float a, float b) { return a > b || std::isnan(a) ? a : b; });
    case vvpow:
      return binary([](float a, float b) { return std::pow(a, b); });
    case vvsll:
      return binary([](float a, float b) { return a * std::exp2(b); });
    case vvsra:
      return binary([](float a, float b) { return a / std::exp2(b); });
    case vvless:
      return binary([](float a, float b) { return a < b ? 1.0F : 0.0F; });
    case vvequal:
      return binary([](float a, float b) { return a == b ? 1.0F : 0.0F; });
    case vvmask:
      return binary([](float a, float b) { return b != 0 ? a : 0.0F; });
    case vrelu:
      return unary([](float a) { return a < 0 ? 0.0F : a; });
    case vtanh:
      return unary([](float a) { return std::tanh(a); });
    case vsigm:
      return unary([](float a) { return 1 / (1 + std::exp(-a)); });
    case vexp:
      return unary([](float a) { return std::exp(a); });
    case vlog:
      return unary([](float a) { return std::log(a); });
    case vsqrt:
      return unary([](float a) { return std::sqrt(a); });
    case vrecip:
      return unary([](float a) { return 1 / a; });
    case verf:
      return unary([](float a) { return std::erf(a); });
    case vround:
      return unary([](float a) { return std::nearbyint(a); });
    case vfloor:
      return unary([](float a) { return std::floor(a); });
    case vsin:
      return unary([](float a) { return std::sin(a); });
    case vcos:
      return unary([](float a) { return std::cos(a); });
    case vsoftmax:
      return softmax(first, result, length);
    default:
      throw Bug(fmt::format("{} is not an elementwise instruction", info(op).name));
  }
}

PIMCYCLE_VECTORISED float dot(const float* first, const float* second, int64_t length) {
  float lanes[kLanes] = {};
  int64_t done = 0;
  for (; done + kLanes <= length; done += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] += first[done + lane] * second[done + lane];
  }
  float sum = 0;
  for (; done < length; ++done) sum += first[done] * second[done];
  for (const float lane : lanes) sum += lane;
  return sum;
}

PIMCYCLE_VECTORISED void multiply_add(const float* vector, const MatrixSpan<float>& matrix, float* sums) {
  add_rows(vector, matrix, sums);
}

PIMCYCLE_VECTORISED void multiply_add(const double* vector, const MatrixSpan<double>& matrix, double* sums) {
  add_rows(vector, matrix, sums);
}

PIMCYCLE_VECTORISED void multiply_add(const int32_t* vector, const MatrixSpan<int32_t>& matrix, int32_t* sums) {
  add_rows(vector, matrix, sums);
}

}  // namespace pimcycle
