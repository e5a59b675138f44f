// Instructions issue in order as soon as their issue time is known, and leave requests for the local port behind.
// A request is served only once no earlier one can turn up: when issue has passed its time, or cannot go on without it.
#include "sim/model/pipeline.h"
#include "sim/model/reorder_buffer.h"
#include "sim/model/units.h"

namespace pimcycle::model {
namespace {

class OverlappedPipeline final : public Pipeline {
 public:
  OverlappedPipeline(const PipelineParts& parts, int64_t rob_size)
      : parts_(parts),
        port_(parts.memory.port),
        code_(parts.script.program->code.data()),
        costed_(&parts.script.first.code),
        rob_(parts, rob_size) {}

  Halt run(Transfer& transfer) override {
    while (!exhausted_) {
      if (std::exchange(wrapped_, false)) return Halt::new_generation;
      const Outcome outcome = try_issue();
      if (outcome == Outcome::blocked && !exhausted_) serve();
      if (outcome != Outcome::issued) continue;
      const Entry& entry = rob_[rob_.tail() - 1];
      while (!requests_.empty() && requests_.back().at <= entry.issue) serve();
      if (!entry.action->external) continue;
      open_ = rob_.tail() - 1;
      transfer.action = entry.action;
      transfer.pc = entry.pc;
      transfer.start = entry.issue;
      if (entry.action->uses_global_memory()) transfer.address = global_address(code_[entry.pc], registers_).value;
      return Halt::transfer;
    }
    return Halt::finished;
  }

  Cycles use_port(Cycles at, Cycles duration) override {
    open_duration_ = duration;
    open_turn_ = kUnknown;
    request(at, open_, Access::transfer);
    while (open_turn_ == kUnknown) {
      if (exhausted_ || try_issue() == Outcome::blocked) serve();
    }
    return open_turn_;
  }

  void finish(const Transfer& transfer, Cycles last_step) override {
    rob_[open_].waits = transfer.waits;
    complete(rob_[open_], last_step);
  }

  void close() override {
    while (!requests_.empty()) serve();
    while (!rob_.empty() && rob_.head_end() != kUnknown) rob_.retire();
    parts_.accounts.time.total = std::min(std::max(clock_, rob_.retired_until()), parts_.limits.horizon);
  }

  void record(Snapshot& snapshot) const override {
    const Cycles earliest = rob_.empty() ? clock_ : rob_[rob_.head()].issue;
    for (int64_t value : {next_, size_t{decoded_}, size_t{wrapped_}, rob_.tail() - rob_.head(), requests_.size()})
      snapshot.add(value);
    for (int32_t value : registers_.values) snapshot.add(value);
    snapshot.add(registers_.unknown);
    snapshot.add_time(clock_);
    for (Cycles free : {port_.free, vector_free_, transfer_free_}) snapshot.add_free(free, earliest);
    parts_.groups.record(snapshot, earliest);
    for (uint64_t number = rob_.head(); number != rob_.tail(); ++number) {
      const Entry& entry = rob_[number];
      snapshot.add_time(entry.end);
      snapshot.add(entry.generation > 0);
      for (const Range& range : {entry.touched.result, entry.touched.first, entry.touched.second}) {
        snapshot.add(range.begin);
        snapshot.add(range.end);
      }
    }
    for (const Request& waiting : requests_) {
      snapshot.add_time(waiting.at);
      snapshot.add((waiting.entry - rob_.head()) * 4 + static_cast<int>(waiting.access));
    }
  }

 private:
  enum class Outcome { issued, wrapped, blocked };
  enum class Access : uint8_t { operands, result, copy, transfer };

  struct Request {
    Cycles at;
    uint64_t entry;
    Access access;
  };

  // Blocked, if the time of issue depends on an end that is not known yet.
  Outcome try_issue() {
    if (!decoded_) {
      while (!rob_.empty() && rob_.head_end() <= clock_) rob_.retire();
      if (rob_.full()) {
        if (rob_.head_end() == kUnknown) return Outcome::blocked;
        clock_ = rob_.head_end();
        rob_.retire();
      }
      if (next_ == costed_->ops.size()) return wrap();
      decode();
    }
    Entry& entry = rob_[rob_.tail()];
    const Action& action = *entry.action;
    const Cycles unit_free = action.unit == Unit::matrix   ? parts_.groups.slot_free()
                             : action.unit == Unit::vector ? vector_free_
                                                           : transfer_free_;
    if (unit_free == kUnknown) return Outcome::blocked;
    for (; !hazards_.empty(); hazards_.pop_back()) {
      if (rob_[hazards_.back()].end == kUnknown) return Outcome::blocked;
      hazards_clear_ = std::max(hazards_clear_, rob_[hazards_.back()].end);
    }
    const Cycles safe = std::max(clock_, hazards_clear_);
    const Cycles issue = std::max(safe, unit_free);
    exhausted_ = issue >= parts_.limits.horizon;
    if (exhausted_) return Outcome::blocked;
    Account& stage = parts_.accounts.of(Unit::scalar);
    stage.stall(Stall::hazard) += safe - clock_;
    stage.stall(Stall::busy_unit) += issue - safe;
    start(entry, issue);
    return Outcome::issued;
  }

  void run_scalars(uint32_t until) {
    clock_ += until - pc_;
    for (uint32_t pc = pc_; pc < until; ++pc) registers_.execute(code_[pc]);
  }

  void decode() {
    const Op& op = costed_->ops[next_++];
    run_scalars(op.pc);
    pc_ = op.pc + 1;
    Entry& entry = rob_[rob_.tail()];
    entry.end = kUnknown;
    entry.action = &costed_->actions[op.action];
    entry.touched = footprint(code_[op.pc], *entry.action, registers_);
    entry.generation = generation_;
    entry.pc = op.pc;
    entry.ends_generation = next_ == costed_->ops.size();
    entry.waits.clear();

    size_t kept = 0;
    for (uint64_t number : unfinished_) {
      if (number < rob_.head() || rob_[number].end <= clock_) continue;
      unfinished_[kept++] = number;
      if (conflict(entry.touched, rob_[number].touched)) hazards_.push_back(number);
    }
    unfinished_.resize(kept);
    decoded_ = true;
  }

  Outcome wrap() {
    rob_.skip(costed_->size - pc_);
    run_scalars(costed_->size);
    exhausted_ = clock_ > parts_.limits.horizon;
    if (exhausted_) return Outcome::blocked;
    if (costed_->ops.empty()) parts_.ledger.generation_ended(parts_.accounts, parts_.script.program->id, clock_);
    parts_.accounts.issued = generation_ + 1;
    parts_.accounts.issued_more = 0;
    exhausted_ = generation_ + 1 >= parts_.limits.generations;
    if (exhausted_) return Outcome::blocked;
    costed_ = &parts_.script.of(++generation_).code;
    next_ = pc_ = 0;
    wrapped_ = true;
    return Outcome::wrapped;
  }

  void start(Entry& entry, Cycles issue) {
    const Action& action = *entry.action;
    const uint64_t number = rob_.tail();
    entry.issue = issue;
    clock_ = issue + 1;
    decoded_ = false;
    parts_.accounts.issued_more = pc_;
    unfinished_.push_back(number);
    rob_.push();
    if (action.unit == Unit::matrix) {
      in_slot_ = number;
      start_multiply(parts_.groups.enter(action.instruction.c, issue));
    } else if (action.unit == Unit::vector) {
      vector_free_ = kUnknown;
      request(issue, number, Access::operands);
    } else {
      transfer_free_ = kUnknown;
      if (!action.external) request(issue, number, Access::copy);
    }
  }

  void start_multiply(Cycles at) {
    if (at != kUnknown) request(at, in_slot_, Access::operands);
  }

  // Kept with the first to be served last. The older instruction wins a tie.
  void request(Cycles at, uint64_t entry, Access access) {
    size_t place = requests_.size();
    requests_.emplace_back();
    for (; place > 0 && std::pair(requests_[place - 1].at, requests_[place - 1].entry) < std::pair(at, entry);
         --place) {
      requests_[place] = requests_[place - 1];
    }
    requests_[place] = {at, entry, access};
  }

  void serve() {
    const auto [at, number, access] = requests_.back();
    requests_.pop_back();
    if (access == Access::transfer) {
      open_turn_ = port_.reserve(at, open_duration_);
      return;
    }
    Entry& entry = rob_[number];
    const Step& step = entry.action->step;
    const Cycles duration = (access == Access::result ? 0 : step.read) + (access == Access::operands ? 0 : step.write);
    const Cycles turn = port_.reserve(at, duration);
    entry.waits.add(Stall::local_port, at, turn);
    if (access == Access::operands) {
      request(turn + duration + step.compute, number, Access::result);
    } else {
      complete(entry, turn + duration);
    }
  }

  void complete(Entry& entry, Cycles last_step) {
    entry.end = last_step + kEndCycles;
    const Action& action = *entry.action;
    if (action.unit == Unit::matrix) {
      start_multiply(parts_.groups.release(action.instruction.c, last_step + kFreeCycles));
    } else {
      (action.unit == Unit::vector ? vector_free_ : transfer_free_) = last_step + kFreeCycles;
    }
  }

  PipelineParts parts_;
  Port& port_;
  const Instruction* code_;
  const CostedCode* costed_;
  size_t next_ = 0;  // in costed_->ops
  uint32_t pc_ = 0;
  bool decoded_ = false;  // the entry at the tail of the reorder buffer is waiting to issue
  bool wrapped_ = false;  // a generation began, and run() has not said so
  Registers registers_;

  ReorderBuffer rob_;
  std::vector<uint64_t> unfinished_;
  std::vector<uint64_t> hazards_;  // the entries that the decoded one must still wait for
  Cycles hazards_clear_ = 0;
  std::vector<Request> requests_;
  Cycles vector_free_ = 0;
  Cycles transfer_free_ = 0;
  uint64_t in_slot_ = 0;

  uint64_t open_ = 0;  // the external transfer
  Cycles open_duration_ = 0;
  Cycles open_turn_ = 0;
};

}  // namespace

std::unique_ptr<Pipeline> overlapped_pipeline(const PipelineParts& parts, int64_t rob_size) {
  return std::make_unique<OverlappedPipeline>(parts, rob_size);
}

}  // namespace pimcycle::model
