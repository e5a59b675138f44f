// Shares the cores among the pieces, by what their code really asks, and places them on the chip.
#pragma once

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

struct Assignment {
  std::vector<int32_t> core_of_piece;
  int32_t cores = 0;          // in use
  double busiest_cycles = 0;  // summed over the parts
  double total_cycles = 0;
  double memory_core_cycles = 0;  // of the pieces that use global memory, on the first core that does
  int64_t fullest_bytes = 0;      // if the pieces of a core all reached their peaks at once
};

// Cores are numbered from 0, with no regard to where they lie.
Assignment assign(const Work& work, const Plan& plan, const Arch& arch);

// Renumbers the cores by their places on the chip.
void place(Assignment& assignment, const Work& work, const CostModel& costs);

}  // namespace pimcycle::backend
