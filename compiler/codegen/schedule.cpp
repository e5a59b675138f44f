#include "compiler/codegen/schedule.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>
#include <set>

#include "compiler/codegen/core_clock.h"
#include "compiler/codegen/dependencies.h"
#include "compiler/target/errors.h"

namespace pimcycle::backend {
namespace {

constexpr double kLeastLookahead = 0.02;  // in intervals
constexpr size_t kMostConsidered = 32;    // of a core's ready jobs, earliest first
constexpr int64_t kTurnsBetweenReports = 1 << 16;

// Jobs are known by their rank in the nominal order.
class Scheduler {
 public:
  Scheduler(const Work& work, std::span<const int32_t> core_of_piece, const CostModel& costs,
            const ScheduleRules& rules)
      : work_(work),
        costs_(costs),
        rules_(rules),
        dependencies_(find_dependencies(work, core_of_piece, costs.arch().cores)),
        rank_of_(work.jobs.size()),
        cores_(costs.arch().cores, CoreState{CoreClock(costs.arch().core.rob_size)}),
        schedule_(costs.arch().cores) {
    for (int32_t index : dependencies_.order) {
      const Job& job = work.jobs[index];
      const auto rank = rank_of_[index] = static_cast<int32_t>(jobs_.size());
      const int32_t core = core_of_piece[job.piece];
      const JobState& state =
          jobs_.emplace_back(JobState{&job, core, job.receiver < 0 ? core : core_of_piece[job.receiver]});
      cores_[core].jobs.push_back(rank);
      if (state.target != core) cores_[state.target].jobs.push_back(rank);
    }
    actions_.resize(jobs_.size());
    set_lookaheads(core_of_piece);
  }

  Schedule run(const Progress& progress) {
    for (int32_t index : dependencies_.order) {
      if (dependencies_.predecessor_counts[index] == 0) release(rank_of_[index]);
    }
    for (size_t core = 0; core < cores_.size(); ++core) wake(static_cast<int32_t>(core), 2 * cores_[core].clock.now());
    for (int64_t count = 1; !turns_.empty(); ++count) {
      if (count % kTurnsBetweenReports == 0) progress("scheduling", 1.0 * finished_ / jobs_.size());
      const auto [turn, core] = turns_.top();
      turns_.pop();
      if (turn == cores_[core].turn) decide(core, turn);
    }
    if (finished_ != jobs_.size()) throw Bug("the scheduler left jobs behind");
    return std::move(schedule_);
  }

 private:
  // What a decision reads of each ready job, kept small since there are many.
  struct JobState {
    const Job* job;
    int32_t core;
    int32_t target;  // the core whose memory it writes
    double start = job->start;
    double key = 0;  // the nominal time of its next action
    uint32_t next = 0;
    Unit unit = Unit::transfer;

    bool is_done() const { return next == job->actions.size(); }
  };

  struct NextAction {
    Timed local;  // for an exchange, the send
    Timed remote;
  };

  struct CoreState {
    CoreClock clock;
    std::vector<int32_t> jobs;   // all of them
    size_t oldest = 0;           // the first of those that has not begun
    std::vector<int32_t> begun;  // and not done
    std::set<int32_t> ready;
    double lookahead = 0;
    Cycles link_free = 0;  // its queue of outgoing messages, which grants pass too
    Cycles turn = -1;      // twice the time of its next decision, or -1 while it has nothing to do
  };

  // Working ahead by some share of an interval holds at most that share of an interval's buffers for longer.
  void set_lookaheads(std::span<const int32_t> core_of_piece) {
    std::vector<double> spare(cores_.size(), costs_.arch().core.local_memory.size);
    std::vector<double> flow(cores_.size(), 1);
    for (size_t piece = 0; piece < work_.pieces.size(); ++piece) {
      spare[core_of_piece[piece]] -= work_.pieces[piece].demand.memory_bytes;
    }
    for (const Buffer& buffer : work_.buffers) {
      if (buffer.space == Space::local && buffer.constant < 0) flow[core_of_piece[buffer.piece]] += buffer.bytes;
    }
    for (size_t core = 0; core < cores_.size(); ++core) {
      const double share = rules_.boldness * (std::max(spare[core], 0.0) / flow[core] + kLeastLookahead);
      cores_[core].lookahead = share >= 1 ? std::numeric_limits<double>::infinity() : share;
    }
  }

  void prepare(int32_t rank) {
    JobState& state = jobs_[rank];
    const Job& job = *state.job;
    auto& [local, remote] = actions_[rank];
    local = timed(job.actions[state.next], job.piece, costs_);
    state.key = job.start + (job.finish - job.start) * state.next / job.actions.size();
    state.unit = local.unit;
    if (state.core == state.target) return;
    remote = {.step = {0, 0, std::exchange(local.step.write, 0)}, .written = std::exchange(local.written, {})};
  }

  void release(int32_t rank) {
    const JobState& state = jobs_[rank];
    prepare(rank);
    for (int32_t core : {state.core, state.target}) cores_[core].ready.insert(rank);
  }

  void wake(int32_t core, Cycles turn) {
    if (std::exchange(cores_[core].turn, turn) != turn) turns_.emplace(turn, core);
  }

  // The nominal time up to which a core has done everything.
  double done_until(const CoreState& core) const {
    double time = core.oldest < core.jobs.size() ? jobs_[core.jobs[core.oldest]].start : 0;
    for (int32_t rank : core.begun) time = std::min(time, jobs_[rank].key);
    return time;
  }

  bool may_start(const JobState& state) const {
    const CoreState& target = cores_[state.target];
    return state.next > 0 || std::isinf(target.lookahead) || state.start <= done_until(target) + target.lookahead;
  }

  Cycles earliest(int32_t rank) const {
    const JobState& state = jobs_[rank];
    const Cycles local = cores_[state.core].clock.earliest(actions_[rank].local);
    if (state.core == state.target) return local;
    const CoreState& target = cores_[state.target];
    return std::max(
        {local, cores_[state.core].link_free, target.link_free, target.clock.earliest(actions_[rank].remote)});
  }

  void decide(int32_t core, Cycles turn) {
    const SchedulerWeights& weights = rules_.weights;
    int32_t best = -1;
    double lowest = std::numeric_limits<double>::infinity();
    const double least_bias = std::min({weights.matrix, weights.vector, weights.transfer});
    const double least_stall = weights.stall * cores_[core].clock.now();
    size_t considered = 0;
    for (int32_t rank : cores_[core].ready) {
      const JobState& state = jobs_[rank];
      const double least = least_stall + weights.order * state.start * rules_.interval_cycles + least_bias;
      if (++considered > kMostConsidered || least >= lowest) break;
      if (!may_start(state)) continue;
      const Unit unit = state.unit;
      const double cost = weights.stall * earliest(rank) + weights.order * state.key * rules_.interval_cycles +
                          (unit == Unit::matrix   ? weights.matrix
                           : unit == Unit::vector ? weights.vector
                                                  : weights.transfer);
      if (cost < lowest) std::tie(best, lowest) = std::pair(rank, cost);
    }
    cores_[core].turn = -1;
    if (best < 0) return;
    // While its partner is still busy a core stays open to others, and comes back just before the partner decides.
    const JobState& state = jobs_[best];
    const Cycles partner = 2 * cores_[state.core + state.target - core].clock.now() - 1;
    if (partner > turn) return wake(core, partner);
    // Between the messages of one job, work that overlaps would fill the receiver's port and keep the sender waiting.
    do {
      advance(best);
    } while (state.core != state.target && !state.is_done() && costs_.arch().core.rob_size > 1);
    wake(state.core, 2 * cores_[state.core].clock.now());
    wake(state.target, 2 * cores_[state.target].clock.now());
  }

  void exchange(const JobState& state, NextAction& action) {
    CoreState& sender = cores_[state.core];
    CoreState& receiver = cores_[state.target];
    const int32_t bytes = state.job->actions[state.next].length;
    const Cycles requested =
        std::max(sender.clock.earliest(action.local), sender.link_free) + costs_.message(state.core, state.target, 1);
    const Cycles listening = receiver.clock.earliest(action.remote);
    const Cycles granted =
        std::max({requested, listening, receiver.link_free}) + costs_.message(state.target, state.core, 1);
    const Cycles posted = sender.clock.issue(action.local, granted);
    sender.link_free = posted + costs_.network().queue_hold(state.core, state.target, bytes);
    action.remote.step.compute = posted + costs_.message(state.core, state.target, bytes) - listening;
    receiver.clock.issue(action.remote);
  }

  void advance(int32_t rank) {
    JobState& state = jobs_[rank];
    const int32_t index = dependencies_.order[rank];
    const Slot slot{index, static_cast<int32_t>(state.next)};
    schedule_[state.core].push_back(slot);
    if (state.core == state.target) {
      cores_[state.core].clock.issue(actions_[rank].local);
    } else {
      schedule_[state.target].push_back(slot);
      exchange(state, actions_[rank]);
    }
    if (state.next++ == 0) {
      for (int32_t id : {state.core, state.target}) {
        CoreState& core = cores_[id];
        if (core.begun.empty() || core.begun.back() != rank) core.begun.push_back(rank);
        while (core.oldest < core.jobs.size() && jobs_[core.jobs[core.oldest]].next > 0) ++core.oldest;
      }
    }
    if (!state.is_done()) return prepare(rank);
    ++finished_;
    for (int32_t id : {state.core, state.target}) {
      cores_[id].ready.erase(rank);
      std::erase(cores_[id].begun, rank);
    }
    for (int32_t successor : dependencies_.successors[index]) {
      if (--dependencies_.predecessor_counts[successor] == 0) release(rank_of_[successor]);
    }
  }

  const Work& work_;
  const CostModel& costs_;
  const ScheduleRules& rules_;
  Dependencies dependencies_;
  std::vector<int32_t> rank_of_;
  std::vector<JobState> jobs_;
  std::vector<NextAction> actions_;  // of each job
  std::vector<CoreState> cores_;
  std::priority_queue<std::pair<Cycles, int32_t>, std::vector<std::pair<Cycles, int32_t>>, std::greater<>> turns_;
  size_t finished_ = 0;
  Schedule schedule_;
};

}  // namespace

Schedule schedule(const Work& work, std::span<const int32_t> core_of_piece, const CostModel& costs,
                  const ScheduleRules& rules, const Progress& progress) {
  return Scheduler(work, core_of_piece, costs, rules).run(progress);
}

}  // namespace pimcycle::backend
