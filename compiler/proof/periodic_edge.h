// Dependencies between events that recur once a generation, and the exact numbers that describe their pace.
#pragma once

#include <cstdint>

namespace pimcycle {

// In every generation g, `target` happens at least `delay` after `source` did in generation g - `distance`.
struct PeriodicEdge {
  uint32_t source = 0;
  uint32_t target = 0;
  int64_t delay = 0;
  uint32_t distance = 0;
};

__extension__ using Int128 = __int128;

// The denominator is above zero.
struct Ratio {
  int64_t numerator = 0;
  int64_t denominator = 1;

  double value() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
  bool operator==(const Ratio& other) const { return cross(other) == other.cross(*this); }
  bool operator<(const Ratio& other) const { return cross(other) < other.cross(*this); }

 private:
  Int128 cross(const Ratio& other) const { return Int128{numerator} * other.denominator; }
};

}  // namespace pimcycle
