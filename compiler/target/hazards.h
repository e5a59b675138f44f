// The addresses that an instruction touches, and when two instructions may not overlap.
#pragma once

#include <algorithm>
#include <array>

#include "compiler/target/actions.h"

namespace pimcycle {

// A core's address registers. Timing never looks at data, so whatever sld loads is unknown, as is all that comes of it.
struct Registers {
  std::array<int32_t, kRegisters> values{};
  uint32_t unknown = 0;  // a bit for each

  // For any scalar instruction.
  void execute(const Instruction& instruction) {
    if (instruction.op == Opcode::sldi) [[likely]] {
      values[instruction.rd] = instruction.a;
      unknown &= ~(1U << instruction.rd);
    } else {
      calculate(instruction);
    }
  }

  bool knows(int index) const { return !(unknown >> index & 1); }

 private:
  void calculate(const Instruction& instruction);
};

struct Range {
  int64_t begin = INT64_MAX;  // empty
  int64_t end = INT64_MIN;

  bool overlaps(const Range& other) const { return (begin < other.end) & (other.begin < end); }
};

struct Footprint {
  Range result;
  Range first;
  Range second;
  bool multiplies = false;
  bool rewrites = false;  // crossbars
};

// What stands for the range of an operand whose address is unknown.
inline constexpr Range kEverything{INT64_MIN, INT64_MAX};
inline constexpr Range kNothing{};

inline Footprint footprint(const Instruction& instruction, const Action& action, const Registers& registers,
                           const Range& unknown = kEverything) {
  const auto range = [&](const Operand& operand, int index) {
    if (operand.bytes == 0) return kNothing;
    if (!registers.knows(index)) return unknown;
    const int64_t offset = instruction.b & operand.select ? int64_t{instruction.c} * operand.scale : 0;
    const int64_t begin = registers.values[index] + offset;
    return Range{begin, begin + operand.bytes};
  };
  const int rs1 = action.form == Form::send ? instruction.rd : instruction.rs1;
  const int rs2 = instruction.a & (kRegisters - 1);
  Footprint touched{range(action.result, instruction.rd), range(action.first, rs1), range(action.second, rs2),
                    action.form == Form::mvmul, action.form == Form::xbwrite};
  if ((action.form == Form::gather || action.form == Form::average) && action.first.bytes && registers.knows(rs1)) {
    const int64_t element = action.first.scale;
    const int64_t begin = touched.first.begin;
    const int64_t last =
        begin +
        std::clamp<int64_t>((instruction.d - int64_t{1}) * registers.values[rs2], -(1LL << 40), 1LL << 40) * element;
    touched.first = registers.knows(rs2) ? Range{std::min(begin, last), std::max(begin, last) + element} : unknown;
  }
  return touched;
}

inline bool conflict(const Footprint& a, const Footprint& b) {
  // Counted, since a branch for each would be mispredicted.
  const auto writes_into = [](const Footprint& writer, const Footprint& reader) {
    return writer.result.overlaps(reader.first) + writer.result.overlaps(reader.second) +
           (writer.rewrites & reader.multiplies);
  };
  return a.result.overlaps(b.result) + writes_into(a, b) + writes_into(b, a) > 0;
}

// Where an instruction that uses the global memory starts in it; for ldrow, where its table does.
struct GlobalAddress {
  uint64_t value = 0;
  bool known = false;
};
GlobalAddress global_address(const Instruction& instruction, const Registers& registers);

inline int32_t bank_of(const Memory& memory, uint64_t address) {
  return memory.banks == 1 ? 0 : static_cast<int32_t>(address / memory.stripe_bytes % memory.banks);
}

}  // namespace pimcycle
