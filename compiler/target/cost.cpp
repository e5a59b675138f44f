#include "compiler/target/cost.h"

#include <algorithm>
#include <cmath>

namespace pimcycle {
namespace {

// Periods such as 1 / 1.28 ns are not exact in binary; a quotient this close to a whole number is that number.
int64_t ceil_quotient(double a, double b) { return static_cast<int64_t>(std::ceil(a / b * (1 - 1e-12))); }

double flit_latency_ns(const Arch& arch, int source, int target) {
  const Interconnect& net = arch.interconnect;
  if (net.table) return net.table->latency_ns[net.table->index(source, target)];
  if (source == kGlobalMemory || target == kGlobalMemory) return net.memory_latency_ns;
  const int64_t columns = net.columns ? net.columns : static_cast<int64_t>(std::ceil(std::sqrt(arch.cores)));
  const int64_t hops = std::abs(source / columns - target / columns) + std::abs(source % columns - target % columns);
  return net.base_latency_ns + net.hop_latency_ns * hops;
}

}  // namespace

CostModel::CostModel(const Arch& arch) : arch_(arch) {}

Cycles CostModel::cycles(double ns) const { return ceil_quotient(ns, arch_.core.period_ns); }

Cycles CostModel::access(const Memory& memory, int64_t bytes, bool write) const {
  const int64_t latency = write ? memory.write_latency_cycles : memory.read_latency_cycles;
  return cycles(ceil_div(bytes, memory.word_bytes) * latency * memory.period_ns);
}

Cycles CostModel::message(int source, int target, int64_t bytes) const {
  return cycles(ceil_div(bytes, arch_.interconnect.flit_bytes) * flit_latency_ns(arch_, source, target));
}

int64_t CostModel::group_bytes(int64_t crossbars) const {
  const Crossbar& crossbar = arch_.core.matrix.crossbar;
  return crossbars * bytes_of(crossbar.rows * crossbar.columns * crossbar.cell_bits);
}

Cycles CostModel::multiply(int64_t input_bits) const {
  const MatrixUnit& unit = arch_.core.matrix;
  const int64_t steps = ceil_div(input_bits, unit.dac.bits) * ceil_div(unit.crossbar.rows, unit.dac.count);
  const int64_t front = unit.input_buffer.latency_cycles + unit.dac.latency_cycles +
                        ceil_quotient(unit.crossbar.read_latency_ns, unit.period_ns) + unit.sample_hold.latency_cycles;
  const int64_t digital = unit.shift_adder.latency_cycles + unit.output_buffer.latency_cycles;
  const int64_t conversions = ceil_div(unit.crossbar.columns, unit.adc.count);
  const int64_t back =
      unit.adc.latency_cycles + digital + (conversions - 1) * std::max(unit.adc.latency_cycles, digital);
  const int64_t total = unit.pipelined ? front + back + (steps - 1) * std::max(front, back) : steps * (front + back);
  return cycles(total * unit.period_ns);
}

Step CostModel::step(const Instruction& instruction, Widths widths, int64_t crossbars) const {
  const OpcodeInfo& about = info(instruction.op);
  const MatrixUnit& matrix = arch_.core.matrix;
  const int64_t in = bytes_of(widths.input_bits);
  const int64_t out = about.writes_input_width ? in : bytes_of(widths.output_bits);
  const int64_t length = instruction.d;
  const auto pass = [&] { return ceil_div(length, arch_.core.vector.width) * arch_.core.vector.latency_cycles; };
  switch (about.form) {
    case Form::mvmul:
      return {local_read(matrix.crossbar.rows * in * matrix.input_reads), multiply(widths.input_bits),
              local_write(weights_across(matrix.crossbar, instruction.a) * crossbars * out)};
    case Form::unary:
      // Softmax takes five passes: the maximum, the difference, the exponential, the sum and the quotient.
      return {local_read(length * in), pass() * (instruction.op == Opcode::vsoftmax ? 5 : 1),
              local_write(length * out)};
    case Form::gather:
    case Form::clamp:
      return {local_read(length * in), pass(), local_write(length * out)};
    case Form::binary:
      return {2 * local_read(length * in), pass(), local_write(length * out)};
    case Form::dot:
      return {2 * local_read(length * in), pass(), local_write(out)};
    case Form::average:
      return {local_read(length * in), pass(), local_write(out)};
    case Form::matvec:
      return {(instruction.c + int64_t{1}) * local_read(length * in), instruction.c * pass(),
              local_write(instruction.c * out)};
    case Form::ld:
    case Form::lldi:
    case Form::recv:
      return {0, 0, local_write(length)};
    case Form::st:
    case Form::send:
      return {local_read(length), 0, 0};
    case Form::lmv:
      return {local_read(length), 0, local_write(length)};
    case Form::ldrow:
      return {local_read(4), 0, local_write(length)};
    case Form::xbwrite:
      return {0, cycles(crossbars * matrix.crossbar.rows * matrix.crossbar.write_latency_ns), 0};
    default:
      return {};
  }
}

}  // namespace pimcycle
