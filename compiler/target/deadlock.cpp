#include "compiler/target/deadlock.h"

#include <fmt/core.h>

#include <algorithm>

namespace pimcycle {
namespace {

constexpr size_t kMostCoresNamed = 24;

class WaitGraph {
 public:
  WaitGraph(const Program& program, const std::vector<Standstill>& cores)
      : program_(program), cores_(cores), awaited_(cores.size()) {
    const std::vector<int32_t> indices = core_indices(program, program.cores.back().id + 1);
    const auto index_of = [&](size_t id) { return id < indices.size() ? indices[id] : -1; };
    for (size_t core = 0; core < cores.size(); ++core) {
      if (cores[core].blocked_at && blocker(core).op != Opcode::wait && index_of(blocker(core).a) >= 0) {
        awaited_[core].push_back(index_of(blocker(core).a));
      }
      for (const Instruction& instruction : program.cores[core].code) {
        const int32_t target = instruction.op == Opcode::sync ? index_of(instruction.a) : -1;
        if (target < 0 || !cores[target].blocked_at) continue;
        const bool feeds = blocker(target).op == Opcode::wait && blocker(target).b == instruction.b;
        if (feeds && (awaited_[target].empty() || awaited_[target].back() != core)) awaited_[target].push_back(core);
      }
    }
  }

  // The first blocked core that nothing can release.
  std::optional<size_t> first_doomed() const {
    std::vector<std::vector<size_t>> waiters(cores_.size());
    std::vector<size_t> hopeful;
    std::vector<bool> doomed(cores_.size());
    for (size_t core = 0; core < cores_.size(); ++core) {
      for (size_t other : awaited_[core]) waiters[other].push_back(core);
      doomed[core] = cores_[core].blocked_at && !cores_[core].could_go_on;
      if (cores_[core].could_go_on) hopeful.push_back(core);
    }
    for (size_t next = 0; next < hopeful.size(); ++next) {
      for (size_t waiter : waiters[hopeful[next]]) {
        if (doomed[waiter]) hopeful.push_back(waiter);
        doomed[waiter] = false;
      }
    }
    const auto found = std::find(doomed.begin(), doomed.end(), true);
    return found == doomed.end() ? std::nullopt : std::optional<size_t>(found - doomed.begin());
  }

  std::optional<size_t> next_blocked(size_t core) const {
    for (size_t other : awaited_[core]) {
      if (cores_[other].blocked_at) return other;
    }
    return std::nullopt;
  }

  std::string describe(size_t core) const {
    const Instruction& instruction = blocker(core);
    const std::string where = fmt::format("core {}, instruction {}", program_.cores[core].id, *cores_[core].blocked_at);
    if (instruction.op != Opcode::wait) {
      return fmt::format("{}: {} core {}", where, instruction.op == Opcode::send ? "send to" : "recv from",
                         instruction.a);
    }
    const std::optional<size_t> signaller = next_blocked(core);
    return fmt::format("{}: wait for {} on event register {}{}", where, instruction.c, instruction.b,
                       signaller ? fmt::format(", which core {} signals", program_.cores[*signaller].id) : "");
  }

  std::string dead_end(size_t core) const {
    const Instruction& instruction = blocker(core);
    if (instruction.op == Opcode::wait) {
      return awaited_[core].empty()
                 ? "nothing signals that register; add a sync, or remove the wait"
                 : "its signallers have finished; each generation needs a sync for every token taken";
    }
    if (awaited_[core].empty()) return fmt::format("core {} has no program", instruction.a);
    return fmt::format("core {} has finished with no {} left to match it", instruction.a,
                       instruction.op == Opcode::send ? "recv" : "send");
  }

 private:
  const Instruction& blocker(size_t core) const { return program_.cores[core].code[*cores_[core].blocked_at]; }

  const Program& program_;
  const std::vector<Standstill>& cores_;
  std::vector<std::vector<size_t>> awaited_;  // the cores that could release each
};

}  // namespace

std::string describe_deadlock(const Program& program, const std::vector<Standstill>& cores) {
  if (std::none_of(cores.begin(), cores.end(), [](const Standstill& core) { return core.blocked_at; })) return "";
  const WaitGraph graph(program, cores);
  std::optional<size_t> core = graph.first_doomed();
  if (!core) return "";

  std::vector<size_t> chain;
  std::vector<bool> seen(cores.size());
  for (; core && !seen[*core]; core = graph.next_blocked(*core)) {
    seen[*core] = true;
    chain.push_back(*core);
  }
  // Cores that merely wait for the cause are left out, and those nearest to a dead end matter most.
  if (core) chain.erase(chain.begin(), std::find(chain.begin(), chain.end(), *core));
  std::string text = core ? "deadlock: these cores wait for one another" : "deadlock: a core waits for ever";
  if (chain.size() > kMostCoresNamed) {
    text += fmt::format("\n  {} other cores, and then", chain.size() - kMostCoresNamed);
    chain.erase(chain.begin(), chain.end() - kMostCoresNamed);
  }
  for (size_t link : chain) text += "\n  " + graph.describe(link);
  return text + "\n" +
         (core ? "put their exchanges and waits in an order that all of them can follow"
               : graph.dead_end(chain.back()));
}

std::vector<int32_t> core_indices(const Program& program, int64_t cores) {
  std::vector<int32_t> indices(cores, -1);
  for (size_t index = 0; index < program.cores.size(); ++index) indices.at(program.cores[index].id) = index;
  return indices;
}

}  // namespace pimcycle
