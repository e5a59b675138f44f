// The work of one inference, as jobs over named buffers. It knows pieces but no cores and no addresses, so a plan can
// be measured exactly before its pieces are shared out.
//
// Every buffer is written first and read afterwards; only the piece that owns a buffer ever reuses it.
#pragma once

#include <span>
#include <vector>

#include "compiler/mapping/planner.h"

namespace pimcycle::backend {

struct Ref {
  int32_t buffer = -1;
  int32_t offset = 0;  // bytes

  explicit operator bool() const { return buffer >= 0; }
  Ref operator+(int64_t bytes) const { return {buffer, static_cast<int32_t>(offset + bytes)}; }
  bool operator==(const Ref&) const = default;
};

enum class Space : uint8_t {
  local,
  global,  // laid out once: regions, tables and weights
  spill,   // in global memory, but private to a piece
};

struct Buffer {
  int32_t piece = -1;
  int32_t bytes = 0;
  int32_t bits = 0;
  int32_t constant = -1;  // in Work::constants, if it is loaded before time starts
  Space space = Space::local;
};

// An instruction whose operands are buffers.
struct Action {
  Opcode op = Opcode::nop;
  uint8_t input_bits = 0;  // 0 where the instruction does not depend on it
  uint8_t output_bits = 0;
  Ref result;
  Ref first;
  Ref second;
  int32_t length = 0;  // elements or bytes, as the instruction counts; crossbars for mvmul and xbwrite
  int32_t extra = 0;   // the piece's array group, the stride of vmv, or the rows of vmatvec and ldrow
  int32_t purpose = 0;
};

// Actions that run in order. A job with a receiver holds only moves, from its piece's buffers to the receiver's.
struct Job {
  int32_t piece = 0;
  int32_t receiver = -1;
  std::vector<Action> actions;
  double cycles = 0;  // of its own actions, alone on a core

  // In intervals since the inference began. Jobs that use one buffer for different ends never overlap.
  double start = 0;
  double finish = 0;
  int32_t skew = 0;
};

// Moves that carry parts of one job's result into the input buffer of another.
struct Feed {
  int32_t producer = 0;
  int32_t consumer = 0;
  std::vector<Action> moves;
  double sender_cycles = 0;
  double receiver_cycles = 0;
};

struct Piece {
  int32_t stage = 0;
  int32_t part = 0;
  int32_t planned_core = 0;
  Range jobs;     // its steps, in order
  Range feeds;    // into it
  Range buffers;  // that its steps use
  std::vector<ArrayGroup> groups;
  Demand demand;
  int32_t lender = -1;      // an earlier piece of its core, whose array groups it uses in place of any of its own
  bool only_holds = false;  // it has no steps, and keeps waiting tiles of its stage in whichever core has room
};

struct Work {
  std::vector<Piece> pieces;
  std::vector<Buffer> buffers;
  std::vector<Job> jobs;
  std::vector<Feed> feeds;  // until they become jobs
  std::vector<Purpose> purposes;
  std::vector<std::shared_ptr<const Constant>> constants;
  std::vector<WeightMatrix> matrices;
  std::vector<int32_t> input_buffers;  // for each port of the graph
  std::vector<int32_t> output_buffers;

  // Throws ResourceLimit for a buffer beyond the reach of an address.
  Ref add_buffer(int32_t piece, int64_t elements, int32_t bits, Space space = Space::local, int32_t constant = -1);
};

inline Action move_action(Ref to, Ref from, int64_t bytes, int32_t purpose) {
  return {.op = Opcode::lmv, .result = to, .first = from, .length = static_cast<int32_t>(bytes), .purpose = purpose};
}

// Appends an action, or lengthens the last one if this continues it.
void append_merging(std::vector<Action>& actions, const Action& action);

// The bytes of one buffer from the first that the moves read to the last.
Range source_hull(std::span<const Action> moves);

// The instruction without its registers.
Instruction skeleton(const Action& action, const Arch& arch);

Step step_of(const Action& action, const CostModel& costs);

}  // namespace pimcycle::backend
