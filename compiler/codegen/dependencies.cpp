#include "compiler/codegen/dependencies.h"

#include <algorithm>

namespace pimcycle::backend {
namespace {

// Jobs of one turn may run in any order among themselves: they all read, or they fill separate parts.
enum class Access : uint8_t { none, read, fill, write };

struct Turns {
  Access access = Access::none;
  std::vector<int32_t> previous;
  std::vector<int32_t> current;
};

}  // namespace

Dependencies find_dependencies(const Work& work, std::span<const int32_t> core_of_piece, int64_t cores) {
  Dependencies result{{}, std::vector<std::vector<int32_t>>(work.jobs.size()), std::vector<int32_t>(work.jobs.size())};
  for (size_t job = 0; job < work.jobs.size(); ++job) {
    if (!work.jobs[job].actions.empty()) result.order.push_back(static_cast<int32_t>(job));
  }
  std::ranges::stable_sort(result.order, {}, [&](int32_t job) { return work.jobs[job].start; });

  const auto add_edge = [&](int32_t from, int32_t to) {
    std::vector<int32_t>& successors = result.successors[from];
    if (from == to || (!successors.empty() && successors.back() == to)) return;
    successors.push_back(to);
    ++result.predecessor_counts[to];
  };
  std::vector<Turns> turns(work.buffers.size() + cores);
  std::vector<int32_t> last_step(work.pieces.size(), -1);
  std::vector<std::pair<size_t, Access>> accesses;
  for (int32_t index : result.order) {
    const Job& job = work.jobs[index];
    if (job.receiver < 0) {
      if (last_step[job.piece] >= 0) add_edge(last_step[job.piece], index);
      last_step[job.piece] = index;
    }
    accesses.clear();
    const auto note = [&](size_t resource, Access access) {
      if (accesses.empty() || accesses.back() != std::pair(resource, access)) accesses.emplace_back(resource, access);
    };
    const auto note_buffer = [&](Ref ref, Access access) {
      if (!ref) return;
      const Buffer& buffer = work.buffers[ref.buffer];
      if (buffer.constant < 0 && buffer.space != Space::global) note(ref.buffer, access);
    };
    const size_t crossbars = work.buffers.size() + core_of_piece[job.piece];
    for (const Action& action : job.actions) {
      note_buffer(action.first, Access::read);
      note_buffer(action.second, Access::read);
      note_buffer(action.result, job.receiver < 0 ? Access::write : Access::fill);
      if (action.op == Opcode::mvmul) note(crossbars, Access::read);
      if (action.op == Opcode::xbwrite) note(crossbars, Access::write);
    }
    std::ranges::sort(accesses, std::greater{});
    for (size_t i = 0; i < accesses.size(); ++i) {
      const auto [resource, access] = accesses[i];
      if (i > 0 && accesses[i - 1].first == resource) continue;  // its strongest access came first
      Turns& turn = turns[resource];
      if (access != turn.access || access == Access::write) turn = {access, std::move(turn.current), {}};
      for (int32_t earlier : turn.previous) add_edge(earlier, index);
      turn.current.push_back(index);
    }
  }
  return result;
}

}  // namespace pimcycle::backend
