// Between the arrays that users hand in or get back, and the regions of global memory that hold them.
#pragma once

#include <vector>

#include "compiler/target/array.h"
#include "compiler/target/program.h"

namespace pimcycle {

int64_t elements_of(const Region& region);

// How arrays hold N inferences of a tensor of shape (1, 3).
enum class Stacking : uint8_t {
  none,        // (1, 3)
  batch_axis,  // (N, 3); an output that has no leading 1 gets a new axis
  new_axis,    // (N, 1, 3)
};

struct Samples {
  int64_t inferences = 1;
  Stacking stacking = Stacking::none;
  std::vector<std::vector<float>> tensors;  // for each region: every inference in turn, as it lies in memory
};

// Matches arrays to regions by name, and those without one by position. Throws InputError for an array that is missing,
// unknown, or of the wrong shape.
Samples to_memory_order(const std::vector<Region>& regions, const std::vector<NamedArray>& arrays);

std::vector<NamedArray> from_memory_order(const std::vector<Region>& regions, const Samples& samples);

}  // namespace pimcycle
