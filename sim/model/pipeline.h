// The private side of a core: issue, the reorder buffer, the units and the local port. It runs ahead of the kernel as
// far as the next transfer that involves anything outside the core, and there waits to be told how that went.
#pragma once

#include <memory>

#include "sim/model/ledger.h"
#include "sim/model/script.h"
#include "sim/model/snapshot.h"

namespace pimcycle::model {

struct LocalMemory;
class ArrayGroups;

// When the cores stop. The count may fall during a run, but not below what any core has begun.
struct Limits {
  int64_t generations = 0;
  Cycles horizon = kUnknown;  // nothing issues from this cycle on
};

// An external transfer that has been issued.
struct Transfer {
  const Action* action = nullptr;
  uint32_t pc = 0;
  Cycles start = 0;
  uint64_t address = 0;  // in the global memory, if anything depends on it
  Waits waits;
};

struct PipelineParts {
  const CoreScript& script;
  const Limits& limits;
  LocalMemory& memory;
  ArrayGroups& groups;
  Ledger& ledger;
  CoreAccounts& accounts;
};

class Pipeline {
 public:
  enum class Halt { transfer, new_generation, finished };

  virtual ~Pipeline() = default;

  // Must not be called while a transfer is open.
  virtual Halt run(Transfer& transfer) = 0;

  // The open transfer asks for the local port. Returns when its turn begins.
  virtual Cycles use_port(Cycles at, Cycles duration) = 0;

  virtual void finish(const Transfer& transfer, Cycles last_step) = 0;

  // Completes the accounts, once the run is over.
  virtual void close() = 0;

  virtual void record(Snapshot& snapshot) const = 0;

  Cycles clock() const { return clock_; }
  int64_t generation() const { return generation_; }
  bool exhausted() const { return exhausted_; }

 protected:
  Cycles clock_ = kFillCycles;  // nothing more issues before this
  int64_t generation_ = 0;      // that is being issued
  bool exhausted_ = false;      // a limit was reached
};

// For CoreScript::serial: private work takes a fixed time, so it steps from transfer to transfer.
std::unique_ptr<Pipeline> serial_pipeline(const PipelineParts& parts);

// For a reorder buffer of any size: it steps from instruction to instruction.
std::unique_ptr<Pipeline> overlapped_pipeline(const PipelineParts& parts, int64_t rob_size);

}  // namespace pimcycle::model
