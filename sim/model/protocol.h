// The TLM-2.0 protocol between the interconnect and the cores and memory at its ends.
//
// An end takes a payload from the pool and posts it on the forward path. The interconnect hands the same payload to its
// target on the backward path, and then returns it to the pool. Ends run ahead of the kernel, so a message carries its
// own time, in cycles: it is handed over as soon as its arrival is known, which is never after it.
#pragma once

#include <deque>
#include <tlm>
#include <utility>
#include <vector>

#include "sim/model/errand.h"
#include "sim/model/snapshot.h"

namespace pimcycle::model {

struct Message {
  enum class Kind : uint8_t {
    request,  // the three of an exchange
    grant,
    data,
    token,
    read,  // to the global memory
    write,
    answer,       // from it
    acknowledge,  // as an answer, but it costs nothing
  };

  Kind kind = Kind::request;
  int32_t source = 0;  // a core's id, or kGlobalMemory
  int32_t target = 0;
  Cycles time = 0;                 // at which it is posted; once it is handed over, at which it arrives
  const Errand* errand = nullptr;  // of the core that posted it, or that asked the memory for it
  const Passage* passage = nullptr;
  uint64_t address = 0;  // in the global memory

  // These two only explain stalls.
  Cycles since = 0;   // when the source began its side of the exchange, or when the memory was reached
  Cycles served = 0;  // when the memory finished

  const Stage* stage = nullptr;  // the next of its route
  Message* next = nullptr;       // in whatever MessageStack holds it

  void record(Snapshot& snapshot) const {
    for (int32_t field : {static_cast<int32_t>(kind), source, target, errand->mailbox}) snapshot.add(field);
    snapshot.add(errand->action->bytes);
    snapshot.add(kind == Kind::read || kind == Kind::write ? static_cast<int64_t>(address) : 0);
  }
};

class MessageStack {
 public:
  bool empty() const { return top_ == nullptr; }
  void push(Message& message) { message.next = std::exchange(top_, &message); }
  Message& pop() { return *std::exchange(top_, top_->next); }

  void list(std::vector<const Message*>& messages) const {
    for (const Message* message = top_; message; message = message->next) messages.push_back(message);
  }

 private:
  Message* top_ = nullptr;
};

class MessagePool {
 public:
  // With whatever its last use left in it.
  Message& take() { return spare_.empty() ? all_.emplace_back() : spare_.pop(); }
  void give_back(Message& message) { spare_.push(message); }

 private:
  MessageStack spare_;
  std::deque<Message> all_;
};

struct LinkProtocol {
  using tlm_payload_type = Message;
  using tlm_phase_type = tlm::tlm_phase;
};

// A module at an end of the interconnect.
class Endpoint : public tlm::tlm_bw_transport_if<LinkProtocol>, public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<32, LinkProtocol> link{"link"};

  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) final {}

 protected:
  Endpoint(const sc_core::sc_module_name& name, int32_t id, MessagePool& pool) : sc_module(name), id_(id), pool_(pool) {
    link.bind(*this);
  }

  Message& compose(Message::Kind kind, int32_t target, Cycles time, const Errand& errand, const Passage& passage) {
    Message& message = pool_.take();
    message.kind = kind;
    message.source = id_;
    message.target = target;
    message.time = time;
    message.errand = &errand;
    message.passage = &passage;
    return message;
  }

  void post(Message& message) {
    sc_core::sc_time delay;
    interconnect_->nb_transport_fw(message, phase_, delay);
  }

 private:
  void end_of_elaboration() final { interconnect_ = link.operator->(); }

  int32_t id_;
  tlm::tlm_phase phase_ = tlm::BEGIN_REQ;
  MessagePool& pool_;
  tlm::tlm_fw_transport_if<LinkProtocol>* interconnect_ = nullptr;
};

}  // namespace pimcycle::model
