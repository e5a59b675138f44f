// A core's list with the cost of every step looked up. A list of a million instructions has a few dozen distinct
// costs, so each is worked out once.
#pragma once

#include <array>
#include <vector>

#include "compiler/target/cost.h"
#include "compiler/target/program.h"

namespace pimcycle {

// How one register of an instruction addresses the local memory.
struct Operand {
  uint8_t select = 0;  // the offset select bits that apply the offset to it
  uint8_t scale = 1;   // bytes for each unit of the offset
  uint32_t bytes = 0;  // 0 when the register addresses nothing there
};

// What all the matrix, vector and transfer instructions that differ only in their addresses have in common.
// What a pipeline needs of it is in its first cache line.
struct alignas(64) Action {
  Form form = Form::nop;
  Unit unit = Unit::scalar;
  bool external = false;  // it involves the interconnect or an event register
  int32_t layer = 0;      // in Manifest::layers; 0 without a manifest
  int32_t group = 0;      // of an mvmul or xbwrite
  int32_t crossbars = 0;  // in that group
  Step step;
  Operand result;  // at rd
  Operand first;   // at rs1; for send, at rd
  Operand second;  // at rs2

  Instruction instruction;  // the first of them
  Widths widths;
  int64_t bytes = 0;    // of the data that crosses the interconnect
  Cycles global = 0;    // in the global memory
  int64_t count = 0;    // in one generation
  int64_t scalars = 0;  // the scalar instructions that come directly before them, all together

  bool uses_global_memory() const {
    return form == Form::ld || form == Form::st || form == Form::ldrow || form == Form::xbwrite;
  }
  // From issue to end, if it waited for nothing and its messages took no time.
  Cycles own_time() const { return step.total() + kEndCycles + (unit == Unit::matrix ? kSlotCycles : 0); }
};

// A message that an instruction posts, or that the global memory posts for it.
struct Posting {
  int32_t source = 0;
  int32_t target = 0;
  int64_t bytes = kFlitOnly;
  bool is_data = false;
};
std::vector<Posting> postings(const Arch& arch, int32_t core, const Action& action);

// One matrix, vector or transfer instruction.
struct Op {
  uint32_t action = 0;
  uint32_t pc = 0;
};

struct CostedCode {
  std::vector<Action> actions;
  std::vector<Op> ops;
  uint32_t size = 0;  // instructions, the scalar ones too
  uint32_t setbws = 0;
  uint32_t nops = 0;
  Widths last_widths;
  bool inherits_widths = false;  // something runs before the first setbw

  uint32_t scalars_before(size_t op) const { return ops[op].pc - (op ? ops[op - 1].pc + 1 : 0); }
  uint32_t trailing_scalars() const { return size - (ops.empty() ? 0 : ops.back().pc + 1); }
  // Whether the generations after one that started with `widths` cost something else.
  bool differs_later(Widths widths = {}) const { return inherits_widths && last_widths != widths; }
};

// Costs the first `size` instructions of a generation that starts with `widths`, into the storage that `costed` has.
// Throws InputError for an instruction of more than kMaxStepCycles.
void cost_code(const Program& program, const CoreProgram& core, const CostModel& cost, Widths widths, size_t size,
               CostedCode& costed);

}  // namespace pimcycle
