#include "compiler/codegen/pace.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace pimcycle::backend {
namespace {

constexpr double kInstant = 1e-8;     // keeps jobs that must be ordered apart
constexpr double kLongestUse = 0.9;   // of a buffer by its own piece
constexpr double kUsualLife = 0.85;   // of a buffer in all, leaving its next writer some slack
constexpr double kLongestWait = 1.5;  // in local memory, when data may spill

// From the first job that touches a buffer to the last.
struct Use {
  double first = 1e300;
  double last = -1e300;

  double longest_life() const { return std::max(kUsualLife, (1 + last - first) / 2); }
};

template <class Visit>
void for_each_buffer(const Job& job, const Visit& visit) {
  for (const Action& action : job.actions) {
    for (Ref ref : {action.result, action.first, action.second}) {
      if (ref) visit(ref.buffer);
    }
  }
}

class Pacer {
 public:
  Pacer(Work& work, const CostModel& costs, const PaceRules& rules)
      : work_(work), costs_(costs), rules_(rules), exchanges_(work.jobs.size()), uses_(work.buffers.size()) {
    for (const Feed& feed : work.feeds) {
      exchanges_[feed.producer].sender += feed.sender_cycles;
      exchanges_[feed.consumer].receiver += feed.receiver_cycles;
    }
  }

  void run() {
    std::vector<std::vector<const Piece*>> parts;
    for (const Piece& piece : work_.pieces) {
      parts.resize(std::max<size_t>(parts.size(), piece.part + 1));
      parts[piece.part].push_back(&piece);
    }
    double end = 0;
    for (const auto& part : parts) {
      const double begin = end;
      for (const Piece* piece : part) end = std::max(end, time_piece(*piece, begin) + kInstant);
    }
    for (Feed& feed : work_.feeds) route(feed);
    work_.feeds = {};
    count_memory();
    if (rules_.pipelined) fold();
  }

 private:
  double intervals(double cycles) const { return cycles / rules_.interval_cycles; }

  void note_uses(const Job& job) {
    for_each_buffer(job, [&](int32_t buffer) {
      uses_[buffer] = {std::min(uses_[buffer].first, job.start), std::max(uses_[buffer].last, job.finish)};
    });
  }

  // Returns when the piece ends.
  double time_piece(const Piece& piece, double begin) {
    const std::span<Job> jobs = std::span(work_.jobs).subspan(piece.jobs.begin, piece.jobs.size());
    const auto weight = [&](const Job& job) {
      const ExchangeCost& exchange = exchanges_[&job - work_.jobs.data()];
      return job.cycles + exchange.sender + exchange.receiver + 1;
    };
    double total = 0;
    for (const Job& job : jobs) total += weight(job);
    double done = 0;
    std::vector<int32_t> buffers;
    for (Job& job : jobs) {
      // A light step needs only the start of its share of the interval, and its readers need not wait for the rest.
      job.start = done / total;
      job.finish = job.start + std::min(job.cycles / total, 3 * intervals(job.cycles));
      done += weight(job);
      for_each_buffer(job, [&](int32_t buffer) {
        if (uses_[buffer].last < uses_[buffer].first) buffers.push_back(buffer);
        uses_[buffer] = {std::min(uses_[buffer].first, job.start), job.finish};
      });
    }
    double longest = kLongestUse;
    for (int32_t buffer : buffers) {
      const Buffer& about = work_.buffers[buffer];
      if (about.constant < 0 && about.space == Space::local)
        longest = std::max(longest, uses_[buffer].last - uses_[buffer].first);
      uses_[buffer] = {};
    }
    const double scale = kLongestUse / longest * (1 - 1e-4);
    double offset = begin;
    for (int64_t index = piece.feeds.begin; index < piece.feeds.end; ++index) {
      const Feed& feed = work_.feeds[index];
      const Job& consumer = work_.jobs[feed.consumer];
      offset = std::max(offset, work_.jobs[feed.producer].finish + margin(feed) - consumer.start * scale);
    }
    for (Job& job : jobs) {
      job.start = offset + job.start * scale;
      job.finish = offset + job.finish * scale + kInstant;
      note_uses(job);
    }
    return jobs.back().finish;
  }

  // Time for the exchanges of both jobs, and slack so that a producer that is a little late holds nobody up.
  double margin(const Feed& feed) const {
    const double exchanges = intervals(exchanges_[feed.producer].sender + exchanges_[feed.consumer].receiver);
    const Job& producer = work_.jobs[feed.producer];
    const double slack = rules_.pipelined ? 0.02 + 0.3 * std::min(producer.finish - producer.start, 0.2) : 0;
    return std::min(exchanges, 1.0) + slack + 16 * kInstant;
  }

  void add_job(int32_t piece, int32_t receiver, std::vector<Action> actions, double time) {
    work_.jobs.push_back({piece, receiver, std::move(actions), 0, time, time});
  }

  // A buffer of `piece` that holds the feed's bytes compactly; the feed then starts from there.
  std::vector<Action> stage(Feed& feed, int32_t piece) {
    int64_t bytes = 0;
    for (const Action& move : feed.moves) bytes += move.length;
    const int32_t bits = work_.buffers[feed.moves[0].first.buffer].bits;
    Ref next = work_.add_buffer(piece, bytes / bytes_of(bits), bits);
    std::vector<Action> moves;
    for (Action& move : feed.moves) {
      append_merging(moves, move_action(next, std::exchange(move.first, next), move.length, move.purpose));
      next = next + move.length;
    }
    return moves;
  }

  // Stores the feed's source once, and reloads what the feed needs just before `time`.
  void spill(Feed& feed, int32_t piece, double ready, double time) {
    const int32_t source = feed.moves[0].first.buffer;
    const Buffer about = work_.buffers[source];
    const int32_t purpose = feed.moves[0].purpose;
    const auto access = [&](Opcode op, Ref to, Ref from, int64_t bytes, double when) {
      Action action = move_action(to, from, bytes, purpose);
      action.op = op;
      add_job(piece, -1, {action}, when);
    };
    Ref& stored = spilled_[source];
    if (!stored) {
      stored = work_.add_buffer(piece, about.bytes / bytes_of(about.bits), about.bits, Space::spill);
      access(Opcode::st, stored, {source}, about.bytes, ready);
    }
    Range hull{about.bytes, 0};
    for (const Action& move : feed.moves) {
      hull = {std::min<int64_t>(hull.begin, move.first.offset),
              std::max<int64_t>(hull.end, move.first.offset + move.length)};
    }
    const Ref reloaded = work_.add_buffer(piece, hull.size() / bytes_of(about.bits), about.bits);
    access(Opcode::ld, reloaded, stored + hull.begin, hull.size(), time - 2 * kInstant);
    for (Action& move : feed.moves) move.first = reloaded + (move.first.offset - hull.begin);
  }

  void route(Feed& feed) {
    int32_t sender = work_.jobs[feed.producer].piece;
    const int32_t receiver = work_.jobs[feed.consumer].piece;
    const double ready = work_.jobs[feed.producer].finish + 2 * kInstant;
    const double due = work_.jobs[feed.consumer].start - 2 * kInstant;
    const Use source = uses_[feed.moves[0].first.buffer];
    const Use target = uses_[feed.moves[0].result.buffer];
    double time = ready;
    if (rules_.spill && due - ready > kLongestWait / 4) {
      time = std::max(due - margin(feed), ready + 4 * kInstant);
      spill(feed, sender, ready, time);
    } else if (rules_.pipelined) {
      time = std::clamp(target.last - target.longest_life(), ready, due);
      const double latest = std::max(source.first + source.longest_life(), ready);
      for (auto hops = static_cast<int64_t>(std::ceil((time - latest) / kUsualLife)); hops > 0; --hops) {
        add_job(sender, receiver, stage(feed, receiver), std::max(ready, time - hops * kUsualLife));
        sender = receiver;
        work_.pieces[receiver].demand.cycles +=
            costs_.local_read(work_.buffers.back().bytes) + costs_.local_write(work_.buffers.back().bytes);
      }
    }
    add_job(sender, receiver, std::move(feed.moves), time);
  }

  // The most that each piece holds at one nominal time.
  void count_memory() {
    uses_.resize(work_.buffers.size());
    for (size_t job = exchanges_.size(); job < work_.jobs.size(); ++job) note_uses(work_.jobs[job]);
    std::vector<std::vector<std::pair<double, int64_t>>> changes(work_.pieces.size());
    for (size_t i = 0; i < work_.buffers.size(); ++i) {
      const Buffer& buffer = work_.buffers[i];
      if (buffer.space != Space::local || uses_[i].last < uses_[i].first) continue;
      const double first = rules_.pipelined ? uses_[i].first - std::floor(uses_[i].first) : uses_[i].first;
      const double last = first + uses_[i].last - uses_[i].first + kInstant;
      const bool wraps = rules_.pipelined && last >= 1;
      if (buffer.constant >= 0 || wraps) changes[buffer.piece].emplace_back(-1, buffer.bytes);
      if (buffer.constant >= 0) continue;
      changes[buffer.piece].emplace_back(first, buffer.bytes);
      changes[buffer.piece].emplace_back(last - wraps, -buffer.bytes);
    }
    for (size_t piece = 0; piece < changes.size(); ++piece) {
      std::ranges::sort(changes[piece]);
      int64_t held = 0;
      int64_t& most = work_.pieces[piece].demand.memory_bytes;
      for (const auto& [time, bytes] : changes[piece]) most = std::max(most, held += bytes);
    }
  }

  // A job that crosses into the next generation is cut there.
  void fold() {
    for (size_t index = 0, count = work_.jobs.size(); index < count; ++index) {
      Job& job = work_.jobs[index];
      job.skew = static_cast<int32_t>(std::floor(job.start));
      job.start -= job.skew;
      job.finish -= job.skew;
      if (job.finish < 1) continue;
      const auto kept = static_cast<int64_t>(job.actions.size() * (1 - job.start) / (job.finish - job.start));
      Job rest{job.piece,      job.receiver, {job.actions.begin() + kept, job.actions.end()}, 0, 0,
               job.finish - 1, job.skew + 1};
      job.actions.resize(kept);
      job.finish = 1;
      work_.jobs.push_back(std::move(rest));
    }
  }

  Work& work_;
  const CostModel& costs_;
  PaceRules rules_;
  std::vector<ExchangeCost> exchanges_;  // what each step spends on sending its results and receiving its inputs
  std::vector<Use> uses_;                // for each buffer
  std::map<int32_t, Ref> spilled_;
};

}  // namespace

void pace(Work& work, const CostModel& costs, const PaceRules& rules) { Pacer(work, costs, rules).run(); }

}  // namespace pimcycle::backend
