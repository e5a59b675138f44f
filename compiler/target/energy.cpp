#include "compiler/target/energy.h"

#include "compiler/target/cost.h"

namespace pimcycle {
namespace {

double access_pj(const Memory& memory, int64_t reads, int64_t read_bytes, int64_t write_bytes) {
  return memory.read_energy_pj * reads * ceil_div(read_bytes, memory.word_bytes) +
         memory.write_energy_pj * ceil_div(write_bytes, memory.word_bytes);
}

void add_multiply(const MatrixUnit& unit, int64_t input_bits, int64_t crossbars, ByComponent& energy) {
  const auto [steps, conversions, reads, samples, adc_passes] = multiply_counts(unit, input_bits);
  const double uses = static_cast<double>(steps) * crossbars;
  const auto once = [&](const MatrixStage& stage) {
    return uses * stage.dynamic_power_mw * stage.latency_cycles * unit.period_ns;
  };
  energy.of(Component::crossbar) = uses * reads * unit.crossbar.read_power_mw * unit.crossbar.read_latency_ns;
  energy.of(Component::dac) = once(unit.dac) * reads * unit.dac.count;
  energy.of(Component::sample_hold) = once(unit.sample_hold) * samples * unit.crossbar.columns;
  energy.of(Component::adc) = once(unit.adc) * adc_passes * unit.adc.count * conversions;
  energy.of(Component::shift_adder) = once(unit.shift_adder) * conversions;
  energy.of(Component::matrix_buffers) = once(unit.input_buffer) + once(unit.output_buffer) * conversions;
}

double control_mw(const Control& control, Opcode op) {
  const double decoded = control.fetch_power_mw + control.decode_power_mw;
  if (op == Opcode::nop) return decoded;
  if (info(op).unit != Unit::scalar || op == Opcode::setbw) return decoded + control.register_read_power_mw;
  return decoded + control.register_read_power_mw + control.scalar_power_mw + control.register_write_power_mw;
}

}  // namespace

ByComponent step_energy_pj(const Arch& arch, const Instruction& instruction, Widths widths, int64_t crossbars) {
  const Core& core = arch.core;
  const Work work = work_of(arch, instruction, widths, crossbars);
  ByComponent energy;
  energy.of(Component::control) = control_mw(core.control, instruction.op) * core.period_ns;
  energy.of(Component::vector) =
      work.vector_steps *
      (core.vector.alu_energy_pj + 2 * core.vector.register_read_energy_pj + core.vector.register_write_energy_pj);
  energy.of(Component::local_memory) = access_pj(core.local_memory, work.reads, work.read_bytes, work.write_bytes);
  energy.of(Component::global_memory) =
      access_pj(arch.global_memory, 1, work.global_read_bytes, work.global_write_bytes);
  if (instruction.op == Opcode::mvmul) add_multiply(core.matrix, widths.input_bits, crossbars, energy);
  if (instruction.op == Opcode::xbwrite) {
    const Crossbar& crossbar = core.matrix.crossbar;
    energy.of(Component::crossbar_writes) = crossbar.write_energy_pj * crossbars * crossbar.rows * crossbar.columns;
  }
  return energy;
}

ByComponent static_power_mw(const Arch& arch, int64_t cores) {
  const MatrixUnit& unit = arch.core.matrix;
  const double crossbars = static_cast<double>(cores) * unit.crossbars;
  ByComponent power;
  power.of(Component::control) = cores * arch.core.control.static_power_mw;
  power.of(Component::dac) = crossbars * unit.dac.count * unit.dac.static_power_mw;
  power.of(Component::sample_hold) = crossbars * unit.sample_hold.static_power_mw;
  power.of(Component::adc) = crossbars * unit.adc.count * unit.adc.static_power_mw;
  power.of(Component::shift_adder) = crossbars * unit.adc.count * unit.shift_adder.static_power_mw;
  power.of(Component::matrix_buffers) =
      crossbars * (unit.input_buffer.static_power_mw + unit.output_buffer.static_power_mw);
  power.of(Component::vector) = cores * arch.core.vector.static_power_mw;
  power.of(Component::local_memory) = cores * arch.core.local_memory.static_power_mw;
  power.of(Component::global_memory) = arch.global_memory.static_power_mw;
  return power;
}

}  // namespace pimcycle
