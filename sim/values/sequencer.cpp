#include "sim/values/sequencer.h"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "compiler/target/errors.h"
#include "compiler/target/hazards.h"

namespace pimcycle::values {
namespace {

struct CoreState {
  const CoreProgram* program = nullptr;
  int32_t index = 0;
  size_t pc = 0;
  int64_t generation = 0;
  bool is_blocked = false;
  Widths widths;
  Registers registers;
  std::array<int64_t, kEventRegisters> events{};
  std::vector<bool> is_resident;  // for each array group

  const Instruction& instruction() const { return program->code[pc]; }
};

class Sequencer {
 public:
  Sequencer(const Program& program, int64_t batches, const std::function<int32_t(const Task&)>& perform)
      : manifest_(program.manifest.value()), batches_(batches), perform_(perform), cores_(program.cores.size()) {
    for (int32_t index = 0; index < std::ssize(cores_); ++index) {
      CoreState& core = cores_[index];
      core.program = &program.cores[index];
      core.index = index;
      for (const ArrayGroup& group : core.program->groups) core.is_resident.push_back(group.part == 0);
      by_id_[core.program->id] = &core;
      if (!core.program->code.empty()) ready_.push_back(&core);
    }
  }

  void run() {
    while (!ready_.empty()) {
      CoreState& core = *ready_.front();
      ready_.pop_front();
      try {
        run_generation(core);
      } catch (const ProgramFault& fault) {
        throw ProgramFault(fmt::format("{}: {}", where(core), fault.what()));
      }
    }
    for (const CoreState& core : cores_) {
      if (core.is_blocked)
        throw ProgramFault(fmt::format("deadlock: {} never ends; `prove` names the cycle", where(core)));
    }
  }

 private:
  static std::string where(const CoreState& core) {
    return fmt::format("core {}, instruction {} ({})", core.program->id, core.pc, info(core.instruction().op).name);
  }

  void run_generation(CoreState& core) {
    for (; core.pc < core.program->code.size(); ++core.pc) {
      core.is_blocked = !step(core);
      if (core.is_blocked) return;
    }
    core.pc = 0;
    if (++core.generation < batches_ + manifest_.pipeline_depth) ready_.push_back(&core);
  }

  const Purpose& purpose_of(const CoreState& core) const { return manifest_.purposes[core.program->purposes[core.pc]]; }

  bool has_work(const CoreState& core) const {
    const int64_t batch = core.generation - purpose_of(core).skew;
    return batch >= 0 && batch < batches_;
  }

  void wake(CoreState& core) {
    core.is_blocked = false;
    ready_.push_back(&core);
  }

  CoreState& named_core(const Instruction& instruction) const {
    const auto found = by_id_.find(instruction.a);
    if (found == by_id_.end()) throw ProgramFault(fmt::format("there is no core {}", instruction.a));
    return *found->second;
  }

  // False if the core must wait.
  bool step(CoreState& core) {
    const Instruction& instruction = core.instruction();
    const OpcodeInfo& about = info(instruction.op);
    switch (about.form) {
      case Form::setbw:
        core.widths = {instruction.b, instruction.c};
        return true;
      case Form::load_scalar:
        core.registers.execute(
            {.op = Opcode::sldi, .rd = instruction.rd, .a = has_work(core) ? perform_(task_of(core)) : 0});
        return true;
      case Form::wait:
        if (core.events.at(instruction.b) < instruction.c) return false;
        core.events[instruction.b] -= instruction.c;
        return true;
      case Form::sync:
        signal(named_core(instruction), instruction.b);
        return true;
      case Form::send:
      case Form::recv:
        return exchange(core);
      case Form::xbwrite:
        rewrite(core, instruction.c);
        return true;
      case Form::mvmul:
        if (!core.is_resident.at(instruction.c)) {
          throw ProgramFault(
              fmt::format("array group {} is not in the crossbars; xbwrite must come first", instruction.c));
        }
        break;
      default:
        break;
    }
    if (about.unit == Unit::scalar) {
      core.registers.execute(instruction);
    } else if (has_work(core)) {
      perform_(task_of(core));
    }
    return true;
  }

  void signal(CoreState& target, int32_t event) {
    ++target.events.at(event);
    if (target.is_blocked && target.instruction().op == Opcode::wait) wake(target);
  }

  static void rewrite(CoreState& core, int32_t written) {
    const std::vector<ArrayGroup>& groups = core.program->groups;
    for (size_t group = 0; group < groups.size(); ++group) {
      if (groups[group].part != groups.at(written).part) core.is_resident[group] = false;
    }
    core.is_resident.at(written) = true;
  }

  bool exchange(CoreState& core) {
    const Instruction& own = core.instruction();
    CoreState& partner = named_core(own);
    const bool sends = own.op == Opcode::send;
    if (!partner.is_blocked) return false;
    const Instruction& other = partner.instruction();
    if (other.op != (sends ? Opcode::recv : Opcode::send) || other.a != core.program->id) return false;
    if (other.d != own.d)
      throw ProgramFault(fmt::format("it moves {} bytes, but {} moves {}", own.d, where(partner), other.d));
    if (has_work(core) || has_work(partner)) {
      const Task sent = task_of(sends ? core : partner);
      Task task = task_of(sends ? partner : core);
      task.sender = sent.core;
      task.first = sent.result;
      perform_(task);
    }
    ++partner.pc;
    wake(partner);
    return true;
  }

  Task task_of(const CoreState& core) const {
    const Instruction& instruction = core.instruction();
    const OpcodeInfo& about = info(instruction.op);
    const Form form = about.form;
    const auto& registers = core.registers.values;
    Task task{instruction,
              purpose_of(core),
              core.index,
              core.widths,
              core.generation - purpose_of(core).skew,
              registers[instruction.rd],
              registers[instruction.rs1],
              registers[instruction.a & (kRegisters - 1)]};
    if (about.writes_input_width) task.widths.output_bits = task.widths.input_bits;
    if (about.unit != Unit::vector) {
      task.global = static_cast<int64_t>(global_address(instruction, core.registers).value +
                                         (form == Form::load_scalar ? instruction.c : 0));
    }
    if (form == Form::mvmul || form == Form::gather || form == Form::matvec || form == Form::ldrow) return task;

    const auto offset = [&](int select, int32_t bits) {
      return (instruction.b & select) == 0 ? 0 : instruction.c * (about.unit == Unit::vector ? bytes_of(bits) : 1);
    };
    if (form != Form::dot && form != Form::average) {
      task.result += offset(form == Form::send ? kOffsetRd | kOffsetRs1 : kOffsetRd, task.widths.output_bits);
    }
    task.first += offset(kOffsetRs1, task.widths.input_bits);
    if (form == Form::binary || form == Form::dot) task.second += offset(kOffsetRs2, task.widths.input_bits);
    return task;
  }

  const Manifest& manifest_;
  const int64_t batches_;
  const std::function<int32_t(const Task&)>& perform_;
  std::vector<CoreState> cores_;
  std::map<int32_t, CoreState*> by_id_;
  std::deque<CoreState*> ready_;
};

}  // namespace

void run_cores(const Program& program, int64_t batches, const std::function<int32_t(const Task&)>& perform) {
  Sequencer(program, batches, perform).run();
}

}  // namespace pimcycle::values
