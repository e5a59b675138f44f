// The pipeline of a core with a reorder buffer of any size. It steps from instruction to instruction.
//
// Instructions issue in order as soon as their issue time is known, and leave requests for the local port behind.
// A request is served only once no earlier one can turn up: when issue has passed its time, or cannot go on without it.
#pragma once

#include <vector>

#include "sim/model/pipeline.h"
#include "sim/model/reorder_buffer.h"
#include "sim/model/units.h"

namespace pimcycle::model {

class OverlappedPipeline final : public Pipeline {
 public:
  explicit OverlappedPipeline(const PipelineParts& parts);

  Halt run(Transfer& transfer);
  Cycles use_port(Cycles at, Cycles duration);
  void waited(const Transfer& /*transfer*/, Stall cause, Cycles from, Cycles to) {
    rob_.waited(open_, cause, from, to);
  }
  void finish(Cycles last_step);

  void close() override;
  void record(Snapshot& snapshot) const override;

 private:
  enum class Outcome { issued, wrapped, blocked };
  enum class Access : uint8_t { operands, result, copy, transfer };

  struct Request {
    Cycles at = 0;
    uint64_t entry = 0;
    Access access = Access::operands;
  };

  Outcome try_issue();
  void run_scalars(uint32_t until);
  void decode();
  Outcome wrap();
  void start(Entry& entry, Cycles issue);
  void start_multiply(Cycles at);
  void request(Cycles at, uint64_t entry, Access access);
  void serve();
  void complete(Entry& entry, Cycles last_step);

  const Instruction* code_;
  const GenerationScript* script_;
  size_t next_ = 0;  // of its ops
  uint32_t pc_ = 0;
  bool decoded_ = false;  // the entry at the tail of the reorder buffer is waiting to issue
  bool wrapped_ = false;  // a generation began, and run() has not said so
  Cycles horizon_;

  std::vector<uint64_t> unfinished_;
  std::vector<uint64_t> hazards_;  // the entries that the decoded one must still wait for
  Cycles hazards_clear_ = 0;
  std::vector<Request> requests_;  // the first to be served is last
  Cycles vector_free_ = 0;
  Cycles transfer_free_ = 0;
  uint64_t in_slot_ = 0;

  uint64_t open_ = 0;  // the external transfer
  Cycles open_duration_ = 0;
  Cycles open_turn_ = 0;

  Registers registers_;
  ReorderBuffer rob_;
  PipelineParts parts_;
  LocalMemory memory_{"local_memory"};
  ArrayGroups groups_;
};

}  // namespace pimcycle::model
