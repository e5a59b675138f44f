#include "tests/sim/model/support/round_chip.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/assembly.h"

namespace pimcycle {

Arch round_chip(int64_t rob_size, int64_t cores) {
  Arch arch{.name = "round", .cores = cores};
  arch.core.rob_size = rob_size;
  arch.core.local_memory = {.word_bytes = 16, .read_latency_cycles = 10, .write_latency_cycles = 20};
  arch.global_memory = {.word_bytes = 16, .read_latency_cycles = 30, .write_latency_cycles = 40};
  arch.core.vector = {.width = 16, .latency_cycles = 100};
  arch.core.matrix.crossbar = {
      .rows = 16, .columns = 16, .cell_bits = 8, .read_latency_ns = 995, .write_latency_ns = 100};
  arch.core.matrix.dac = {{}, 8, 16};
  arch.core.matrix.adc = {{}, 8, 16};
  arch.interconnect = {.flit_bytes = 16, .base_latency_ns = 20, .hop_latency_ns = 0, .memory_latency_ns = 50};
  return arch;
}

Arch round_row(Topology topology, int64_t cores) {
  Arch arch = round_chip(1, cores);
  arch.interconnect.topology = topology;
  arch.interconnect.columns = cores;
  arch.interconnect.base_latency_ns = 2;
  arch.interconnect.hop_latency_ns = 3;
  return arch;
}

Program round_program(const std::vector<std::string>& cores) {
  std::string text;
  for (size_t id = 0; id < cores.size(); ++id) {
    text += fmt::format(".core {}|.group 1|.group 1|.group 1|", id);
    if (cores[id].empty()) continue;
    text += "setbw ibiw=8, obiw=8|";
    for (int index = 1; index < kPreamble; ++index) text += fmt::format("sldi r{}, {}|", index, 1000 * index);
    text += cores[id] + "|";
  }
  std::replace(text.begin(), text.end(), '|', '\n');
  return assemble(text);
}

}  // namespace pimcycle
