#include "compiler/target/actions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/target/errors.h"

namespace pimcycle {
namespace {

constexpr uint32_t kVacant = UINT32_MAX;
constexpr size_t kBlock = 256;  // instructions

// Everything that an action depends on.
struct Key {
  uint64_t fields = 0;   // a and d
  uint64_t context = 0;  // b or c, and the layer
  uint32_t kind = 0;     // the code and the widths

  bool operator==(const Key&) const = default;
  size_t hash() const {
    return ((fields * 0x9E3779B97F4A7C15 + context) * 0xC2B2AE3D27D4EB4F + kind) * 0x165667B19E3779F9 >> 32;
  }
};

// The fields of each code that say more than where its operands lie.
struct Masks {
  uint32_t a = 0, b = 0, c = 0;
};

std::array<Masks, 256> masks_by_code() {
  std::array<Masks, 256> table{};
  for (const OpcodeInfo& about : kOpcodes) {
    const auto mask = [&](auto... forms) { return ((about.form == forms) || ...) ? UINT32_MAX : 0; };
    table[static_cast<uint8_t>(about.op)] = {mask(Form::mvmul, Form::send, Form::recv, Form::sync),
                                             mask(Form::sync, Form::wait),
                                             mask(Form::mvmul, Form::matvec, Form::xbwrite, Form::wait)};
  }
  return table;
}

const std::array<Masks, 256> kMasks = masks_by_code();

// Open addressing: a lookup is the inner loop of loading a program.
class ActionIndex {
 public:
  uint32_t find(const Key& key) const {
    size_t at = key.hash() & mask_;
    while (slots_[at].action != kVacant && slots_[at].key != key) at = (at + 1) & mask_;
    return slots_[at].action;
  }

  void insert(const Key& key, uint32_t action) {
    if (4 * (action + 1) > slots_.size()) {
      const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
      mask_ = slots_.size() - 1;
      for (const Slot& slot : old) {
        if (slot.action != kVacant) place(slot);
      }
    }
    place({key, action});
  }

 private:
  struct Slot {
    Key key;
    uint32_t action = kVacant;
  };

  void place(const Slot& slot) {
    size_t at = slot.key.hash() & mask_;
    while (slots_[at].action != kVacant) at = (at + 1) & mask_;
    slots_[at] = slot;
  }

  std::vector<Slot> slots_{64};
  size_t mask_ = 63;
};

void find_operands(const Arch& arch, const Work& work, Action& action) {
  const int64_t in = bytes_of(action.widths.input_bits);
  const int64_t out = info(action.instruction.op).writes_input_width ? in : bytes_of(action.widths.output_bits);
  const auto operand = [&](uint8_t select, int64_t element, int64_t bytes) {
    return Operand{select, static_cast<uint8_t>(action.unit == Unit::vector ? element : 1),
                   static_cast<uint32_t>(std::min<int64_t>(bytes, UINT32_MAX))};
  };
  action.result = operand(kOffsetRd, out, work.write_bytes);
  action.first = operand(kOffsetRs1, in, work.read_bytes);
  switch (action.form) {
    case Form::binary:
    case Form::dot:
      action.second = operand(kOffsetRs2, in, work.read_bytes);
      break;
    case Form::mvmul:
      action.first = operand(0, in, arch.core.matrix.crossbar.rows * in);
      break;
    case Form::matvec:
      action.second = operand(0, in, work.read_bytes * action.instruction.c);
      break;
    case Form::ldrow:
      action.second.bytes = std::exchange(action.first.bytes, 0);
      break;
    case Form::send:
      action.first.select |= kOffsetRd;
      break;
    default:
      break;
  }
  const Form form = action.form;
  const bool no_offset = form == Form::mvmul || form == Form::gather || form == Form::matvec || form == Form::ldrow ||
                         form == Form::xbwrite;
  if (no_offset) action.first.select = 0;
  if (no_offset || form == Form::dot || form == Form::average) action.result.select = 0;
}

Action make_action(const CoreProgram& core, uint32_t pc, const CostModel& cost, Widths widths, int32_t layer) {
  const Instruction& instruction = core.code[pc];
  const OpcodeInfo& about = info(instruction.op);
  Action action{.form = about.form, .unit = about.unit, .layer = layer, .instruction = instruction, .widths = widths};
  action.external = about.unit == Unit::transfer && about.form != Form::lldi && about.form != Form::lmv;
  if (about.form == Form::mvmul || about.form == Form::xbwrite) {
    action.group = instruction.c;
    action.crossbars = core.groups[action.group].crossbars;
  }
  action.step = cost.step(instruction, widths, action.crossbars);

  const Work work = work_of(cost.arch(), instruction, widths, action.crossbars);
  const bool exchange = about.form == Form::send || about.form == Form::recv;
  action.bytes = exchange ? instruction.d : work.global_read_bytes + work.global_write_bytes;
  action.global = cost.global_read(work.global_read_bytes) + cost.global_write(work.global_write_bytes);
  find_operands(cost.arch(), work, action);

  const Cycles message =
      action.bytes ? cost.message(core.id, exchange ? instruction.a : kGlobalMemory, action.bytes) : 0;
  if (action.step.total() + action.global + message >= kMaxStepCycles || action.bytes > INT32_MAX) {
    throw InputError(
        fmt::format("core {}, instruction {}: {} would take over 2^44 cycles or move over 2 GiB; check its size and "
                    "the chip's latencies",
                    core.id, pc, about.name));
  }
  return action;
}

class Coster {
 public:
  Coster(const Program& program, const CoreProgram& core, const CostModel& cost, CostedCode& costed)
      : core_(core),
        cost_(cost),
        purposes_(program.manifest && !core.purposes.empty() ? program.manifest->purposes.data() : nullptr),
        costed_(costed) {}

  // For every instruction but those that only set a register.
  void add(uint32_t pc, const Instruction& instruction) {
    if (instruction.op <= Opcode::setbw) [[unlikely]]
      return add_scalar(instruction);
    const Masks& masks = kMasks[static_cast<uint8_t>(instruction.op)];
    const Widths widths = costed_.last_widths;
    const int32_t layer = purposes_ ? purposes_[core_.purposes[pc]].layer : 0;
    const Key key{uint64_t{instruction.a & masks.a} << 32 | static_cast<uint32_t>(instruction.d),
                  uint64_t{instruction.c & masks.c} << 32 | static_cast<uint32_t>(layer),
                  static_cast<uint32_t>(instruction.op) | widths.input_bits << 8 | widths.output_bits << 16 |
                      (instruction.b & masks.b) << 24};
    uint32_t action = index_.find(key);
    if (action == kVacant) [[unlikely]] {
      action = costed_.actions.size();
      costed_.actions.push_back(make_action(core_, pc, cost_, widths, layer));
      index_.insert(key, action);
    }
    ++costed_.actions[action].count;
    costed_.actions[action].scalars += pc - std::exchange(next_pc_, pc + 1);
    costed_.ops.push_back({action, pc});
  }

 private:
  void add_scalar(const Instruction& instruction) {
    if (instruction.op == Opcode::nop) {
      ++costed_.nops;
      return;
    }
    if (costed_.setbws++ == 0) costed_.inherits_widths = !costed_.ops.empty();
    costed_.last_widths = {instruction.b, instruction.c};
  }

  const CoreProgram& core_;
  const CostModel& cost_;
  const Purpose* purposes_;
  CostedCode& costed_;
  ActionIndex index_;
  uint32_t next_pc_ = 0;
};

}  // namespace

std::vector<Posting> postings(const Arch& arch, int32_t core, const Action& action) {
  const int32_t peer = action.instruction.a;
  if (action.form == Form::send) return {{core, peer}, {core, peer, action.bytes, true}};
  if (action.form == Form::recv || action.form == Form::sync) return {{core, peer}};
  if (action.form == Form::st) return {{core, kGlobalMemory, action.bytes, true}};
  if (!action.uses_global_memory()) return {};
  if (!arch.interconnect.charge_load_reply) return {{core, kGlobalMemory}};
  return {{core, kGlobalMemory}, {kGlobalMemory, core, action.bytes, true}};
}

void cost_code(const Program& program, const CoreProgram& core, const CostModel& cost, Widths widths, size_t size,
               CostedCode& costed) {
  costed.actions.clear();
  costed.ops.clear();
  costed.ops.reserve(size);  // what is not used is never mapped
  costed.size = size;
  costed.setbws = costed.nops = 0;
  costed.inherits_widths = false;
  costed.last_widths = widths;

  // Scalars and the rest alternate with no pattern that a branch could learn, so the rest are picked out without one.
  Coster coster(program, core, cost, costed);
  const Instruction* const code = core.code.data();
  std::array<uint32_t, kBlock> pcs{};
  for (size_t first = 0; first < size; first += kBlock) {
    size_t picked = 0;
    for (size_t pc = first; pc < std::min(size, first + kBlock); ++pc) {
      __builtin_prefetch(code + std::min(pc + kBlock, size));
      pcs[picked] = pc;
      picked += static_cast<uint8_t>(static_cast<uint8_t>(code[pc].op) - 1) >=
                static_cast<uint8_t>(Opcode::smuli);  // nop wraps
    }
    for (size_t i = 0; i < picked; ++i) coster.add(pcs[i], code[pcs[i]]);
  }
}

}  // namespace pimcycle
