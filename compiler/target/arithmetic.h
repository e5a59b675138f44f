// The arithmetic of the vector and matrix instructions on plain arrays. Constant folding, calibration and the
// execution of programs all use it. Wide vector instructions are chosen at run time and never change a result.
#pragma once

#include <cstdint>

#include "compiler/target/isa.h"

// Compiles a function once for each width of the host's vector registers.
#if defined(__x86_64__) && !defined(__clang__)
#define PIMCYCLE_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#else
#define PIMCYCLE_VECTORISED
#endif

namespace pimcycle {

// A unary or binary vector instruction, vsoftmax included, on real numbers. A unary one does not read `second`.
void apply(Opcode op, const float* first, const float* second, float* result, int64_t length);

float dot(const float* first, const float* second, int64_t length);

template <typename T>
struct MatrixSpan {
  const T* elements = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;  // from one row to the next
};

// Adds the vector times the matrix to `sums`. Integer sums must fit their type.
void multiply_add(const float* vector, const MatrixSpan<float>& matrix, float* sums);
void multiply_add(const double* vector, const MatrixSpan<double>& matrix, double* sums);
void multiply_add(const int32_t* vector, const MatrixSpan<int32_t>& matrix, int32_t* sums);

// Whether the instruction works on integer levels as they are, so that its operands and result share a scale.
constexpr bool keeps_scale(Opcode op) {
  return op == Opcode::vvadd || op == Opcode::vvsub || op == Opcode::vvmax || op == Opcode::vrelu ||
         op == Opcode::vvmask;
}

// Attention masks add -10000 or less to what they hide. Such numbers, and those that are not finite, only saturate:
// they count neither for a tensor's scale nor for its error.
constexpr bool is_ordinary(double real) { return real > -9000 && real < 1e30; }

// Levels are signed, and held in 32 bits however wide the element is.
constexpr int32_t highest_level(int64_t bits) { return bits >= 32 ? INT32_MAX : (1 << (bits - 1)) - 1; }

// For magnitudes below 2^51. Unlike std::nearbyint, it needs no call on any x86 processor.
inline double round_to_even(double real) {
  constexpr double kDropsFraction = 0x1.8p52;
  return real + kDropsFraction - kDropsFraction;
}

// The nearest level, halves to even, saturated at the width. Not a number gives 0.
inline int32_t to_level(double steps, int64_t bits) {
  const double highest = highest_level(bits);
  if (steps >= highest) return highest_level(bits);
  if (steps >= -highest - 1) return static_cast<int32_t>(round_to_even(steps));
  return steps < 0 ? -highest_level(bits) - 1 : 0;
}

}  // namespace pimcycle
