#include "compiler/target/figures.h"

#include <algorithm>

#include "compiler/target/cost.h"

namespace pimcycle {
namespace {

using enum Component;

struct Effort {
  double time_ns = 0;
  ByComponent energy_pj;
};

Effort multiply(const Arch& arch, int64_t input_bits) {
  const Instruction instruction{.op = Opcode::mvmul, .a = static_cast<int32_t>(arch.precision.weight_bits)};
  const Widths widths{static_cast<int32_t>(input_bits), static_cast<int32_t>(arch.precision.partial_sum_bits)};
  Effort work{CostModel(arch).step(instruction, widths, 1).compute * arch.core.period_ns,
              step_energy_pj(arch, instruction, widths, 1)};
  work.energy_pj.of(control) = work.energy_pj.of(local_memory) = 0;
  return work;
}

double rate(double energy_pj, double time_ns) { return time_ns > 0 ? energy_pj / time_ns : 0; }

double busy_power_mw(const Memory& memory) {
  return std::max(rate(memory.read_energy_pj, memory.read_latency_cycles * memory.period_ns),
                  rate(memory.write_energy_pj, memory.write_latency_cycles * memory.period_ns));
}

}  // namespace

ByComponent area_mm2(const Arch& arch) {
  const MatrixUnit& matrix = arch.core.matrix;
  ByComponent per_crossbar;
  per_crossbar.of(crossbar) = matrix.crossbar.area_mm2;
  per_crossbar.of(dac) = matrix.dac.area_mm2 * matrix.dac.count;
  per_crossbar.of(sample_hold) = matrix.sample_hold.area_mm2 * matrix.crossbar.columns;
  per_crossbar.of(adc) = matrix.adc.area_mm2 * matrix.adc.count;
  per_crossbar.of(shift_adder) = matrix.shift_adder.area_mm2 * matrix.adc.count;
  per_crossbar.of(matrix_buffers) = matrix.input_buffer.area_mm2 + matrix.output_buffer.area_mm2;

  ByComponent per_core;
  per_core.add(per_crossbar, matrix.crossbars);
  per_core.of(control) = arch.core.control.area_mm2;
  per_core.of(vector) = arch.core.vector.area_mm2;
  per_core.of(local_memory) = arch.core.local_memory.area_mm2;
  per_core.of(interconnect) = arch.interconnect.router_area_mm2;

  ByComponent area;
  area.add(per_core, arch.cores);
  area.of(global_memory) = arch.global_memory.area_mm2;
  return area;
}

ByComponent peak_power_mw(const Arch& arch) {
  const Core& core = arch.core;
  // The difference between a long multiply and a short one leaves out the filling of the pipeline.
  constexpr int64_t kSteps = 120;
  const Effort few = multiply(arch, core.matrix.dac.bits);
  Effort many = multiply(arch, core.matrix.dac.bits * (1 + kSteps));
  many.energy_pj.add(few.energy_pj, -1);

  ByComponent per_core;
  per_core.add(many.energy_pj, rate(core.matrix.crossbars, many.time_ns - few.time_ns));
  per_core.of(control) = core.control.fetch_power_mw + core.control.decode_power_mw + core.control.scalar_power_mw +
                         core.control.register_read_power_mw + core.control.register_write_power_mw;
  per_core.of(vector) =
      rate(core.vector.alu_energy_pj + 2 * core.vector.register_read_energy_pj + core.vector.register_write_energy_pj,
           core.vector.latency_cycles * core.period_ns);
  per_core.of(local_memory) = busy_power_mw(core.local_memory);
  per_core.of(interconnect) = rate(arch.interconnect.hop_energy_pj, arch.interconnect.flit_ns);

  ByComponent power = static_power_mw(arch, arch.cores);
  power.add(per_core, arch.cores);
  power.of(global_memory) += busy_power_mw(arch.global_memory) * arch.global_memory.banks;
  return power;
}

Multiply multiply_on_one_crossbar(const Arch& arch) {
  const Effort work = multiply(arch, arch.precision.activation_bits);
  const Crossbar& array = arch.core.matrix.crossbar;
  return {work.time_ns, work.energy_pj.total(), 2 * array.rows * weights_across(array, arch.precision.weight_bits)};
}

}  // namespace pimcycle
