// Which jobs of a generation must finish before which others start.
#pragma once

#include <span>
#include <vector>

#include "compiler/codegen/work.h"

namespace pimcycle::backend {

struct Dependencies {
  std::vector<int32_t> order;  // the jobs that have actions, by nominal time; edges point forward in it
  std::vector<std::vector<int32_t>> successors;  // for each job
  std::vector<int32_t> predecessor_counts;
};

// The steps of a piece keep their order. Readers of a buffer follow its writers, and where a buffer lives across the
// end of a generation, its writers follow its readers. A core's crossbars count as one more buffer.
Dependencies find_dependencies(const Work& work, std::span<const int32_t> core_of_piece, int64_t cores);

}  // namespace pimcycle::backend
