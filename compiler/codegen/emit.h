// Writes a schedule out as instructions.
#pragma once

#include "compiler/codegen/allocate.h"

namespace pimcycle::backend {

// Fills the program's cores, and of its manifest what the work knows: purposes, constants, matrices, preloads, pipeline
// depth and memory sizes.
Program emit(const Work& work, const Schedule& schedule, const Allocation& allocation,
             std::span<const int32_t> core_of_piece, const Arch& arch);

}  // namespace pimcycle::backend
