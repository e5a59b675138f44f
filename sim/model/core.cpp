#include "sim/model/core.h"

#include <algorithm>
#include <optional>
#include <string>

#include "sim/model/overlapped_pipeline.h"
#include "sim/model/serial_pipeline.h"
#include "sim/model/sync_registers.h"

namespace pimcycle::model {
namespace {

using Kind = Message::Kind;

enum class State : uint8_t {
  asleep,
  awaiting_request,
  awaiting_grant,
  awaiting_data,
  awaiting_tokens,
  awaiting_memory,
  finished
};

template <class ItsPipeline>
class CoreWith final : public CoreModule, public Sleeper {
 public:
  CoreWith(const sc_core::sc_module_name& name, const CoreContext& context, const CoreScript& script, size_t index)
      : CoreModule(name, script.program->id, context.pool),
        mailboxes_(script.mailboxes, kUnknown),
        pipeline_({script, context.limits, context.ledger, context.ledger.cores[index], context.arch.core.rob_size}),
        context_(context),
        index_(index) {
    const std::vector<Action>& actions = script.first.code.actions;
    if (std::ranges::find(actions, Form::wait, &Action::form) != actions.end()) {
      sync_registers_ = std::make_unique<SyncRegisters>("sync_registers", context.alarms, [this] {
        take_tokens(context_.alarms.now());
        advance();
      });
    }
    context.alarms.set(*this, 0);
  }

  tlm::tlm_sync_enum nb_transport_bw(Message& message, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    if (message.kind == Kind::request) {
      mailboxes_[message.errand->mailbox] = message.time;
      if (state_ == State::awaiting_request && transfer_.errand->peer == message.source) grant();
    } else if (message.kind != Kind::token) {
      message.kind == Kind::grant  ? send_data(message)
      : message.kind == Kind::data ? receive_data(message)
                                   : take_answer(message);
      advance();
    } else if (sync_registers_) {
      sync_registers_->signal(message.errand->mailbox, message.time);
    }
    return tlm::TLM_COMPLETED;
  }

  void wake() override {
    if (pipeline_.generation() > 0) context_.generation_begins(index_);
    advance();
  }

  Pipeline& pipeline() override { return pipeline_; }
  bool awaits_memory() const override { return state_ == State::awaiting_memory; }

  Standstill standstill() const override {
    if (state_ == State::finished) return {.could_go_on = context_.limits.horizon != kUnknown};
    return {.blocked_at = transfer_.pc};
  }

  void record(Snapshot& snapshot) const override {
    snapshot.add(static_cast<int>(state_));
    snapshot.add(pipeline_.generation() > 0);
    if (state_ != State::asleep) snapshot.add_time(transfer_.start);
    for (Cycles arrival : mailboxes_) snapshot.add_time(arrival);
    pipeline_.record(snapshot);
    if (sync_registers_) sync_registers_->record(snapshot);
  }

 private:
  void advance() {
    Pipeline::Halt halt = Pipeline::Halt::transfer;
    while ((halt = pipeline_.run(transfer_)) == Pipeline::Halt::transfer) {
      if (!begin_transfer()) return;
    }
    state_ = halt == Pipeline::Halt::finished ? State::finished : State::asleep;
    // A cycle early, so that what the core asks of others is known before the cycle in which they choose between
    // askers.
    if (state_ == State::asleep) context_.alarms.set(*this, pipeline_.clock() - 1);
  }

  // These return whether it is over already.
  bool begin_transfer() {
    const Errand& errand = *transfer_.errand;
    if (errand.form == Form::send) {
      state_ = State::awaiting_grant;
      emit(Kind::request, transfer_.start, errand.flit);
    } else if (errand.form == Form::recv) {
      state_ = State::awaiting_request;
      if (mailboxes_[errand.mailbox] != kUnknown) grant();
    } else if (errand.peer == kGlobalMemory) {
      ask_memory();
    } else {
      return errand.form == Form::sync ? signal() : try_wait();
    }
    return false;
  }

  bool signal() {
    emit(Kind::token, transfer_.start, transfer_.errand->flit);
    pipeline_.finish(transfer_.start + action().step.compute);
    return true;
  }

  bool try_wait() {
    state_ = State::awaiting_tokens;
    if (!sync_registers_->take(transfer_.errand->mailbox, action().instruction.c, transfer_.start)) return false;
    take_tokens(transfer_.start);
    return true;
  }

  void take_tokens(Cycles arrival) {
    const Cycles checked = transfer_.start + action().step.compute;
    pipeline_.waited(transfer_, Stall::event, checked, std::max(checked, arrival));
    pipeline_.finish(std::max(checked, arrival));
  }

  void grant() {
    state_ = State::awaiting_data;
    const Cycles requested = std::exchange(mailboxes_[transfer_.errand->mailbox], kUnknown);
    emit(Kind::grant, std::max(transfer_.start, requested), transfer_.errand->flit);
  }

  void send_data(const Message& granted) {
    const Cycles read = meet(granted);
    emit(Kind::data, read, transfer_.errand->data);
    pipeline_.finish(read);
  }

  void receive_data(const Message& data) { pipeline_.finish(meet(data)); }

  // Takes the message that one side of an exchange waited for, and returns when that side's access is over.
  Cycles meet(const Message& message) {
    const Cycles both_there = std::max(transfer_.start, message.since);
    pipeline_.waited(transfer_, Stall::partner, transfer_.start, both_there);
    pipeline_.waited(transfer_, Stall::network, both_there, message.time);
    return pipeline_.use_port(message.time, transfer_.errand->port);
  }

  void ask_memory() {
    const Errand& errand = *transfer_.errand;
    const bool stores = errand.form == Form::st;
    state_ = State::awaiting_memory;
    posted_ = stores || errand.form == Form::ldrow ? pipeline_.use_port(transfer_.start, action().step.read)
                                                   : transfer_.start;
    emit(stores ? Kind::write : Kind::read, posted_, stores ? errand.data : errand.flit);
  }

  void take_answer(const Message& answer) {
    pipeline_.waited(transfer_, Stall::network, posted_, answer.since);
    pipeline_.waited(transfer_, Stall::global_memory, answer.since, answer.served);
    pipeline_.waited(transfer_, Stall::network, answer.served, answer.time);
    const Step& step = action().step;
    const bool writes_locally = action().form == Form::ld || action().form == Form::ldrow;
    pipeline_.finish(writes_locally ? pipeline_.use_port(answer.time, step.write) : answer.time + step.compute);
  }

  const Action& action() const { return *transfer_.errand->action; }

  void emit(Kind kind, Cycles time, const Passage& passage) {
    Message& message = compose(kind, transfer_.errand->peer, time, *transfer_.errand, passage);
    message.address = transfer_.address;
    message.since = transfer_.start;
    post(message);
  }

  State state_ = State::asleep;
  std::vector<Cycles> mailboxes_;  // when the request of each sender arrived; kUnknown if there is none
  Transfer transfer_;
  ItsPipeline pipeline_;
  Cycles posted_ = 0;  // when its message to the global memory was
  const CoreContext& context_;
  size_t index_;
  std::unique_ptr<SyncRegisters> sync_registers_;  // only a core that waits has use for its tokens
};

}  // namespace

std::unique_ptr<CoreModule> make_core(const CoreContext& context, const CoreScript& script, size_t index) {
  const std::string name = "core_" + std::to_string(script.program->id);
  if (script.serial) return std::make_unique<CoreWith<SerialPipeline>>(name.c_str(), context, script, index);
  return std::make_unique<CoreWith<OverlappedPipeline>>(name.c_str(), context, script, index);
}

}  // namespace pimcycle::model
