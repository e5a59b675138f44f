// What one step takes on a chip, in whole core cycles. The compiler, the prover and the simulator share this and
// nothing about the order of steps.
#pragma once

#include "compiler/target/arch.h"
#include "compiler/target/isa.h"
#include "compiler/target/routing.h"

namespace pimcycle {

inline constexpr Cycles kFillCycles = 2;  // before a core issues its first instruction
inline constexpr Cycles kSlotCycles = 1;  // from an mvmul's issue to the earliest start of its array group
inline constexpr Cycles kFreeCycles = 1;  // from an instruction's last step until its unit takes another
inline constexpr Cycles kEndCycles = 2;   // from its last step to its end

// The steps of an instruction inside its core. Links and the global memory come on top.
struct Step {
  Cycles read = 0;  // on the local memory's port, all operands together
  Cycles compute = 0;
  Cycles write = 0;  // on the local memory's port

  Cycles total() const { return read + compute + write; }
};

class CostModel {
 public:
  explicit CostModel(const Arch& arch);

  // `crossbars` is the size of the array group that an mvmul or xbwrite names.
  Step step(const Instruction& instruction, Widths widths, int64_t crossbars = 0) const;

  Cycles local_read(int64_t bytes) const { return access(arch_.core.local_memory, bytes, false); }
  Cycles local_write(int64_t bytes) const { return access(arch_.core.local_memory, bytes, true); }
  Cycles global_read(int64_t bytes) const { return access(arch_.global_memory, bytes, false); }
  Cycles global_write(int64_t bytes) const { return access(arch_.global_memory, bytes, true); }

  // A message that meets no other. Either end may be kGlobalMemory.
  Cycles message(int source, int target, int64_t bytes) const { return network_.message(source, target, bytes); }
  const Network& network() const { return network_; }

  int64_t group_bytes(int64_t crossbars) const;

  const Arch& arch() const { return arch_; }

 private:
  Cycles cycles(double ns) const { return whole_periods(ns / arch_.core.period_ns); }
  Cycles access(const Memory& memory, int64_t bytes, bool write) const;
  Cycles multiply(int64_t input_bits) const;

  Arch arch_;
  Network network_;
};

// The bytes of weights that fill an array group.
int64_t group_bytes(const Crossbar& crossbar, int64_t crossbars);

// How an mvmul passes through one crossbar.
struct MultiplyCounts {
  int64_t steps = 0;        // slices of the input, each driven through the DACs once
  int64_t conversions = 0;  // of each ADC in one step
  double reads = 1;         // of the array in one step, on average
  double samples = 1;       // the same, of the sample-and-hold
  double adc_passes = 1;    // in one conversion
};
MultiplyCounts multiply_counts(const MatrixUnit& unit, int64_t input_bits);

// What an instruction moves and computes, before any of it becomes time or energy.
struct Work {
  int64_t reads = 0;       // separate accesses to the local memory
  int64_t read_bytes = 0;  // in each of them
  int64_t write_bytes = 0;
  int64_t vector_steps = 0;
  int64_t global_read_bytes = 0;
  int64_t global_write_bytes = 0;
};
Work work_of(const Arch& arch, const Instruction& instruction, Widths widths, int64_t crossbars);

}  // namespace pimcycle
