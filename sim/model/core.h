// One core. Its pipeline does the private work; this module carries out the transfers that involve anything else.
//
// It has no clock and no thread. It runs when a message lets it, until it needs one that has not been handed over, and
// meets the kernel once a generation so that no core runs away from the others.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/target/deadlock.h"
#include "sim/model/pipeline.h"
#include "sim/model/protocol.h"
#include "sim/model/sync_registers.h"
#include "sim/model/units.h"

namespace pimcycle::model {

// What the cores of a chip have in common.
struct CoreContext {
  const Kernel& kernel;
  const Arch& arch;
  const Limits& limits;
  Ledger& ledger;
  std::function<void(size_t index)> generation_begins;  // but for the first
};

class CoreModule final : public Endpoint {
 public:
  CoreModule(const sc_core::sc_module_name& name, const CoreContext& context, const CoreScript& script, size_t index);

  tlm::tlm_sync_enum nb_transport_bw(Message& message, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;

  Pipeline& pipeline() { return *pipeline_; }
  const Pipeline& pipeline() const { return *pipeline_; }
  const Port& local_port() const { return memory_.port; }
  bool awaits_kernel() const { return state_ == State::asleep || sync_registers_.release_pending(); }
  bool awaits_memory() const { return state_ == State::awaiting_memory; }
  Standstill standstill() const;
  void record(Snapshot& snapshot) const;

 private:
  enum class State : uint8_t {
    asleep,
    awaiting_request,
    awaiting_grant,
    awaiting_data,
    awaiting_tokens,
    awaiting_memory,
    finished,
  };

  // A sender that is waiting for this core's recv.
  struct Caller {
    int32_t core = 0;
    Cycles arrival = kUnknown;  // of its request, if there is one
  };

  void wake();
  void advance();
  bool begin_transfer();
  Caller* find_caller(int32_t core);
  void grant(Caller& caller);
  void send_data(const Message& grant);
  void receive_data(const Message& data);
  void take_answer(const Message& answer);
  void take_tokens(Cycles arrival);
  void note_exchange_wait(Cycles partner_since, Cycles until);
  Cycles use_port(Cycles at, Cycles duration);
  void emit(Message::Kind kind, int32_t target, Cycles time, uint64_t address = 0);

  const CoreContext& context_;
  int32_t id_;
  State state_ = State::asleep;
  std::unique_ptr<Pipeline> pipeline_;
  std::vector<Caller> callers_;  // by rising id
  Transfer transfer_;
  Cycles posted_ = 0;  // when its message to the global memory was
  size_t index_;
  sc_core::sc_event alarm_;
  LocalMemory memory_{"local_memory"};
  ArrayGroups groups_;
  SyncRegisters sync_registers_;
};

}  // namespace pimcycle::model
