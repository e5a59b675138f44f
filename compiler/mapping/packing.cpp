#include "compiler/mapping/packing.h"

#include <algorithm>
#include <numeric>

namespace pimcycle::backend {
namespace {

constexpr int64_t kLevellingEffort = 5'000'000;  // exchanges considered

bool fits(const Demand& used, const Demand& item, const Demand& capacity) {
  return used.cycles + item.cycles <= capacity.cycles && used.crossbars + item.crossbars <= capacity.crossbars &&
         used.memory_bytes + item.memory_bytes <= capacity.memory_bytes;
}

bool at_least(const Demand& a, const Demand& b) {
  return a.cycles >= b.cycles && a.crossbars >= b.crossbars && a.memory_bytes >= b.memory_bytes;
}

}  // namespace

double largest_share(const Demand& demand, const Demand& capacity) {
  return std::max({demand.cycles / capacity.cycles, static_cast<double>(demand.crossbars) / capacity.crossbars,
                   static_cast<double>(demand.memory_bytes) / capacity.memory_bytes});
}

Packing pack(std::span<const Demand> items, const Demand& capacity) {
  std::vector<double> shares;
  for (const Demand& item : items) shares.push_back(largest_share(item, capacity));
  std::vector<int32_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int32_t item) { return shares[item]; });

  Packing packing{std::vector<int32_t>(items.size())};
  std::vector<Demand> used;
  size_t bin = 0;
  const Demand* previous = nullptr;
  for (int32_t index : order) {
    const Demand& item = items[index];
    // The bins that were too full for the previous item are too full for one that is no smaller.
    if (!previous || !at_least(item, *previous)) bin = 0;
    while (bin < used.size() && !fits(used[bin], item, capacity)) ++bin;
    if (bin == used.size()) used.emplace_back();
    used[bin] += item;
    packing.bin_of[index] = static_cast<int32_t>(bin);
    previous = &item;
  }
  packing.bins = static_cast<int32_t>(used.size());
  return packing;
}

std::optional<Packing> balance(std::span<const Demand> items, Demand capacity, int64_t bins) {
  double total = 1;
  double largest = 1;
  for (const Demand& item : items) {
    total += item.cycles;
    largest = std::max(largest, item.cycles);
  }
  // Cores well below the busiest piece gain nothing by being idler still, and each one in use draws static power.
  capacity.cycles = 1000 * total;
  Packing loosest = pack(items, capacity);
  if (loosest.bins > bins) return std::nullopt;
  const double least = std::max(total / bins, 0.8 * largest);
  for (double excess = 0;; excess += 0.005 + excess / 16) {
    capacity.cycles = least * (1 + excess);
    Packing packing = pack(items, capacity);
    if (packing.bins <= bins) return packing;
    if (capacity.cycles > total) return loosest;
  }
}

double level(std::span<const Demand> items, const Demand& capacity, Packing& packing) {
  std::vector<Demand> used(packing.bins);
  for (size_t item = 0; item < items.size(); ++item) used[packing.bin_of[item]] += items[item];
  const auto exchanged = [](Demand bin, const Demand& out, const Demand& in) {
    return bin += {in.cycles - out.cycles, in.crossbars - out.crossbars, in.memory_bytes - out.memory_bytes};
  };
  const auto allowed = [&](const Demand& before, const Demand& after) {
    return after.crossbars <= capacity.crossbars &&
           after.memory_bytes <= std::max(capacity.memory_bytes, before.memory_bytes);
  };
  for (int64_t effort = 0;;) {
    const auto from = static_cast<int32_t>(std::ranges::max_element(used, {}, &Demand::cycles) - used.begin());
    double lowest = used[from].cycles * 0.999;
    std::optional<std::tuple<size_t, size_t, int32_t>> best;  // an item, another or none, and the other bin
    for (size_t item = 0; item < items.size() && effort < kLevellingEffort; ++item) {
      if (packing.bin_of[item] != from) continue;
      // Past the items, each bin offers nothing in return.
      for (size_t other = 0; other < items.size() + used.size(); ++other, ++effort) {
        const auto to = other < items.size() ? packing.bin_of[other] : static_cast<int32_t>(other - items.size());
        const Demand back = other < items.size() ? items[other] : Demand{};
        const Demand here = exchanged(used[from], items[item], back);
        const Demand there = exchanged(used[to], back, items[item]);
        if (to == from || std::max(here.cycles, there.cycles) >= lowest || !allowed(used[from], here) ||
            !allowed(used[to], there))
          continue;
        lowest = std::max(here.cycles, there.cycles);
        best = {item, other, to};
      }
    }
    if (!best) return used[from].cycles;
    const auto [item, other, to] = *best;
    const Demand back = other < items.size() ? items[other] : Demand{};
    used[from] = exchanged(used[from], items[item], back);
    used[to] = exchanged(used[to], back, items[item]);
    packing.bin_of[item] = to;
    if (other < items.size()) packing.bin_of[other] = from;
  }
}

}  // namespace pimcycle::backend
