#include "compiler/codegen/route.h"

#include <cmath>

#include "compiler/codegen/staging.h"

namespace pimcycle::backend {
namespace {

constexpr double kUsualLife = 0.85;   // of a buffer, which leaves its next writer some slack
constexpr double kLongestWait = 0.1;  // of data that may wait elsewhere
constexpr double kLead = 0.02;        // by which it comes back before it is needed

double longest_life(const Use& use) { return std::max(kUsualLife, (1 + use.length()) / 2); }

double wait_of(const Work& work, const Feed& feed) {
  return work.jobs[feed.consumer].start - work.jobs[feed.producer].finish;
}

int64_t bytes_in(const Feed& feed) {
  int64_t bytes = 0;
  for (const Action& move : feed.moves) bytes += move.length;
  return bytes;
}

// Routes the feeds that leave one tile.
class TileRouter {
 public:
  TileRouter(Work& work, const std::vector<Use>& uses, const CostModel& costs, const Feed& any)
      : work_(work),
        uses_(uses),
        costs_(costs),
        tile_{any.moves[0].first.buffer},
        about_(work.buffers[tile_.buffer]),
        purpose_(any.moves[0].purpose),
        ready_(work.jobs[any.producer].finish + 2 * kInstant),
        expires_(std::max(ready_, uses[tile_.buffer].first + longest_life(uses[tile_.buffer]))) {}

  void at_once(Feed& feed) { deliver(feed, about_.piece, soonest(feed)); }

  // One chain of copies at the sender serves all readers; a chain at each receiver copies only what that one needs.
  void pipelined(const std::vector<Feed*>& feeds) {
    int64_t longest = 0;
    int64_t at_receivers = 0;
    for (const Feed* feed : feeds) {
      longest = std::max(longest, copies_needed(*feed));
      at_receivers += copies_needed(*feed) * bytes_in(*feed);
    }
    if (2 * longest * about_.bytes >= at_receivers) {
      for (Feed* feed : feeds) delay_at_receiver(*feed);
      return;
    }
    std::vector<Ref> chain{tile_};
    for (Feed* feed : feeds) deliver_from(chain, expires_, *feed, arrival(*feed));
  }

  // The tile moves to a holder at once, and from there to each reader just in time.
  void through(int32_t holder, const std::vector<Feed*>& feeds, bool pipelined) {
    std::vector<Ref> chain{new_buffer(holder, about_.bytes)};
    copy(about_.piece, holder, {move_action(chain[0], tile_, about_.bytes, purpose_)}, ready_);
    work_.pieces[about_.piece].demand.cycles += exchange_cost(costs_, about_.bytes).sender;
    for (Feed* feed : feeds) {
      work_.pieces[about_.piece].demand.cycles -= feed->sender_cycles;
      work_.pieces[holder].demand.cycles += feed->sender_cycles;
      const double time = std::max(work_.jobs[feed->consumer].start - kLead, arrival(*feed));
      deliver_from(chain, pipelined ? ready_ + kUsualLife : time, *feed, time);
    }
  }

  // The tile is stored once, and what each feed needs of it is loaded just in time.
  void spill_if_long(Feed& feed) {
    if (wait_of(work_, feed) <= kLongestWait) return at_once(feed);
    if (!stored_) {
      stored_ = new_buffer(about_.piece, about_.bytes, Space::spill);
      access(Opcode::st, stored_, tile_, about_.bytes, ready_);
    }
    const Range hull = source_hull(feed.moves);
    const double time = work_.jobs[feed.consumer].start - kLead;
    const Ref reloaded = new_buffer(about_.piece, hull.size());
    access(Opcode::ld, reloaded, stored_ + hull.begin, hull.size(), time - kInstant);
    for (Action& move : feed.moves) move.first = reloaded + (move.first.offset - hull.begin);
    deliver(feed, about_.piece, time);
  }

 private:
  // A feed that fills only a corner of its buffer would, by coming early, hold all of it.
  double soonest(const Feed& feed) const {
    const bool is_corner = 2 * bytes_in(feed) < work_.buffers[feed.moves[0].result.buffer].bytes;
    return is_corner ? std::max(ready_, work_.jobs[feed.consumer].start - kLongestWait) : ready_;
  }

  // As early as the life of the receiving buffer allows.
  double arrival(const Feed& feed) const {
    const Use& target = uses_[feed.moves[0].result.buffer];
    return std::clamp(target.last - longest_life(target), soonest(feed),
                      work_.jobs[feed.consumer].start - 2 * kInstant);
  }

  int64_t copies_needed(const Feed& feed) const {
    return std::max<int64_t>(0, static_cast<int64_t>(std::ceil((arrival(feed) - expires_) / kUsualLife)));
  }

  Ref new_buffer(int32_t piece, int64_t bytes, Space space = Space::local) {
    return work_.add_buffer(piece, bytes / bytes_of(about_.bits), about_.bits, space);
  }

  void add_job(int32_t piece, int32_t receiver, std::vector<Action> actions, double time) {
    Job job{piece, receiver, std::move(actions), 0, time, time};
    receiver < 0 || receiver == piece ? work_.jobs.push_back(std::move(job))
                                      : add_staged(work_, std::move(job), costs_);
  }

  void deliver(Feed& feed, int32_t sender, double time) {
    add_job(sender, work_.jobs[feed.consumer].piece, std::move(feed.moves), time);
  }

  void copy(int32_t sender, int32_t receiver, std::vector<Action> moves, double time) {
    const int64_t bytes = work_.buffers[moves[0].result.buffer].bytes;
    work_.pieces[receiver].demand.cycles += costs_.local_read(bytes) + costs_.local_write(bytes);
    add_job(sender, receiver, std::move(moves), time);
  }

  void access(Opcode op, Ref to, Ref from, int64_t bytes, double time) {
    Action action = move_action(to, from, bytes, purpose_);
    action.op = op;
    add_job(about_.piece, -1, {action}, time);
  }

  // Lengthens a chain of copies of the tile, whose first link may be read until `expires`, as far as the feed needs.
  void deliver_from(std::vector<Ref>& chain, double expires, Feed& feed, double time) {
    const int32_t piece = work_.buffers[chain[0].buffer].piece;
    const auto link = static_cast<size_t>(std::max(0.0, std::ceil((time - expires) / kUsualLife)));
    while (chain.size() <= link) {
      const Action move = move_action(new_buffer(piece, about_.bytes), chain.back(), about_.bytes, purpose_);
      copy(piece, piece, {move}, expires + (chain.size() - 1) * kUsualLife - kInstant / 2);
      chain.push_back(move.result);
    }
    for (Action& move : feed.moves) move.first.buffer = chain[link].buffer;
    deliver(feed, piece, time);
  }

  void delay_at_receiver(Feed& feed) {
    const int32_t receiver = work_.jobs[feed.consumer].piece;
    const double time = arrival(feed);
    int32_t sender = about_.piece;
    for (int64_t copies = copies_needed(feed); copies > 0; --copies) {
      Ref next = new_buffer(receiver, bytes_in(feed));
      std::vector<Action> moves;
      for (Action& move : feed.moves) {
        append_merging(moves, move_action(next, std::exchange(move.first, next), move.length, move.purpose));
        next = next + move.length;
      }
      copy(std::exchange(sender, receiver), receiver, std::move(moves), std::max(ready_, time - copies * kUsualLife));
    }
    deliver(feed, sender, time);
  }

  Work& work_;
  const std::vector<Use>& uses_;
  const CostModel& costs_;
  Ref tile_;
  Buffer about_;
  int32_t purpose_;
  double ready_;
  double expires_;  // the last time at which the tile may be read
  Ref stored_;
};

// Adds, for each piece whose tiles wait long, enough holders that each takes a small share of a core's memory.
std::vector<Range> add_holders(Work& work, const std::vector<std::vector<Feed*>>& by_tile, int64_t memory_bytes) {
  std::vector<double> held(work.pieces.size());  // bytes, on average
  for (size_t tile = 0; tile < by_tile.size(); ++tile) {
    double longest = 0;
    for (const Feed* feed : by_tile[tile]) longest = std::max(longest, wait_of(work, *feed));
    if (longest > kLongestWait) held[work.buffers[tile].piece] += longest * work.buffers[tile].bytes;
  }
  std::vector<Range> holders;
  for (size_t piece = 0; piece < held.size(); ++piece) {
    const Piece owner = work.pieces[piece];
    // Little enough may as well stay where it is.
    const auto count =
        held[piece] < memory_bytes / 64.0
            ? 0
            : std::min(owner.jobs.size(), static_cast<int64_t>(std::ceil(6 * held[piece] / memory_bytes)));
    holders.push_back({std::ssize(work.pieces), std::ssize(work.pieces) + count});
    work.pieces.insert(
        work.pieces.end(), count,
        {.stage = owner.stage, .part = owner.part, .planned_core = owner.planned_core, .only_holds = true});
  }
  return holders;
}

}  // namespace

void note_uses(const Job& job, std::vector<Use>& uses) {
  for (const Action& action : job.actions) {
    for (Ref ref : {action.result, action.first, action.second}) {
      if (!ref) continue;
      Use& use = uses[ref.buffer];
      use = {std::min(use.first, job.start), std::max(use.last, job.finish)};
    }
  }
}

void route_feeds(Work& work, const std::vector<Use>& uses, const CostModel& costs, const PaceRules& rules) {
  std::vector<std::vector<Feed*>> by_tile(work.buffers.size());
  for (Feed& feed : work.feeds) by_tile[feed.moves[0].first.buffer].push_back(&feed);
  const std::vector<Range> holders = rules.waiting == Waiting::on_other_cores
                                         ? add_holders(work, by_tile, costs.arch().core.local_memory.size)
                                         : std::vector<Range>(work.pieces.size());
  int64_t turn = 0;
  for (std::vector<Feed*>& feeds : by_tile) {
    if (feeds.empty()) continue;
    TileRouter router(work, uses, costs, *feeds[0]);
    if (const Range own = holders[work.jobs[feeds[0]->producer].piece]; !own.empty()) {
      const auto late =
          std::ranges::stable_partition(feeds, [&](Feed* feed) { return wait_of(work, *feed) <= kLongestWait; });
      if (!late.empty()) {
        router.through(static_cast<int32_t>(own.begin + turn++ % own.size()), {late.begin(), late.end()},
                       rules.pipelined);
      }
      feeds.erase(late.begin(), late.end());
    }
    if (rules.pipelined) {
      router.pipelined(feeds);
    } else {
      for (Feed* feed : feeds)
        rules.waiting == Waiting::in_global_memory ? router.spill_if_long(*feed) : router.at_once(*feed);
    }
  }
  work.feeds = {};
}

}  // namespace pimcycle::backend
