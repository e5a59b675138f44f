// What one step takes on a chip, in whole core cycles. The compiler, the prover and the simulator share this and
// nothing about the order of steps.
#pragma once

#include "compiler/target/arch.h"
#include "compiler/target/isa.h"

namespace pimcycle {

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
  Cycles message(int source, int target, int64_t bytes) const;

  // The bytes of weights that fill an array group.
  int64_t group_bytes(int64_t crossbars) const;

  const Arch& arch() const { return arch_; }

 private:
  Cycles cycles(double ns) const;
  Cycles access(const Memory& memory, int64_t bytes, bool write) const;
  Cycles multiply(int64_t input_bits) const;

  Arch arch_;
};

}  // namespace pimcycle
