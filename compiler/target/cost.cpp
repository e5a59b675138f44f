#include "compiler/target/cost.h"

#include <algorithm>
#include <cmath>

namespace pimcycle {

int64_t group_bytes(const Crossbar& crossbar, int64_t crossbars) {
  return crossbars * bytes_of(crossbar.rows * crossbar.columns * crossbar.cell_bits);
}

MultiplyCounts multiply_counts(const MatrixUnit& unit, int64_t input_bits) {
  const int64_t digits = ceil_div(input_bits, unit.dac.bits);
  MultiplyCounts counts{digits * ceil_div(unit.crossbar.rows, unit.dac.count),
                        ceil_div(unit.crossbar.columns, unit.adc.count)};
  if (unit.serial_adc) counts.adc_passes = static_cast<double>(unit.adc.bits);
  if (unit.pulsed_inputs && digits > 0) {
    // The sign takes no pulse, and the other bits are shared as evenly as can be among the digits.
    const int64_t magnitude = std::max<int64_t>(input_bits - 1, 1);
    counts.reads = static_cast<double>(magnitude) / digits;
    counts.samples = std::exp2(magnitude / digits) * (digits + magnitude % digits) / digits -
                     1;  // NOLINT(bugprone-integer-division)
  }
  return counts;
}

Work work_of(const Arch& arch, const Instruction& instruction, Widths widths, int64_t crossbars) {
  const OpcodeInfo& about = info(instruction.op);
  const MatrixUnit& matrix = arch.core.matrix;
  const int64_t in = bytes_of(widths.input_bits);
  const int64_t out = about.writes_input_width ? in : bytes_of(widths.output_bits);
  const int64_t length = instruction.d;
  const int64_t pass = about.unit == Unit::vector ? ceil_div(length, arch.core.vector.width) : 0;
  switch (about.form) {
    case Form::mvmul:
      return {1, matrix.crossbar.rows * in * matrix.input_reads,
              weights_across(matrix.crossbar, instruction.a) * crossbars * out};
    case Form::unary:
      // Softmax takes five passes: the maximum, the difference, the exponential, the sum and the quotient.
      return {1, length * in, length * out, pass * (instruction.op == Opcode::vsoftmax ? 5 : 1)};
    case Form::gather:
    case Form::clamp:
      return {1, length * in, length * out, pass};
    case Form::binary:
      return {2, length * in, length * out, pass};
    case Form::dot:
      return {2, length * in, out, pass};
    case Form::average:
      return {1, length * in, out, pass};
    case Form::matvec:
      return {instruction.c + int64_t{1}, length * in, instruction.c * out, instruction.c * pass};
    case Form::lldi:
    case Form::recv:
      return {.write_bytes = length};
    case Form::send:
      return {1, length};
    case Form::lmv:
      return {1, length, length};
    case Form::ld:
      return {.write_bytes = length, .global_read_bytes = length};
    case Form::st:
      return {.reads = 1, .read_bytes = length, .global_write_bytes = length};
    case Form::ldrow:
      return {.reads = 1, .read_bytes = 4, .write_bytes = length, .global_read_bytes = length};
    case Form::xbwrite:
      return {.global_read_bytes = group_bytes(matrix.crossbar, crossbars)};
    default:
      return {};
  }
}

CostModel::CostModel(const Arch& arch) : arch_(arch), network_(arch) {}

Cycles CostModel::access(const Memory& memory, int64_t bytes, bool write) const {
  const int64_t latency = write ? memory.write_latency_cycles : memory.read_latency_cycles;
  return cycles(memory.period_ns * ceil_div(bytes, memory.word_bytes) * latency);
}

int64_t CostModel::group_bytes(int64_t crossbars) const {
  return pimcycle::group_bytes(arch_.core.matrix.crossbar, crossbars);
}

Cycles CostModel::multiply(int64_t input_bits) const {
  const MatrixUnit& unit = arch_.core.matrix;
  const auto [steps, conversions, reads, samples, adc_passes] = multiply_counts(unit, input_bits);
  const double front =
      unit.input_buffer.latency_cycles +
      reads * (unit.dac.latency_cycles + whole_periods(unit.crossbar.read_latency_ns / unit.period_ns)) +
      samples * unit.sample_hold.latency_cycles;
  const double adc = unit.adc.latency_cycles * adc_passes;
  const double digital = unit.shift_adder.latency_cycles + unit.output_buffer.latency_cycles;
  const double back = adc + digital + (conversions - 1) * std::max(adc, digital);
  const double total = unit.pipelined ? front + back + (steps - 1) * std::max(front, back) : steps * (front + back);
  return cycles(total * unit.period_ns);
}

Step CostModel::step(const Instruction& instruction, Widths widths, int64_t crossbars) const {
  const Work work = work_of(arch_, instruction, widths, crossbars);
  const auto times = [](int64_t count, Cycles each) {
    return static_cast<double>(count) * each < kMaxStepCycles ? count * each : kMaxStepCycles;
  };
  Step step{times(work.reads, local_read(work.read_bytes)), times(work.vector_steps, arch_.core.vector.latency_cycles),
            local_write(work.write_bytes)};
  const Crossbar& crossbar = arch_.core.matrix.crossbar;
  switch (instruction.op) {
    case Opcode::mvmul:
      step.compute = multiply(widths.input_bits);
      break;
    case Opcode::xbwrite:
      step.compute = cycles(crossbar.write_latency_ns * crossbars * crossbar.rows);
      break;
    case Opcode::st:  // to take the acknowledgement
    case Opcode::sync:
    case Opcode::wait:
      step.compute = 1;
      break;
    default:
      break;
  }
  return step;
}

}  // namespace pimcycle
