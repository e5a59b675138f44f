#include "compiler/codegen/pace.h"

#include <algorithm>
#include <cmath>

#include "compiler/codegen/route.h"

namespace pimcycle::backend {
namespace {

constexpr double kLongestUse = 0.9;  // of a buffer by its own piece

class Pacer {
 public:
  Pacer(Work& work, const CostModel& costs, const PaceRules& rules, double interval_cycles)
      : work_(work),
        costs_(costs),
        rules_(rules),
        interval_cycles_(interval_cycles),
        exchanges_(work.jobs.size()),
        uses_(work.buffers.size()) {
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
    route_feeds(work_, uses_, costs_, rules_);
    count_memory();
    if (rules_.pipelined) fold();
  }

 private:
  double intervals(double cycles) const { return cycles / interval_cycles_; }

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
    for (Job& job : jobs) {
      // A light step needs only the start of its share of the interval, and its readers need not wait for the rest.
      job.start = done / total;
      job.finish = job.start + std::min(job.cycles / total, rules_.stretch * intervals(job.cycles));
      done += weight(job);
      note_uses(job, uses_);
    }
    double longest = kLongestUse;
    for (int64_t index = piece.buffers.begin; index < piece.buffers.end; ++index) {
      const Use use = std::exchange(uses_[index], {});
      const Buffer& buffer = work_.buffers[index];
      if (buffer.constant < 0 && buffer.space == Space::local) longest = std::max(longest, use.length());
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
      note_uses(job, uses_);
    }
    return jobs.back().finish;
  }

  // Time for the exchanges of both jobs, and slack so that a producer that is a little late holds nobody up.
  double margin(const Feed& feed) const {
    const double exchanges = intervals(exchanges_[feed.producer].sender + exchanges_[feed.consumer].receiver);
    const Job& producer = work_.jobs[feed.producer];
    const double slack = rules_.pipelined ? rules_.slack + 0.3 * std::min(producer.finish - producer.start, 0.2) : 0;
    return std::min(exchanges, 1.0) + slack + 16 * kInstant;
  }

  // The most that each piece holds at one nominal time.
  void count_memory() {
    uses_.resize(work_.buffers.size());
    for (size_t job = exchanges_.size(); job < work_.jobs.size(); ++job) note_uses(work_.jobs[job], uses_);
    std::vector<std::vector<std::pair<double, int64_t>>> changes(work_.pieces.size());
    for (size_t i = 0; i < work_.buffers.size(); ++i) {
      const Buffer& buffer = work_.buffers[i];
      if (buffer.space != Space::local || uses_[i].empty()) continue;
      const double first = rules_.pipelined ? uses_[i].first - std::floor(uses_[i].first) : uses_[i].first;
      const double last = first + uses_[i].length() + kInstant;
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
  double interval_cycles_;
  std::vector<ExchangeCost> exchanges_;  // what each step spends on sending its results and receiving its inputs
  std::vector<Use> uses_;                // for each buffer
};

}  // namespace

void pace(Work& work, const CostModel& costs, const PaceRules& rules, double interval_cycles) {
  Pacer(work, costs, rules, interval_cycles).run();
}

}  // namespace pimcycle::backend
