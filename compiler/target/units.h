// Time and the integer arithmetic that every cost uses.
#pragma once

#include <cstdint>

namespace pimcycle {

// Time, in whole cycles of the core clock.
using Cycles = int64_t;

// For a >= 0 and b > 0.
constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

// Rounds up. Periods such as 1 / 1.28 ns are not exact in binary, so a count this close to a whole number is that
// number. Counts too large to add up safely are all the same, and kMaxStepCycles refuses them.
constexpr int64_t whole_periods(double count) {
  const double nudged = count < 0x1p46 ? count * (1 - 1e-14) : 0x1p46;
  const auto whole = static_cast<int64_t>(nudged);
  return whole + (static_cast<double>(whole) < nudged);
}

// The longest that one instruction may take.
inline constexpr Cycles kMaxStepCycles = Cycles{1} << 44;

// The bytes that one element takes in memory.
constexpr int64_t bytes_of(int64_t bits) { return (bits + 7) / 8; }

}  // namespace pimcycle
