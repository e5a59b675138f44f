#include "compiler/codegen/allocate.h"

#include <algorithm>
#include <map>
#include <queue>

#include "compiler/target/errors.h"

namespace pimcycle::backend {
namespace {

// From a buffer's first use to its last, as (skew, position in the core's list).
struct Life {
  int32_t buffer = 0;
  std::pair<int32_t, int64_t> first;
  std::pair<int32_t, int64_t> last;

  bool wraps() const { return first.first != last.first; }
};

int64_t place(const Buffer& buffer, int64_t& next) {
  const int64_t address = round_up(next, bytes_of(buffer.bits));
  next = address + buffer.bytes;
  return address;
}

// The free addresses.
class Holes {
 public:
  explicit Holes(int64_t first) : begins_{{INT64_MAX, first}} {}

  // The lowest place for the buffer from `floor` on.
  int64_t take(const Buffer& buffer, int64_t floor) {
    for (auto hole = begins_.upper_bound(floor);; ++hole) {
      const auto [end, begin] = *hole;
      int64_t next = std::max(begin, floor);
      const int64_t address = place(buffer, next);
      if (next > end) continue;
      if (next == address) return address;
      hole->second = next;
      if (next == end) begins_.erase(hole);
      if (begin < address) begins_[address] = begin;
      return address;
    }
  }

  void give_back(Range range) {
    if (range.empty()) return;
    if (const auto before = begins_.extract(range.begin)) range.begin = before.mapped();
    const auto after = begins_.upper_bound(range.end);
    (after->second == range.end ? after->second : begins_[range.end]) = range.begin;
  }

 private:
  std::map<int64_t, int64_t> begins_;  // by their ends
};

// First fit in the order of first use. Buffers that live across the end of a generation all overlap, so they are
// stacked first, the soonest to be needed again lowest; the others may use their room until then. Returns the end of
// the memory used.
int64_t pack_lives(const Work& work, std::vector<Life> lives, int64_t base, std::vector<int64_t>& addresses) {
  const auto others = std::ranges::stable_partition(lives, &Life::wraps);
  const std::span<Life> wrapping(lives.begin(), others.begin());
  const auto first_position = [](const Life& life) { return life.first.second; };
  std::ranges::stable_sort(wrapping, {}, first_position);

  using Taken = std::pair<int64_t, Range>;  // up to this position
  std::priority_queue<Taken, std::vector<Taken>, std::greater<>> taken;
  int64_t top = base;
  std::vector<int64_t> floors{base};  // above so many of the stacked buffers
  for (const Life& life : wrapping) {
    if (life.last.first != life.first.first + 1 || life.last.second >= life.first.second) {
      throw Bug("a buffer lives for a whole generation");
    }
    addresses[life.buffer] = place(work.buffers[life.buffer], top);
    taken.emplace(life.last.second, Range{floors.back(), top});
    floors.push_back(top);
  }
  Holes holes(top);
  for (const Life& life : others) {
    for (; !taken.empty() && taken.top().first < life.first.second; taken.pop()) holes.give_back(taken.top().second);
    const auto needed_again = std::ranges::upper_bound(wrapping, life.last.second, {}, first_position);
    const Buffer& buffer = work.buffers[life.buffer];
    const int64_t address = addresses[life.buffer] = holes.take(buffer, floors[needed_again - wrapping.begin()]);
    taken.emplace(life.last.second, Range{address, address + buffer.bytes});
    top = std::max(top, address + buffer.bytes);
  }
  return top;
}

}  // namespace

Allocation allocate(const Work& work, const Schedule& schedule, std::span<const int32_t> core_of_piece,
                    const Arch& arch) {
  Allocation result{std::vector<int64_t>(work.buffers.size(), -1), std::vector<int64_t>(schedule.size())};
  for (size_t i = 0; i < work.buffers.size(); ++i) {
    if (work.buffers[i].space == Space::global) result.addresses[i] = place(work.buffers[i], result.global_bytes);
  }
  std::vector<int32_t> life_of(work.buffers.size(), -1);
  for (size_t core = 0; core < schedule.size(); ++core) {
    int64_t& top = result.local_bytes[core];
    std::map<std::pair<int32_t, int32_t>, int64_t> constants;
    std::vector<Life> lives;
    std::vector<Life> spills;
    int64_t position = 0;
    const auto use = [&](Ref ref, int32_t skew) {
      if (!ref) return;
      const Buffer& buffer = work.buffers[ref.buffer];
      if (buffer.space == Space::global || core_of_piece[buffer.piece] != static_cast<int32_t>(core)) return;
      if (buffer.constant >= 0) {
        if (result.addresses[ref.buffer] >= 0) return;
        const auto [entry, is_new] = constants.try_emplace({buffer.constant, buffer.bits});
        result.addresses[ref.buffer] = entry->second = is_new ? place(buffer, top) : entry->second;
        return;
      }
      std::vector<Life>& list = buffer.space == Space::spill ? spills : lives;
      const std::pair now(skew, position);
      if (life_of[ref.buffer] < 0) {
        life_of[ref.buffer] = static_cast<int32_t>(list.size());
        list.push_back({ref.buffer, now, now});
      }
      Life& life = list[life_of[ref.buffer]];
      life.first = std::min(life.first, now);
      life.last = std::max(life.last, now);
    };
    for (const Slot& slot : schedule[core]) {
      const Job& job = work.jobs[slot.job];
      const Action& action = job.actions[slot.action];
      for (Ref ref : {action.result, action.first, action.second}) use(ref, job.skew);
      ++position;
    }

    // With a reorder buffer, an address that is reused at once makes a false hazard, so unshared ones come first.
    const int64_t base = top;
    if (arch.core.rob_size > 1) {
      for (const Life& life : lives) result.addresses[life.buffer] = place(work.buffers[life.buffer], top);
    }
    if (arch.core.rob_size == 1 || top > arch.core.local_memory.size)
      top = pack_lives(work, lives, base, result.addresses);
    result.global_bytes = pack_lives(work, spills, result.global_bytes, result.addresses);
  }
  return result;
}

}  // namespace pimcycle::backend
