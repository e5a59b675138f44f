#include "tests/sim/model/support/random_case.h"

#include <random>

namespace pimcycle {
namespace {

class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}

  int32_t between(int64_t least, int64_t most) { return static_cast<int32_t>(least + engine_() % (most - least + 1)); }
  bool chance(int percent) { return between(0, 99) < percent; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937 engine_;
};

Arch random_chip(Dice& dice, const CaseKind& kind) {
  Arch arch{.name = "random", .cores = dice.between(2, kind.most_cores)};
  const auto memory = [&](int slowest) {
    return Memory{.word_bytes = 16,
                  .read_latency_cycles = dice.between(1, slowest),
                  .write_latency_cycles = dice.between(1, slowest)};
  };
  arch.core.period_ns = dice.one_of({1.0, 1.0, 1 / 1.28});
  arch.core.rob_size = kind.rob_size;
  arch.core.local_memory = memory(6);
  arch.global_memory = memory(12);
  arch.global_memory.banks = dice.one_of({1, 1, 2, 3});
  arch.global_memory.stripe_bytes = 64;
  arch.core.vector = {.width = 16, .latency_cycles = dice.between(1, 8)};
  arch.core.matrix.crossbar = {
      .rows = 16, .columns = 16, .cell_bits = 8, .read_latency_ns = 1.0 * dice.between(1, 90), .write_latency_ns = 1};
  arch.core.matrix.dac = arch.core.matrix.adc = {{}, 8, 16};

  Interconnect& net = arch.interconnect;
  net.topology = kind.topology;
  net.columns = dice.between(0, 4);
  net.base_latency_ns = dice.between(1, 4);
  net.hop_latency_ns = dice.between(0, 3);
  net.memory_latency_ns = dice.between(1, 9);
  net.flit_ns = dice.one_of({0.0, 0.5, 1.0, 3.0, 10.0});
  net.chips = arch.cores % 2 == 0 && dice.chance(40) ? dice.one_of<int64_t>({2, arch.cores / 2}) : 1;
  net.chip_latency_ns = dice.between(1, 12);
  net.chip_flit_ns = dice.between(1, 8);
  net.charge_load_reply = dice.chance(70);
  return arch;
}

class ProgramWriter {
 public:
  ProgramWriter(Dice& dice, const CaseKind& kind, int32_t cores)
      : dice_(dice), kind_(kind), slots_(dice.one_of({3, 8, 40})) {
    for (int32_t id = 0; id < cores; ++id) {
      CoreProgram& core = program_.cores.emplace_back(CoreProgram{.id = id});
      for (int group = 0; group < 3; ++group) core.groups.push_back({dice.between(1, 3)});
      if (!kind.moving_addresses || dice.chance(60)) set_widths(id);
    }
  }

  Program write() {
    const auto cores = static_cast<int32_t>(program_.cores.size());
    const int transfers = dice_.one_of({15, 40, 80});
    for (int step = cores * dice_.between(1, kind_.most_steps); step > 0; --step) {
      const int32_t a = dice_.between(0, cores - 1);
      dice_.chance(transfers) ? transfer(a, (a + dice_.between(1, cores - 1)) % cores) : compute(a);
    }
    for (const auto& [core, wait] : late_waits_) emit(core, wait);
    return std::move(program_);
  }

 private:
  void emit(int32_t core, const Instruction& instruction) { program_.cores[core].code.push_back(instruction); }
  void set_widths(int32_t core) {
    emit(core, {.op = Opcode::setbw, .b = dice_.one_of({8, 16}), .c = dice_.one_of({8, 16})});
  }
  int32_t size() { return kind_.empty_messages && dice_.chance(10) ? 0 : dice_.between(1, 100); }

  // Points the instruction's registers at slots that often overlap those of its neighbours.
  void emit_addressed(int32_t core, Instruction instruction) {
    for (const uint8_t index : {0, 2, 4}) {
      if (dice_.chance(30)) continue;
      const int choice = kind_.moving_addresses ? dice_.between(0, 19) : -1;
      emit(core, choice == 0   ? Instruction{Opcode::sld, index, 8}
                 : choice == 1 ? Instruction{.op = Opcode::saddi, .rd = index, .rs1 = index, .a = 32}
                               : Instruction{.op = Opcode::sldi, .rd = index, .a = 64 * dice_.between(0, slots_)});
    }
    instruction.rs1 = 2;
    emit(core, instruction);
  }

  void compute(int32_t core) {
    using enum Opcode;
    const Opcode op = dice_.one_of({mvmul, mvmul, mvmul, vvadd, vvmul, vrelu, vvdmul, vmv, lldi, lmv, setbw, nop});
    if (op == setbw) return set_widths(core);
    if (op == nop) return emit(core, {});
    if (op == mvmul) return emit_addressed(core, {.op = op, .a = 8, .c = dice_.between(0, 2)});
    for (int run = op == lldi || op == lmv ? dice_.between(1, 3) : 1; run > 0; --run) {
      emit_addressed(
          core, {.op = op, .a = 4, .b = dice_.between(0, 7), .c = dice_.between(0, 20), .d = dice_.between(1, 64)});
    }
  }

  // A wait that comes at the end of its list is back-pressure: the signaller's next generation is not held up by it.
  void tokens(int32_t from, int32_t to) {
    const int32_t index = kind_.shared_registers ? dice_.between(0, 1) : from;
    const int32_t count = dice_.between(1, 3);
    for (int token = 0; token < count; ++token) emit(from, {.op = Opcode::sync, .a = to, .b = index});
    const Instruction wait{.op = Opcode::wait, .b = index, .c = count - (kind_.spare_tokens && dice_.chance(30))};
    dice_.chance(40) ? late_waits_.push_back({to, wait}) : emit(to, wait);
  }

  void transfer(int32_t a, int32_t b) {
    using enum Opcode;
    if (kind_.global_memory && dice_.chance(40)) {
      const Opcode op = dice_.one_of({ld, ld, ld, st, st, ldrow, xbwrite});
      emit_addressed(a,
                     {.op = op, .a = 4, .c = op == xbwrite ? dice_.between(0, 2) : 0, .d = op == xbwrite ? 0 : size()});
    } else if (kind_.exchanges && dice_.chance(70)) {
      const int32_t bytes = size();
      emit_addressed(a, {.op = send, .a = b, .d = bytes});
      emit_addressed(b, {.op = recv, .a = a, .d = bytes});
    } else {
      tokens(a, b);
    }
  }

  Dice& dice_;
  const CaseKind& kind_;
  int32_t slots_;
  Program program_;
  std::vector<std::pair<int32_t, Instruction>> late_waits_;
};

}  // namespace

RandomCase random_case(uint32_t seed, const CaseKind& kind) {
  Dice dice(seed);
  Arch arch = random_chip(dice, kind);
  return {ProgramWriter(dice, kind, static_cast<int32_t>(arch.cores)).write(), std::move(arch)};
}

CaseKind random_kind(uint32_t seed) {
  Dice dice(~seed);
  return {.rob_size = dice.one_of({1, 1, 2, 3, 4, 8, 100}),
          .topology = dice.one_of({Topology::table, Topology::bus, Topology::mesh, Topology::torus}),
          .exchanges = dice.chance(80),
          .global_memory = dice.chance(60),
          .shared_registers = dice.chance(30),
          .spare_tokens = dice.chance(20),
          .moving_addresses = dice.chance(25),
          .empty_messages = dice.chance(20),
          .most_cores = dice.one_of({3, 6, 12}),
          .most_steps = dice.one_of({2, 8, 25})};
}

}  // namespace pimcycle
