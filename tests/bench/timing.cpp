// The simulator and the prover, with reading files left out.
//
//   timing_bench                 a generated pipeline, against the number of cores and the length of the program
//   timing_bench PROGRAM ARCH    that program, with reorder buffers of 1 and 8, on its own interconnect and on a mesh
#include <benchmark/benchmark.h>
#include <malloc.h>

#include "compiler/proof/prove.h"
#include "compiler/target/arch_file.h"
#include "compiler/target/program_file.h"
#include "sim/model/simulate.h"

namespace pimcycle {
namespace {

constexpr int64_t kInstructionsToTime = 40'000'000;

struct Subject {
  Program program;
  Arch arch;
};

// Each core receives strips from the one before it, multiplies and adds them, and sends them on.
Subject pipeline(int32_t cores, int32_t strips) {
  Subject subject{.arch = {.cores = cores}};
  for (int32_t id = 0; id < cores; ++id) {
    CoreProgram& core = subject.program.cores.emplace_back(CoreProgram{.id = id, .groups = {{2}, {4}}});
    const auto emit = [&](Instruction instruction, int32_t result, int32_t operand) {
      core.code.push_back({.op = Opcode::sldi, .rd = 0, .a = 4096 * result});
      core.code.push_back({.op = Opcode::sldi, .rd = 2, .a = 4096 * operand});
      instruction.rs1 = 2;
      core.code.push_back(instruction);
    };
    core.code.push_back({.op = Opcode::setbw, .b = 8, .c = 8});
    for (int32_t strip = 0; strip < strips; ++strip) {
      emit({.op = id ? Opcode::recv : Opcode::ld, .a = id ? id - 1 : 0, .d = 128}, 1, 0);
      for (int32_t group = 0; group < 2; ++group) emit({.op = Opcode::mvmul, .a = 8, .c = group}, 2 + group, 1);
      emit({.op = Opcode::vvadd, .d = 64 + 16 * ((7 * id + strip) % 5)}, 2, 3);
      emit({.op = Opcode::vrelu, .d = 128}, 4, 2);
      if (id + 1 < cores) emit({.op = Opcode::send, .a = id + 1, .d = 128}, 4, 4);
    }
  }
  return subject;
}

int64_t length(const Program& program) {
  int64_t instructions = 0;
  for (const CoreProgram& core : program.cores) instructions += std::ssize(core.code);
  return instructions;
}

// Each core's list, so many times in a row.
Program repeated(Program program, int64_t times) {
  for (CoreProgram& core : program.cores) {
    const size_t length = core.code.size();
    for (size_t pc = 0; pc < (times - 1) * length; ++pc) {
      core.code.push_back(Instruction(core.code[pc]));
      if (!core.purposes.empty()) core.purposes.push_back(core.purposes[pc]);
    }
  }
  return program;
}

Arch variant(Arch arch, int64_t rob_size, bool mesh) {
  arch.core.rob_size = rob_size;
  if (mesh) arch.interconnect.topology = Topology::mesh;
  return arch;
}

void time_simulation(benchmark::State& state, const Program& program, const Arch& arch) {
  const SimulationOptions options{.generations = ceil_div(kInstructionsToTime, length(program))};
  int64_t instructions = 0;
  while (state.KeepRunning()) instructions += simulate(program, arch, options).instructions;
  state.counters["instructions"] = benchmark::Counter(static_cast<double>(instructions), benchmark::Counter::kIsRate);
}

void time_steady_state(benchmark::State& state, const Program& program, const Arch& arch) {
  while (state.KeepRunning()) state.counters["generations"] = static_cast<double>(simulate(program, arch).generations);
}

void time_proof(benchmark::State& state, const Program& program, const Arch& arch) {
  Bounds bounds;
  while (state.KeepRunning()) {
    // A command starts with an empty heap. Without this, only small proofs would find their pages mapped already.
    state.PauseTiming();
    malloc_trim(0);
    state.ResumeTiming();
    bounds = prove(program, arch).interval;
  }
  state.counters["length"] = static_cast<double>(length(program));
  state.counters["upper/lower"] = bounds.upper_ns.value_or(0) / bounds.lower_ns.value_or(0);
}

using Measure = void (*)(benchmark::State&, const Program&, const Arch&);

void add_generated(const char* name, Measure measure, const std::vector<std::vector<int64_t>>& arguments) {
  const auto run = [measure](benchmark::State& state) {
    const Subject subject = pipeline(state.range(0), state.range(1));
    measure(state, subject.program, variant(subject.arch, state.range(2), state.range(3)));
  };
  benchmark::RegisterBenchmark(name, run)
      ->ArgNames({"cores", "strips", "rob", "mesh"})
      ->ArgsProduct(arguments)
      ->Unit(benchmark::kMillisecond);
}

void add_given(const char* name, Measure measure, const Subject& subject, const std::vector<int64_t>& lengths = {1}) {
  const auto run = [measure, &subject](benchmark::State& state) {
    measure(state, repeated(subject.program, state.range(2)), variant(subject.arch, state.range(0), state.range(1)));
  };
  benchmark::RegisterBenchmark(name, run)
      ->ArgNames({"rob", "mesh", "length"})
      ->ArgsProduct({{1, 8}, {0, 1}, lengths})
      ->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace pimcycle

int main(int argc, char** argv) {
  using namespace pimcycle;
  benchmark::Initialize(&argc, argv);
  Subject given;
  if (argc == 3) {
    given = {read_program(argv[1], Weights::skip), load_arch(argv[2])};
    add_given("simulate", time_simulation, given);
    add_given("steady_state", time_steady_state, given);
    add_given("prove", time_proof, given, {1, 10});
  } else {
    add_generated("simulate", time_simulation, {{64, 4096}, {32}, {1, 8}, {0, 1}});
    add_generated("prove", time_proof, {{144}, {150, 1500}, {1, 8}, {0}});
    add_generated("prove", time_proof, {{400, 4000}, {32}, {1, 8}, {0}});
  }
  benchmark::RunSpecifiedBenchmarks();
}
