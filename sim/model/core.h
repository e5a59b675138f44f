// One core. Its pipeline does the private work; this module carries out the transfers that involve anything else.
//
// It has no clock and no thread. It runs when a message lets it, until it needs one that has not been handed over, and
// meets the kernel once a generation so that no core runs away from the others.
#pragma once

#include <functional>
#include <memory>

#include "compiler/target/deadlock.h"
#include "sim/model/alarms.h"
#include "sim/model/pipeline.h"
#include "sim/model/protocol.h"

namespace pimcycle::model {

// What the cores of a chip have in common.
struct CoreContext {
  const Arch& arch;
  const Limits& limits;
  Ledger& ledger;
  Alarms& alarms;
  MessagePool& pool;
  std::function<void(size_t index)> generation_begins;  // but for the first
};

class CoreModule : public Endpoint {
 public:
  virtual Pipeline& pipeline() = 0;
  virtual bool awaits_memory() const = 0;
  virtual Standstill standstill() const = 0;
  virtual void record(Snapshot& snapshot) const = 0;

 protected:
  using Endpoint::Endpoint;
};

// `index` is its place in Program::cores.
std::unique_ptr<CoreModule> make_core(const CoreContext& context, const CoreScript& script, size_t index);

}  // namespace pimcycle::model
