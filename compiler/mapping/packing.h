// Shares cores among pieces: bin packing in time, crossbars and memory.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/mapping/estimate.h"

namespace pimcycle::backend {

struct Packing {
  std::vector<int32_t> bin_of;  // for each item
  int32_t bins = 0;
};

// The largest share of the capacity that it takes, in any of the three.
double largest_share(const Demand& demand, const Demand& capacity);

// First fit, largest first. An item above the capacity gets a bin to itself. Equal neighbours keep their order.
Packing pack(std::span<const Demand> items, const Demand& capacity);

// A packing into at most `bins` bins whose busiest is as idle as repeated first fit can make it. The time of
// `capacity` is ignored. Empty when the crossbars or the memory do not fit.
std::optional<Packing> balance(std::span<const Demand> items, Demand capacity, int64_t bins);

// Moves and swaps items out of the busiest bin for as long as that helps and the crossbars and memory allow. Returns
// the time of the busiest bin.
double level(std::span<const Demand> items, const Demand& capacity, Packing& packing);

}  // namespace pimcycle::backend
