// Time and the integer arithmetic that every cost uses.
#pragma once

#include <cstdint>

namespace pimcycle {

// Time, in whole cycles of the core clock.
using Cycles = int64_t;

// For a >= 0 and b > 0.
constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

// The bytes that one element takes in memory.
constexpr int64_t bytes_of(int64_t bits) { return (bits + 7) / 8; }

}  // namespace pimcycle
