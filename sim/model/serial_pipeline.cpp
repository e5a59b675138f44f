#include "sim/model/pipeline.h"

namespace pimcycle::model {
namespace {

class SerialPipeline final : public Pipeline {
 public:
  explicit SerialPipeline(const PipelineParts& parts) : parts_(parts) { rewind(); }

  Halt run(Transfer& transfer) override {
    if (next_ != end_) {
      const Leg& leg = *next_++;
      transfer.action = actions_ + leg.transfer.action;
      transfer.pc = leg.transfer.pc;
      transfer.start = clock_ += leg.private_work;
      return Halt::transfer;
    }
    clock_ += parts_.script.of(generation_).last_private_work;
    parts_.ledger.generation_ended(parts_.accounts, parts_.script.program->id, clock_);
    exhausted_ = generation_ + 1 >= parts_.limits.generations;
    if (exhausted_) return Halt::finished;
    ++generation_;
    rewind();
    return Halt::new_generation;
  }

  Cycles use_port(Cycles at, Cycles /*duration*/) override { return at; }

  void finish(const Transfer& transfer, Cycles last_step) override {
    clock_ = last_step + kEndCycles;
    Account& layer = parts_.ledger.layers[transfer.action->layer];
    for (const Waits::Wait& wait : transfer.waits) {
      stalled_.stall(wait.cause) += wait.to - wait.from;
      layer.stall(wait.cause) += wait.to - wait.from;
      layer.total += wait.to - wait.from;
    }
  }

  // All but the stalls is the same in every generation, and is charged here.
  void close() override {
    CoreAccounts& accounts = parts_.accounts;
    accounts.issued = accounts.completed;
    accounts.time = accounts.of(Unit::transfer) = stalled_;
    accounts.time.total = clock_;
    for (Cycles stall : stalled_.stalls) accounts.of(Unit::transfer).total += stall;
    charge(parts_.script.of(0), 1);
    charge(parts_.script.of(1), accounts.completed - 1);
  }

  void record(Snapshot& snapshot) const override {
    snapshot.add(end_ - next_);
    snapshot.add_time(clock_);
  }

 private:
  void rewind() {
    const GenerationScript& script = parts_.script.of(generation_);
    actions_ = script.code.actions.data();
    next_ = script.legs.data();
    end_ = next_ + script.legs.size();
  }

  void charge(const GenerationScript& script, int64_t generations) {
    for (const Action& action : script.code.actions) {
      parts_.accounts.of(action.unit).total += generations * action.count * action.own_time();
      parts_.ledger.layers[action.layer].total += generations * (action.count * action.own_time() + action.scalars);
    }
  }

  const Leg* next_ = nullptr;
  const Leg* end_ = nullptr;
  const Action* actions_ = nullptr;
  PipelineParts parts_;
  Account stalled_;
};

}  // namespace

std::unique_ptr<Pipeline> serial_pipeline(const PipelineParts& parts) {
  return std::make_unique<SerialPipeline>(parts);
}

}  // namespace pimcycle::model
