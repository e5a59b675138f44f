// The private side of a core: issue, the reorder buffer, the units and the local port. It runs ahead of the kernel as
// far as the next transfer that involves anything outside the core, and there waits to be told how that went.
#pragma once

#include "sim/model/ledger.h"
#include "sim/model/limits.h"
#include "sim/model/script.h"

namespace pimcycle::model {

// An external transfer that has been issued. It is *open* until finish().
struct Transfer {
  const Errand* errand = nullptr;
  Cycles start = 0;
  uint64_t address = 0;  // in the global memory, if anything depends on it
  uint32_t pc = 0;
};

struct PipelineParts {
  const CoreScript& script;
  const Limits& limits;
  Ledger& ledger;
  CoreAccounts& accounts;
  int64_t rob_size;
};

// A core is compiled once for each kind of pipeline, which adds these:
//
//   Halt run(Transfer&)                     goes on until it must halt; not while a transfer is open
//   Cycles use_port(at, duration)           for the open transfer; returns when the access is over
//   void waited(transfer, cause, from, to)  the open transfer stood still
//   void finish(last_step)                  of the open transfer
class Pipeline {
 public:
  enum class Halt { transfer, new_generation, finished };

  // Completes the accounts, once the run is over.
  virtual void close() = 0;

  virtual void record(Snapshot& snapshot) const = 0;

  Cycles clock() const { return clock_; }
  int64_t generation() const { return generation_; }
  bool exhausted() const { return exhausted_; }

 protected:
  ~Pipeline() = default;

  Cycles clock_ = kFillCycles;  // nothing more issues before this
  int64_t generation_ = 0;      // that is being issued
  bool exhausted_ = false;      // a limit was reached
};

}  // namespace pimcycle::model
