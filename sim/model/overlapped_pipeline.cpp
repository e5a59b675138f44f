#include "sim/model/overlapped_pipeline.h"

#include <utility>

namespace pimcycle::model {

OverlappedPipeline::OverlappedPipeline(const PipelineParts& parts)
    : code_(parts.script.program->code.data()),
      script_(&parts.script.first),
      horizon_(parts.limits.horizon),
      rob_(parts),
      parts_(parts),
      groups_("array_groups", parts.script.program->groups.size()) {}

[[gnu::flatten]] Pipeline::Halt OverlappedPipeline::run(Transfer& transfer) {
  while (!exhausted_) {
    if (std::exchange(wrapped_, false)) return Halt::new_generation;
    const Outcome outcome = try_issue();
    if (outcome == Outcome::blocked && !exhausted_) serve();
    if (outcome != Outcome::issued) continue;
    const Entry& entry = rob_[rob_.tail() - 1];
    while (!requests_.empty() && requests_.back().at <= entry.issue) serve();
    if (!entry.action->external) continue;
    open_ = rob_.tail() - 1;
    transfer = {&script_->errands[script_->code.ops[next_ - 1].action], entry.issue, 0, entry.pc};
    if (entry.action->uses_global_memory()) transfer.address = global_address(code_[entry.pc], registers_).value;
    return Halt::transfer;
  }
  return Halt::finished;
}

[[gnu::flatten]] Cycles OverlappedPipeline::use_port(Cycles at, Cycles duration) {
  open_duration_ = duration;
  open_turn_ = kUnknown;
  request(at, open_, Access::transfer);
  while (open_turn_ == kUnknown) {
    if (exhausted_ || try_issue() == Outcome::blocked) serve();
  }
  rob_.waited(open_, Stall::local_port, at, open_turn_);
  return open_turn_ + duration;
}

void OverlappedPipeline::finish(Cycles last_step) { complete(rob_[open_], last_step); }

// Blocked, if the time of issue depends on an end that is not known yet.
OverlappedPipeline::Outcome OverlappedPipeline::try_issue() {
  if (!decoded_) {
    if (rob_.full()) {
      if (rob_.head_end() == kUnknown) return Outcome::blocked;
      clock_ = std::max(clock_, rob_.head_end());
      rob_.retire();
    }
    if (next_ == script_->code.ops.size()) [[unlikely]]
      return wrap();
    decode();
  }
  Entry& entry = rob_[rob_.tail()];
  const Unit unit = entry.action->unit;
  const Cycles unit_free = unit == Unit::matrix   ? groups_.slot_free()
                           : unit == Unit::vector ? vector_free_
                                                  : transfer_free_;
  if (unit_free == kUnknown) return Outcome::blocked;
  for (; !hazards_.empty(); hazards_.pop_back()) {
    if (rob_[hazards_.back()].end == kUnknown) return Outcome::blocked;
    hazards_clear_ = std::max(hazards_clear_, rob_[hazards_.back()].end);
  }
  const Cycles safe = std::max(clock_, hazards_clear_);
  const Cycles issue = std::max(safe, unit_free);
  exhausted_ = issue >= horizon_;
  if (exhausted_) return Outcome::blocked;
  Account& stage = parts_.accounts.of(Unit::scalar);
  stage.stall(Stall::hazard) += safe - clock_;
  stage.stall(Stall::busy_unit) += issue - safe;
  start(entry, issue);
  return Outcome::issued;
}

void OverlappedPipeline::run_scalars(uint32_t until) {
  clock_ += until - pc_;
  for (uint32_t pc = pc_; pc < until; ++pc) registers_.execute(code_[pc]);
}

void OverlappedPipeline::decode() {
  const Op& op = script_->code.ops[next_++];
  // No prefetcher follows two streams for each core.
  __builtin_prefetch(&op + 8);
  __builtin_prefetch(code_ + op.pc + 8);
  run_scalars(op.pc);
  pc_ = op.pc + 1;
  Entry& entry = rob_[rob_.tail()];
  entry.end = kUnknown;
  entry.action = &script_->code.actions[op.action];
  entry.touched = footprint(code_[op.pc], *entry.action, registers_);
  entry.generation = generation_;
  entry.pc = op.pc;
  entry.ends_generation = next_ == script_->code.ops.size();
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

[[gnu::noinline]] OverlappedPipeline::Outcome OverlappedPipeline::wrap() {
  // Entries otherwise retire only when their room is needed, and these would keep the state from repeating.
  while (!rob_.empty() && rob_.head_end() <= clock_) rob_.retire();
  const CostedCode& costed = script_->code;
  rob_.skip(costed.size - pc_);
  run_scalars(costed.size);
  exhausted_ = clock_ > horizon_;
  if (exhausted_) return Outcome::blocked;
  if (costed.ops.empty()) parts_.ledger.generation_ended(parts_.accounts, parts_.script.program->id, clock_);
  parts_.accounts.issued = generation_ + 1;
  parts_.accounts.issued_more = 0;
  exhausted_ = generation_ + 1 >= parts_.limits.generations;
  if (exhausted_) return Outcome::blocked;
  script_ = &parts_.script.of(++generation_);
  next_ = pc_ = 0;
  wrapped_ = true;
  return Outcome::wrapped;
}

void OverlappedPipeline::start(Entry& entry, Cycles issue) {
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
    start_multiply(groups_.enter(action.group, issue));
  } else if (action.unit == Unit::vector) {
    vector_free_ = kUnknown;
    request(issue, number, Access::operands);
  } else {
    transfer_free_ = kUnknown;
    if (!action.external) request(issue, number, Access::copy);
  }
}

void OverlappedPipeline::start_multiply(Cycles at) {
  if (at != kUnknown) request(at, in_slot_, Access::operands);
}

// The older instruction wins a tie.
void OverlappedPipeline::request(Cycles at, uint64_t entry, Access access) {
  size_t place = requests_.size();
  requests_.emplace_back();
  for (; place > 0 && requests_[place - 1].at < at + (requests_[place - 1].entry < entry); --place)
    requests_[place] = requests_[place - 1];
  requests_[place] = {at, entry, access};
}

void OverlappedPipeline::serve() {
  const auto [at, number, access] = requests_.back();
  requests_.pop_back();
  if (access == Access::transfer) {
    open_turn_ = memory_.port.reserve(at, open_duration_);
    return;
  }
  Entry& entry = rob_[number];
  const Step& step = entry.action->step;
  const Cycles duration = (access == Access::result ? 0 : step.read) + (access == Access::operands ? 0 : step.write);
  const Cycles turn = memory_.port.reserve(at, duration);
  entry.waits.add(Stall::local_port, at, turn);
  if (access == Access::operands) {
    request(turn + duration + step.compute, number, Access::result);
  } else {
    complete(entry, turn + duration);
  }
}

void OverlappedPipeline::complete(Entry& entry, Cycles last_step) {
  entry.end = last_step + kEndCycles;
  const Action& action = *entry.action;
  if (action.unit == Unit::matrix) {
    start_multiply(groups_.release(action.group, last_step + kFreeCycles));
  } else {
    (action.unit == Unit::vector ? vector_free_ : transfer_free_) = last_step + kFreeCycles;
  }
}

void OverlappedPipeline::close() {
  while (!requests_.empty()) serve();
  while (!rob_.empty() && rob_.head_end() != kUnknown) rob_.retire();
  parts_.accounts.time.total = std::min(std::max(clock_, rob_.retired_until()), horizon_);
  parts_.accounts.port_waits = memory_.port.waited;
}

void OverlappedPipeline::record(Snapshot& snapshot) const {
  const Cycles earliest = rob_.empty() ? clock_ : rob_[rob_.head()].issue;
  for (size_t value : {next_, size_t{decoded_}, size_t{wrapped_}, rob_.tail() - rob_.head(), requests_.size()})
    snapshot.add(value);
  for (int32_t value : registers_.values) snapshot.add(value);
  snapshot.add(registers_.unknown);
  snapshot.add_time(clock_);
  for (Cycles free : {memory_.port.free, vector_free_, transfer_free_}) snapshot.add_free(free, earliest);
  groups_.record(snapshot, earliest);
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

}  // namespace pimcycle::model
