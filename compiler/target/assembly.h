// Programs as text for people to read and write.
//
//   .core 0
//   .group 2                  ; array group 0 has two crossbars
//     setbw ibiw=8, obiw=8
//     sldi r1, 4096
//     mvmul r1, r0, group=0, mbiw=8
//
// Operands come in the order of their fields, or by name. The manifest has no place here.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "compiler/target/program.h"

namespace pimcycle {

// `name` is for messages. Throws InputError with the line.
Program assemble(std::string_view text, const std::string& name = "assembly");

// Gives the text in pieces. A compiled program's layers appear as comments.
void disassemble(const Program& program, const std::function<void(std::string_view)>& write);
std::string disassemble(const Program& program);

std::string to_text(const Instruction& instruction);

}  // namespace pimcycle
