// What one step and one chip draw, by component. mW x ns = pJ.
#pragma once

#include <array>
#include <numeric>
#include <string_view>

#include "compiler/target/arch.h"
#include "compiler/target/isa.h"

namespace pimcycle {

// clang-format off
enum class Component : uint8_t {
  control, crossbar, dac, sample_hold, adc, shift_adder, matrix_buffers, vector, local_memory, global_memory,
  interconnect, crossbar_writes,
};
inline constexpr std::array<std::string_view, 12> kComponentNames = {
  "control", "crossbar", "dac", "sample_hold", "adc", "shift_adder", "matrix_buffers", "vector", "local_memory",
  "global_memory", "interconnect", "crossbar_writes",
};
// clang-format on

// An energy or a power for each component, in the order of kComponentNames.
struct ByComponent : std::array<double, kComponentNames.size()> {
  ByComponent() : array{} {}

  double& of(Component component) { return (*this)[static_cast<size_t>(component)]; }
  double of(Component component) const { return (*this)[static_cast<size_t>(component)]; }
  double total() const { return std::accumulate(begin(), end(), 0.0); }
  void add(const ByComponent& other, double times = 1) {
    for (size_t i = 0; i < size(); ++i) (*this)[i] += other[i] * times;
  }
};

// The dynamic energy of one instruction in its core and in the global memory. Messages come on top.
// `crossbars` is the size of the array group that an mvmul or xbwrite names.
ByComponent step_energy_pj(const Arch& arch, const Instruction& instruction, Widths widths, int64_t crossbars = 0);

// The static power of the global memory and of `cores` cores.
ByComponent static_power_mw(const Arch& arch, int64_t cores);

}  // namespace pimcycle
