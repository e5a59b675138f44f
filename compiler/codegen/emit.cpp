#include "compiler/codegen/emit.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace pimcycle::backend {
namespace {

// r0 and r31 are never written. r0 is the base of addresses that fit an instruction's offset field, and r31 the high
// half of the global address in r30. The others remember recent values, so that most instructions need no sldi.
constexpr uint8_t kZero = 0;
constexpr uint8_t kGlobal = 30;

class CoreWriter {
 public:
  CoreWriter(const Arch& arch, std::span<const int64_t> addresses) : arch_(arch), addresses_(addresses) {}

  // `op` is send or recv for the halves of an exchange with `peer`, else the action's own.
  void write(const Action& action, Opcode op, int32_t peer, int32_t first_group, uint32_t purpose) {
    purpose_ = purpose;
    Instruction instruction = skeleton(action, arch_);
    instruction.op = op;
    const OpcodeInfo& about = info(op);
    set_widths(action.input_bits, about.writes_input_width ? 0 : action.output_bits);
    const int32_t result = address(action.result);
    const int32_t first = address(action.first);
    const int32_t second = address(action.second);
    const auto offset_only = [&](int32_t select, int32_t offset) {
      instruction.b = select;
      instruction.c = offset;
    };
    switch (about.form) {
      case Form::send:  // the specification reads rs1, and PIMCOMP's programs use rd
        instruction.a = peer;
        offset_only(kOffsetRd | kOffsetRs1, first);
        break;
      case Form::recv:
        instruction.a = peer;
        [[fallthrough]];
      case Form::lldi:
        offset_only(kOffsetRd, result);
        break;
      case Form::lmv:
        instruction.rs1 = hold(first);
        offset_only(kOffsetRd, result);
        break;
      case Form::ld:
        instruction.rs1 = hold_global(first);
        offset_only(kOffsetRd, result);
        break;
      case Form::st:
        instruction.rd = hold_global(result);
        offset_only(kOffsetRs1, first);
        break;
      case Form::xbwrite:
        instruction.rs1 = hold_global(first);
        instruction.c += first_group;
        break;
      case Form::ldrow:
        instruction.rd = hold(result);
        instruction.rs1 = hold_global(first);
        instruction.a = hold(second);
        break;
      case Form::unary:
      case Form::binary:
        set_elementwise_operands(instruction, action);
        break;
      default:
        instruction.rd = hold(result);
        instruction.rs1 = hold(first);
        if (op == Opcode::mvmul) instruction.c += first_group;
        if (op != Opcode::mvmul) instruction.a = hold(op == Opcode::vmv ? action.extra : second);
    }
    push(instruction);
  }

  void move_into(CoreProgram& core) {
    core.code = std::move(code_);
    core.purposes = std::move(purposes_);
  }

 private:
  int32_t address(Ref ref) const { return ref ? static_cast<int32_t>(addresses_[ref.buffer] + ref.offset) : 0; }

  void push(const Instruction& instruction) {
    code_.push_back(instruction);
    purposes_.push_back(purpose_);
  }

  // A width of 0 does not matter to the next instruction.
  void set_widths(int32_t input_bits, int32_t output_bits) {
    if (code_.empty()) widths_.input_bits = widths_.output_bits = static_cast<int32_t>(arch_.precision.activation_bits);
    const Widths wanted{input_bits ? input_bits : widths_.input_bits, output_bits ? output_bits : widths_.output_bits};
    if (wanted != widths_ || code_.empty())
      push({.op = Opcode::setbw, .b = wanted.input_bits, .c = wanted.output_bits});
    widths_ = wanted;
  }

  // The result's address goes in the offset field, and so does an operand that lies at the same place.
  void set_elementwise_operands(Instruction& instruction, const Action& action) {
    const int64_t input_width = bytes_of(action.input_bits);
    const int64_t output_width = info(action.op).writes_input_width ? input_width : bytes_of(action.output_bits);
    const int32_t result = address(action.result);
    const bool by_offset = result % output_width == 0;
    instruction.b = by_offset ? kOffsetRd : 0;
    instruction.c = by_offset ? static_cast<int32_t>(result / output_width) : 0;
    instruction.rd = by_offset ? kZero : hold(result);
    if (by_offset && input_width == output_width && address(action.first) == result) {
      instruction.b |= kOffsetRs1;
    } else {
      instruction.rs1 = hold(address(action.first));
    }
    if (action.second) instruction.a = hold(address(action.second));
  }

  // A register with this value; the least recently used one is loaded if none has it.
  uint8_t hold(int32_t value) {
    if (value == 0) return kZero;
    auto index = static_cast<uint8_t>(std::ranges::find(values_, value) - values_.begin());
    if (index == values_.size()) {
      index = static_cast<uint8_t>(std::min_element(last_used_.begin() + 1, last_used_.end()) - last_used_.begin());
      values_[index] = value;
      push({.op = Opcode::sldi, .rd = index, .a = value});
    }
    last_used_[index] = ++uses_;
    return index;
  }

  uint8_t hold_global(int32_t value) {
    push({.op = Opcode::sldi, .rd = kGlobal, .a = value});
    return kGlobal;
  }

  const Arch& arch_;
  std::span<const int64_t> addresses_;
  std::vector<Instruction> code_;
  std::vector<uint32_t> purposes_;
  uint32_t purpose_ = 0;
  Widths widths_;
  std::array<int32_t, kGlobal> values_{};  // as set in this generation; 0 stands for unknown
  std::array<int64_t, kGlobal> last_used_{};
  int64_t uses_ = 0;
};

// Numbers the purposes of the manifest: those of the work, for each skew at which they occur.
class PurposeTable {
 public:
  PurposeTable(const Work& work, Manifest& manifest) : work_(work), manifest_(manifest), known_(work.purposes.size()) {}

  uint32_t index(int32_t purpose, int32_t skew) {
    for (const auto& [known_skew, index] : known_[purpose]) {
      if (known_skew == skew) return index;
    }
    Purpose full = work_.purposes[purpose];
    full.skew = skew;
    const Scales& scales = full.scales;
    const auto [entry, is_new] = shared_.try_emplace(
        {full.layer, skew, full.is_result, scales.first, scales.second, scales.result}, manifest_.purposes.size());
    if (is_new) manifest_.purposes.push_back(full);
    manifest_.pipeline_depth = std::max(manifest_.pipeline_depth, skew);
    return known_[purpose].emplace_back(skew, entry->second).second;
  }

 private:
  const Work& work_;
  Manifest& manifest_;
  std::vector<std::vector<std::pair<int32_t, uint32_t>>> known_;
  std::map<std::tuple<int32_t, int32_t, bool, double, double, double>, uint32_t> shared_;
};

}  // namespace

Program emit(const Work& work, const Schedule& schedule, const Allocation& allocation,
             std::span<const int32_t> core_of_piece, const Arch& arch) {
  Program program{std::vector<CoreProgram>(schedule.size())};
  Manifest& manifest = program.manifest.emplace();
  manifest.constants = work.constants;
  manifest.matrices = work.matrices;
  manifest.local_memory_bytes = std::ranges::max(allocation.local_bytes);
  manifest.global_memory_bytes = allocation.global_bytes;

  std::vector<int32_t> first_group;
  for (size_t piece = 0; piece < work.pieces.size(); ++piece) {
    std::vector<ArrayGroup>& groups = program.cores[core_of_piece[piece]].groups;
    const int32_t lender = work.pieces[piece].lender;
    first_group.push_back(lender < 0 ? static_cast<int32_t>(groups.size()) : first_group[lender]);
    groups.insert(groups.end(), work.pieces[piece].groups.begin(), work.pieces[piece].groups.end());
  }
  std::set<std::pair<int32_t, int64_t>> loaded;  // pieces of one core share their equal constants
  for (size_t i = 0; i < work.buffers.size(); ++i) {
    const Buffer& buffer = work.buffers[i];
    const Preload preload{allocation.addresses[i], buffer.bits, buffer.constant};
    if (buffer.constant < 0 || preload.address < 0) continue;
    if (buffer.space == Space::global) {
      manifest.global_preloads.push_back(preload);
    } else if (loaded.emplace(core_of_piece[buffer.piece], preload.address).second) {
      program.cores[core_of_piece[buffer.piece]].preloads.push_back(preload);
    }
  }

  PurposeTable purposes(work, manifest);
  for (int32_t id = 0; id < std::ssize(schedule); ++id) {
    CoreWriter writer(arch, allocation.addresses);
    for (const Slot& slot : schedule[id]) {
      const Job& job = work.jobs[slot.job];
      const Action& action = job.actions[slot.action];
      const int32_t sender = core_of_piece[job.piece];
      const int32_t receiver = job.receiver < 0 ? sender : core_of_piece[job.receiver];
      const Opcode op = sender == receiver ? action.op : id == sender ? Opcode::send : Opcode::recv;
      writer.write(action, op, sender + receiver - id, first_group[job.piece],
                   purposes.index(action.purpose, job.skew));
    }
    program.cores[id].id = id;
    writer.move_into(program.cores[id]);
  }
  // The folder form has a file for every core below the last, so those cores are present, and draw power, here too.
  while (program.cores.size() > 1 && program.cores.back().code.empty()) program.cores.pop_back();
  return program;
}

}  // namespace pimcycle::backend
