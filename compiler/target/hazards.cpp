#include "compiler/target/hazards.h"

namespace pimcycle {

void Registers::calculate(const Instruction& instruction) {
  const Form form = info(instruction.op).form;
  if (form == Form::nop || form == Form::setbw) return;
  const bool from_register = form == Form::scalar_registers;
  const bool known = form != Form::load_scalar && knows(instruction.rs1) && (!from_register || knows(instruction.a));
  const auto left = static_cast<uint32_t>(values[instruction.rs1]);
  const auto right = static_cast<uint32_t>(from_register ? values[instruction.a] : instruction.a);
  const bool multiplies = instruction.op == Opcode::smul || instruction.op == Opcode::smuli;
  const uint32_t value = multiplies ? left * right : instruction.op == Opcode::ssub ? left - right : left + right;
  values[instruction.rd] = known ? static_cast<int32_t>(value) : 0;
  unknown = (unknown & ~(1U << instruction.rd)) | static_cast<uint32_t>(!known) << instruction.rd;
}

GlobalAddress global_address(const Instruction& instruction, const Registers& registers) {
  const bool stores = instruction.op == Opcode::st;
  const int low = stores ? instruction.rd : instruction.rs1;
  const int high = (low + 1) % kRegisters;
  const bool offset = (stores || instruction.op == Opcode::ld) && instruction.b & (stores ? kOffsetRd : kOffsetRs1);
  const uint64_t base =
      uint64_t{static_cast<uint32_t>(registers.values[high])} << 32 | static_cast<uint32_t>(registers.values[low]);
  return {base + (offset ? instruction.c : 0), registers.knows(low) && registers.knows(high)};
}

}  // namespace pimcycle
