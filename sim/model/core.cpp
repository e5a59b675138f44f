#include "sim/model/core.h"

#include <algorithm>

namespace pimcycle::model {

using Kind = Message::Kind;

CoreModule::CoreModule(const sc_core::sc_module_name& name, const CoreContext& context, const CoreScript& script,
                       size_t index)
    : Endpoint(name),
      context_(context),
      id_(script.program->id),
      index_(index),
      groups_("array_groups", script.program->groups.size()),
      sync_registers_("sync_registers", context.kernel, [this] {
        take_tokens(context_.kernel.now());
        advance();
      }) {
  const PipelineParts parts{script, context.limits, memory_, groups_, context.ledger, context.ledger.cores[index]};
  pipeline_ = script.serial ? serial_pipeline(parts) : overlapped_pipeline(parts, context.arch.core.rob_size);

  std::vector<int32_t> senders;
  for (const Action& action : script.first.code.actions) {
    if (action.form == Form::recv) senders.push_back(action.instruction.a);
  }
  std::sort(senders.begin(), senders.end());
  std::for_each(senders.begin(), std::unique(senders.begin(), senders.end()),
                [&](int32_t core) { callers_.push_back({core}); });

  SC_HAS_PROCESS(CoreModule);
  SC_METHOD(wake);
  sensitive << alarm_;
}

void CoreModule::wake() {
  context_.kernel.guard([&] {
    if (pipeline_->generation() > 0) context_.generation_begins(index_);
    advance();
  });
}

void CoreModule::advance() {
  Pipeline::Halt halt = pipeline_->run(transfer_);
  while (halt == Pipeline::Halt::transfer) {
    if (!begin_transfer()) return;
    halt = pipeline_->run(transfer_);
  }
  state_ = halt == Pipeline::Halt::finished ? State::finished : State::asleep;
  // A cycle early, so that what the core asks of others is known before the cycle in which they choose between askers.
  if (state_ == State::asleep) alarm_.notify(context_.kernel.until(pipeline_->clock() - 1));
}

// Returns whether it is over already.
bool CoreModule::begin_transfer() {
  const Action& action = *transfer_.action;
  const Instruction& instruction = action.instruction;
  const Cycles start = transfer_.start;
  transfer_.waits.clear();
  switch (action.form) {
    case Form::send:
      state_ = State::awaiting_grant;
      emit(Kind::request, instruction.a, start);
      return false;
    case Form::recv:
      state_ = State::awaiting_request;
      if (Caller* caller = find_caller(instruction.a); caller->arrival != kUnknown) grant(*caller);
      return false;
    case Form::sync:
      emit(Kind::token, instruction.a, start, instruction.b);
      pipeline_->finish(transfer_, start + action.step.compute);
      return true;
    case Form::wait:
      state_ = State::awaiting_tokens;
      if (!sync_registers_.take(instruction.b, instruction.c, start)) return false;
      take_tokens(start);
      return true;
    default:
      state_ = State::awaiting_memory;
      posted_ = action.form == Form::st || action.form == Form::ldrow ? use_port(start, action.step.read) : start;
      emit(action.form == Form::st ? Kind::write : Kind::read, kGlobalMemory, posted_, transfer_.address);
      return false;
  }
}

tlm::tlm_sync_enum CoreModule::nb_transport_bw(Message& message, tlm::tlm_phase& /*phase*/,
                                               sc_core::sc_time& /*delay*/) {
  switch (message.kind) {
    case Kind::request:
      if (Caller* caller = find_caller(message.source)) {
        caller->arrival = message.time;
        if (state_ == State::awaiting_request && transfer_.action->instruction.a == message.source) grant(*caller);
      }
      return tlm::TLM_COMPLETED;
    case Kind::token:
      sync_registers_.signal(static_cast<int>(message.address), message.time);
      return tlm::TLM_COMPLETED;
    case Kind::grant:
      send_data(message);
      break;
    case Kind::data:
      receive_data(message);
      break;
    default:
      take_answer(message);
  }
  advance();
  return tlm::TLM_COMPLETED;
}

CoreModule::Caller* CoreModule::find_caller(int32_t core) {
  const auto found = std::ranges::lower_bound(callers_, core, {}, &Caller::core);
  return found != callers_.end() && found->core == core ? &*found : nullptr;
}

void CoreModule::grant(Caller& caller) {
  state_ = State::awaiting_data;
  emit(Kind::grant, caller.core, std::max(transfer_.start, std::exchange(caller.arrival, kUnknown)));
}

void CoreModule::send_data(const Message& grant) {
  note_exchange_wait(grant.since, grant.time);
  const Cycles read = use_port(grant.time, transfer_.action->step.read);
  emit(Kind::data, grant.source, read);
  pipeline_->finish(transfer_, read);
}

void CoreModule::receive_data(const Message& data) {
  note_exchange_wait(data.since, data.time);
  pipeline_->finish(transfer_, use_port(data.time, transfer_.action->step.write));
}

void CoreModule::take_answer(const Message& answer) {
  const Action& action = *transfer_.action;
  transfer_.waits.add(Stall::network, posted_, answer.since);
  transfer_.waits.add(Stall::global_memory, answer.since, answer.served);
  transfer_.waits.add(Stall::network, answer.served, answer.time);
  const bool writes_locally = action.form == Form::ld || action.form == Form::ldrow;
  pipeline_->finish(transfer_,
                    writes_locally ? use_port(answer.time, action.step.write) : answer.time + action.step.compute);
}

void CoreModule::take_tokens(Cycles arrival) {
  const Cycles checked = transfer_.start + transfer_.action->step.compute;
  transfer_.waits.add(Stall::event, checked, arrival);
  pipeline_->finish(transfer_, std::max(checked, arrival));
}

void CoreModule::note_exchange_wait(Cycles partner_since, Cycles until) {
  const Cycles met = std::max(transfer_.start, partner_since);
  transfer_.waits.add(Stall::partner, transfer_.start, met);
  transfer_.waits.add(Stall::network, met, until);
}

// Returns when the access is over.
Cycles CoreModule::use_port(Cycles at, Cycles duration) {
  const Cycles turn = pipeline_->use_port(at, duration);
  transfer_.waits.add(Stall::local_port, at, turn);
  return turn + duration;
}

void CoreModule::emit(Kind kind, int32_t target, Cycles time, uint64_t address) {
  post({kind, id_, target, time, transfer_.action->bytes, address, transfer_.start});
}

Standstill CoreModule::standstill() const {
  if (state_ == State::finished) return {.could_go_on = context_.limits.horizon != kUnknown};
  return {.blocked_at = transfer_.pc};
}

void CoreModule::record(Snapshot& snapshot) const {
  snapshot.add(static_cast<int>(state_));
  snapshot.add(pipeline_->generation() > 0);
  if (state_ != State::asleep) snapshot.add_time(transfer_.start);
  for (const Caller& caller : callers_) snapshot.add_time(caller.arrival);
  pipeline_->record(snapshot);
  sync_registers_.record(snapshot);
}

}  // namespace pimcycle::model
