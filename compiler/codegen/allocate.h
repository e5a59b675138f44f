// Gives every buffer an address. Buffers share memory when the schedule never needs both at once.
#pragma once

#include "compiler/codegen/schedule.h"

namespace pimcycle::backend {

struct Allocation {
  std::vector<int64_t> addresses;    // for each buffer; -1 for one that no action uses
  std::vector<int64_t> local_bytes;  // that each core needs, which may be more than it has
  int64_t global_bytes = 0;
};

Allocation allocate(const Work& work, const Schedule& schedule, std::span<const int32_t> core_of_piece,
                    const Arch& arch);

}  // namespace pimcycle::backend
