#include "compiler/codegen/assign.h"

#include <map>

#include "compiler/mapping/packing.h"
#include "compiler/mapping/placement.h"

namespace pimcycle::backend {
namespace {

// The better of a fresh packing and the plan's own, which always fits the crossbars. The peaks of pieces that share a
// core seldom coincide, and the allocator has the last word, so the memory that they may add up to rises until they
// fit.
Packing share_cores(std::span<const Demand> items, Packing planned, const Arch& arch) {
  Demand capacity{0, arch.core.matrix.crossbars};
  for (double share : {0.8, 1.0, 1.2, 2.0, 1e6}) {
    capacity.memory_bytes = static_cast<int64_t>(share * arch.core.local_memory.size) + 1;
    std::optional<Packing> fresh = balance(items, capacity, arch.cores);
    if (!fresh) continue;
    const bool is_faster = level(items, capacity, planned) < level(items, capacity, *fresh);
    std::vector<int64_t> memory(planned.bins);
    for (size_t item = 0; item < items.size(); ++item) memory[planned.bin_of[item]] += items[item].memory_bytes;
    return is_faster && std::ranges::max(memory) <= capacity.memory_bytes ? planned : *fresh;
  }
  return planned;
}

}  // namespace

Assignment assign(const Work& work, const Plan& plan, const Arch& arch) {
  Assignment result{std::vector<int32_t>(work.pieces.size())};
  std::vector<std::vector<size_t>> parts(plan.parts);
  for (size_t piece = 0; piece < work.pieces.size(); ++piece) parts[work.pieces[piece].part].push_back(piece);
  for (const std::vector<size_t>& pieces : parts) {
    std::vector<Demand> items(plan.memory_cores);
    std::map<int32_t, size_t> item_of_bundle;
    for (int32_t bundle = 0; bundle < plan.memory_cores; ++bundle) item_of_bundle[bundle] = bundle;
    std::vector<size_t> item_of;
    Packing planned{std::vector<int32_t>(items.size()), 1};
    for (size_t index : pieces) {
      const Piece& piece = work.pieces[index];
      const size_t item = piece.only_holds
                              ? items.size()
                              : item_of_bundle.try_emplace(plan.pieces[index].bundle, items.size()).first->second;
      items.resize(std::max(items.size(), item + 1));
      items[item] += piece.demand;
      item_of.push_back(item);
      planned.bin_of.resize(items.size());
      planned.bin_of[item] = piece.planned_core;
      planned.bins = std::max(planned.bins, piece.planned_core + 1);
    }
    const Packing packing = share_cores(items, std::move(planned), arch);
    std::vector<Demand> loads(arch.cores);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const int32_t core = packing.bin_of[item_of[i]];
      result.core_of_piece[pieces[i]] = core;
      result.cores = std::max(result.cores, core + 1);
      loads[core] += work.pieces[pieces[i]].demand;
      result.total_cycles += work.pieces[pieces[i]].demand.cycles;
    }
    result.busiest_cycles += std::ranges::max(loads, {}, &Demand::cycles).cycles;
    if (plan.memory_cores > 0) result.memory_core_cycles += items[0].cycles;
    result.fullest_bytes =
        std::max(result.fullest_bytes, std::ranges::max(loads, {}, &Demand::memory_bytes).memory_bytes);
  }
  return result;
}

void place(Assignment& assignment, const Work& work, const CostModel& costs) {
  const int64_t flit = costs.arch().interconnect.flit_bytes;
  std::map<std::pair<int32_t, int32_t>, double> flits;
  for (const Job& job : work.jobs) {
    const int32_t core = assignment.core_of_piece[job.piece];
    const int32_t other = job.receiver < 0 ? kGlobalMemory : assignment.core_of_piece[job.receiver];
    double count = 0;
    for (const Action& action : job.actions) {
      const bool travels = job.receiver >= 0 || action.op == Opcode::ld || action.op == Opcode::st;
      if (travels) count += ceil_div(action.length, flit) + 2;
    }
    if (count > 0 && core != other) flits[{std::max(core, other), std::min(core, other)}] += count;
  }
  std::vector<Traffic> traffic;
  traffic.reserve(flits.size());
  for (const auto& [ends, count] : flits) traffic.push_back({ends.first, ends.second, count});
  const std::vector<int32_t> places = place_cores(assignment.cores, traffic, costs);
  for (int32_t& core : assignment.core_of_piece) core = places[core];
}

}  // namespace pimcycle::backend
