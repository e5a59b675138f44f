// Whether a program is well formed, and whether a chip can run it. Deadlocks are the prover's and the simulator's to
// find.
#pragma once

#include "compiler/target/arch.h"
#include "compiler/target/program.h"

namespace pimcycle {

inline constexpr int64_t kMaxCores = 16384;
inline constexpr int64_t kMaxGroups = 1 << 16;            // of one core
inline constexpr int64_t kMaxInstructions = 1 << 28;      // of a program
inline constexpr int64_t kMaxTextInstructions = 1 << 25;  // of a program in JSON or assembly, which cannot be mapped

// Throws InputError, naming core and instruction, for a code, register, group or core that does not exist, and for a
// send whose recv has another size. Every reader of programs calls this.
void check_program(const Program& program);

// Throws InputError, naming the difference, if the chip lacks something that the program needs.
void check_fit(const Program& program, const Arch& arch);

}  // namespace pimcycle
