#include "compiler/proof/facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/errors.h"
#include "compiler/target/halves.h"

namespace pimcycle::proof {
namespace {

// Of all the steps of one generation. It leaves every sum here far inside 64 bits.
constexpr double kMaxGenerationCycles = 0x1p48;

std::vector<Routine> analyse_cores(const Program& program, const CostModel& cost) {
  std::vector<Routine> routines(program.cores.size());
  in_halves(program, [&](size_t first, size_t end) {
    for (size_t index = first; index < end; ++index)
      routines[index] = analyse_core(program, program.cores[index], cost);
  });
  double cycles = 0;
  for (const Routine& routine : routines) {
    for (const Action& action : routine.code.actions)
      cycles += 1.0 * action.count * (action.own_time() + action.global);
  }
  if (cycles > kMaxGenerationCycles)
    throw InputError("one generation holds over 2^48 cycles of work; check the chip's latencies");
  return routines;
}

}  // namespace

Facts::Facts(const Program& timed, const Arch& arch)
    : program(timed),
      cost(arch),
      routines(analyse_cores(program, cost)),
      rehearsal(rehearse(program, routines, arch.cores)),
      memory(routines, rehearsal, arch.global_memory.banks),
      network(routines, rehearsal, cost) {}

bool Facts::exact() const {
  return cost.arch().core.rob_size == 1 && memory.contended_load() == 0 && network.contended_load() == 0 &&
         std::ranges::all_of(rehearsal.registers, [](const auto& entry) { return entry.second.fixed(); });
}

std::vector<Argument> Facts::arguments() const {
  std::vector<Argument> all;
  for (const bool links : {false, true}) {
    for (const bool banks : {false, true}) {
      if ((!banks || memory.contended_load()) && (!links || network.contended_load() > network.token_link_load()))
        all.push_back({banks, links});
    }
  }
  return all;
}

Cycles Facts::added_load(const Argument& argument) const {
  return (argument.adds_memory_load ? memory.contended_load() : 0) +
         (argument.adds_link_load ? network.contended_load() : network.token_link_load());
}

std::vector<Facts::WholeLoad> Facts::loads() const {
  const Arch& arch = cost.arch();
  std::vector<WholeLoad> all;
  const auto add = [&](Resource resource, size_t id, std::string name, Cycles cycles, bool contended) {
    all.push_back(
        {cycles, {resource, static_cast<int32_t>(id), std::move(name), cycles * arch.core.period_ns, contended}});
  };
  for (const Routine& routine : routines) {
    if (routine.port_load == 0) continue;
    const bool contended = std::ranges::any_of(routine.overlap.reach, [](uint32_t reach) { return reach > 1; });
    add(Resource::local_port, routine.id(), fmt::format("local port of core {}", routine.id()), routine.port_load,
        contended);
  }
  Cycles heaviest = 0;
  for (size_t bank = 0; bank < memory.banks().size(); ++bank) {
    const auto [load, contended] = memory.banks()[bank];
    heaviest = std::max(heaviest, load);
    if (load == 0) continue;
    add(Resource::global_memory, bank,
        arch.global_memory.banks > 1 ? fmt::format("bank {} of the global memory", bank) : "global memory", load,
        contended);
  }
  // Requests whose bank is unknown do best if they spread evenly.
  const Cycles even_share = memory.total_load() / arch.global_memory.banks;
  if (even_share > heaviest)
    add(Resource::global_memory, kUnknownBank, "global memory, spread over its banks", even_share,
        memory.contended_load() > 0);
  for (size_t id = 0; id < network.links().size(); ++id) {
    const LinkRivalry::Link& link = network.links()[id];
    if (link.contended && link.awaited_load)
      add(Resource::network, id, cost.network().link_name(id), link.awaited_load, true);
  }
  std::ranges::stable_sort(all, std::greater(), &WholeLoad::cycles);
  return all;
}

}  // namespace pimcycle::proof
