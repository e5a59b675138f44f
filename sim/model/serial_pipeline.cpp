#include "sim/model/serial_pipeline.h"

namespace pimcycle::model {

Pipeline::Halt SerialPipeline::end_generation() {
  clock_ += parts_.script.of(generation_).last_private_work;
  parts_.ledger.generation_ended(parts_.accounts, parts_.script.program->id, clock_);
  exhausted_ = generation_ + 1 >= parts_.limits.generations;
  if (exhausted_) return Halt::finished;
  ++generation_;
  rewind();
  return Halt::new_generation;
}

void SerialPipeline::rewind() {
  const GenerationScript& script = parts_.script.of(generation_);
  errands_ = script.errands.data();
  next_ = script.legs.data();
  end_ = next_ + script.legs.size();
}

// All but the stalls is the same in every generation, and is charged here.
void SerialPipeline::close() {
  CoreAccounts& accounts = parts_.accounts;
  accounts.issued = accounts.completed;
  accounts.time = accounts.of(Unit::transfer) = stalled_;
  accounts.time.total = clock_;
  for (Cycles stall : stalled_.stalls) accounts.of(Unit::transfer).total += stall;
  charge(parts_.script.of(0), 1);
  charge(parts_.script.of(1), accounts.completed - 1);
}

void SerialPipeline::charge(const GenerationScript& script, int64_t generations) {
  for (const Action& action : script.code.actions) {
    parts_.accounts.of(action.unit).total += generations * action.count * action.own_time();
    layers_[action.layer].total += generations * (action.count * action.own_time() + action.scalars);
  }
}

void SerialPipeline::record(Snapshot& snapshot) const {
  snapshot.add(end_ - next_);
  snapshot.add_time(clock_);
}

}  // namespace pimcycle::model
