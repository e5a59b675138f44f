// The pipeline of a core that runs one instruction at a time. Its private work takes a fixed time, so it steps from
// transfer to transfer.
#pragma once

#include "sim/model/pipeline.h"

namespace pimcycle::model {

class SerialPipeline final : public Pipeline {
 public:
  explicit SerialPipeline(const PipelineParts& parts) : layers_(parts.ledger.layers.data()), parts_(parts) { rewind(); }

  Halt run(Transfer& transfer) {
    if (next_ == end_) [[unlikely]]
      return end_generation();
    const Leg& leg = *next_++;
    __builtin_prefetch(next_ + 4);  // no prefetcher follows a stream for each core
    transfer.errand = errands_ + leg.transfer.action;
    transfer.pc = leg.transfer.pc;
    transfer.start = clock_ += leg.private_work;
    return Halt::transfer;
  }

  static Cycles use_port(Cycles at, Cycles duration) { return at + duration; }

  void waited(const Transfer& transfer, Stall cause, Cycles from, Cycles to) {
    Account& layer = layers_[transfer.errand->layer];
    stalled_.stall(cause) += to - from;
    layer.stall(cause) += to - from;
    layer.total += to - from;
  }

  void finish(Cycles last_step) { clock_ = last_step + kEndCycles; }

  void close() override;
  void record(Snapshot& snapshot) const override;

 private:
  Halt end_generation();
  void rewind();
  void charge(const GenerationScript& script, int64_t generations);

  const Leg* next_ = nullptr;
  const Leg* end_ = nullptr;
  const Errand* errands_ = nullptr;
  Account* layers_;
  Account stalled_;
  PipelineParts parts_;
};

}  // namespace pimcycle::model
