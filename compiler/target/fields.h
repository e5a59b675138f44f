// The named fields of each form of instruction. They drive the JSON form, the assembly form and the range checks.
#pragma once

#include <span>
#include <string_view>

#include "compiler/target/isa.h"

namespace pimcycle {

enum class Slot : uint8_t { a, b, c, d, rd, rs1 };

struct Field {
  std::string_view name;  // its JSON key
  Slot slot = Slot::a;
  int32_t min = INT32_MIN;
  int32_t max = INT32_MAX;
  bool required = true;  // in assembly; in JSON every field is 0 when absent

  bool is_register() const { return name == "rd" || name.starts_with("rs"); }
  int32_t get(const Instruction& instruction) const;

  // Throws InputError for a value out of range. A field that takes any 32 bits wraps instead.
  void set(Instruction& instruction, int64_t value) const;
};

std::span<const Field> fields_of(Form form);

// Also knows PIMCOMP's other spellings. Throws InputError with the nearest name.
Opcode opcode_named(std::string_view name);

}  // namespace pimcycle
