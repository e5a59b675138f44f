#include "compiler/target/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/check.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

constexpr std::array<std::string_view, 4> kTopologyNames = {"table", "bus", "mesh", "torus"};
constexpr double kMaxSide = 1 << 16;
constexpr double kMaxLatency = 1e6;
constexpr double kMinPeriod = 1e-3;

using Table = std::vector<Parameter>;

void add(Table& table, const std::string& prefix, std::initializer_list<Parameter> rows) {
  for (const Parameter& row : rows) table.emplace_back(row).key.insert(0, prefix);
}

// clang-format off
void add_memory(Table& table, const std::string& prefix, Memory& memory, double max_size) {
  add(table, prefix, {
      {"size", &memory.size, "Capacity", 1, max_size},
      {"word_bytes", &memory.word_bytes, "Bytes in one access", 1, kMaxSide},
      {"period_ns", &memory.period_ns, "Its own clock", kMinPeriod, kMaxLatency},
      {"read_latency_cycles", &memory.read_latency_cycles, "For each word, in its own cycles", 0, kMaxLatency},
      {"write_latency_cycles", &memory.write_latency_cycles, "For each word, in its own cycles", 0, kMaxLatency},
      {"read_energy_pj", &memory.read_energy_pj, "For each word"},
      {"write_energy_pj", &memory.write_energy_pj, "For each word"},
      {"static_power_mw", &memory.static_power_mw, "Drawn all the time"},
      {"area_mm2", &memory.area_mm2, "Follows `size`"},
  });
}

void add_stage(Table& table, const std::string& prefix, MatrixStage& stage) {
  add(table, prefix, {
      {"latency_cycles", &stage.latency_cycles, "In cycles of the matrix unit", 0, kMaxLatency},
      {"dynamic_power_mw", &stage.dynamic_power_mw, "Of one instance, while it works"},
      {"static_power_mw", &stage.static_power_mw, "Of one instance"},
      {"area_mm2", &stage.area_mm2, "Of one instance"},
  });
}

void add_converter(Table& table, const std::string& prefix, Converter& converter) {
  add(table, prefix, {
      {"bits", &converter.bits, "Resolution", 1, 32},
      {"count", &converter.count, "For each crossbar", 1, kMaxSide},
  });
  add_stage(table, prefix, converter);
}

void add_matrix(Table& table, const std::string& prefix, MatrixUnit& matrix) {
  add(table, prefix, {
      {"crossbars", &matrix.crossbars, "In each core", 1, kMaxSide},
      {"period_ns", &matrix.period_ns, "The matrix unit's clock", kMinPeriod, kMaxLatency},
      {"pipelined", &matrix.pipelined, "Whether one step is converted while the next is read"},
      {"pulsed_inputs", &matrix.pulsed_inputs, "Whether a step reads its magnitude bits one by one, sampling bit k 2^k times"},
      {"serial_adc", &matrix.serial_adc, "Whether the ADC takes its latency for each of its bits"},
      {"input_reads", &matrix.input_reads, "Times that `mvmul` reads its input; 8 in a pimsim-nn file", 1, 64},
  });
  Crossbar& crossbar = matrix.crossbar;
  add(table, prefix + "crossbar.", {
      {"rows", &crossbar.rows, "Inputs", 1, kMaxSide},
      {"columns", &crossbar.columns, "Cells in a row", 1, kMaxSide},
      {"cell_bits", &crossbar.cell_bits, "Bits that a cell stores", 1, 32},
      {"read_latency_ns", &crossbar.read_latency_ns, "Of one step", 0, kMaxLatency},
      {"read_power_mw", &crossbar.read_power_mw, "While it is read"},
      {"area_mm2", &crossbar.area_mm2, "Follows `rows` and `columns`"},
      {"write_latency_ns", &crossbar.write_latency_ns, "For each row; 0 if crossbars cannot be rewritten"},
      {"write_energy_pj", &crossbar.write_energy_pj, "For each cell"},
  });
  add_stage(table, prefix + "input_buffer.", matrix.input_buffer);
  add_converter(table, prefix + "dac.", matrix.dac);
  add_stage(table, prefix + "sample_hold.", matrix.sample_hold);
  add_converter(table, prefix + "adc.", matrix.adc);
  add_stage(table, prefix + "shift_adder.", matrix.shift_adder);
  add_stage(table, prefix + "output_buffer.", matrix.output_buffer);
}

void add_core(Table& table, Core& core) {
  add(table, "core.", {
      {"period_ns", &core.period_ns, "The core's clock; every time is a whole number of its cycles", kMinPeriod, kMaxLatency},
      {"rob_size", &core.rob_size, "Entries of the reorder buffer", 1, 1024},
      {"instruction_memory", &core.instruction_memory, "Instructions that a core holds; 0 for no limit"},
  });
  Control& control = core.control;
  add(table, "core.control.", {
      {"fetch_power_mw", &control.fetch_power_mw, "For one cycle of each instruction"},
      {"decode_power_mw", &control.decode_power_mw, "For one cycle of each instruction"},
      {"register_read_power_mw", &control.register_read_power_mw, "For one cycle of each read"},
      {"register_write_power_mw", &control.register_write_power_mw, "For one cycle of each write"},
      {"scalar_power_mw", &control.scalar_power_mw, "For one cycle of each scalar instruction"},
      {"static_power_mw", &control.static_power_mw, "Of control, registers, and the scalar and transfer units"},
      {"area_mm2", &control.area_mm2, "Of the same"},
  });
  add_matrix(table, "core.matrix.", core.matrix);
  VectorUnit& vector = core.vector;
  add(table, "core.vector.", {
      {"width", &vector.width, "Elements in one step", 1, kMaxSide},
      {"latency_cycles", &vector.latency_cycles, "Of one step", 0, kMaxLatency},
      {"alu_energy_pj", &vector.alu_energy_pj, "For each step"},
      {"register_read_energy_pj", &vector.register_read_energy_pj, "Twice for each step"},
      {"register_write_energy_pj", &vector.register_write_energy_pj, "For each step"},
      {"static_power_mw", &vector.static_power_mw, "Drawn all the time"},
      {"area_mm2", &vector.area_mm2, "Follows `width`"},
  });
  add_memory(table, "core.local_memory.", core.local_memory, 0x1p31);
}

void add_interconnect(Table& table, Interconnect& net) {
  add(table, "interconnect.", {
      {"topology", &net.topology, "`table` (links never contend), `bus`, `mesh` or `torus`"},
      {"flit_bytes", &net.flit_bytes, "Bytes in one flit", 1, kMaxSide},
      {"columns", &net.columns, "Of one chip's floor plan; 0 for the nearest to a square", 0, kMaxCores},
      {"base_latency_ns", &net.base_latency_ns, "Between two cores, beside the hops", 0, kMaxLatency},
      {"hop_latency_ns", &net.hop_latency_ns, "For each hop", 0, kMaxLatency},
      {"memory_latency_ns", &net.memory_latency_ns, "Between a core and the global memory", 0, kMaxLatency},
      {"hop_energy_pj", &net.hop_energy_pj, "For each flit and hop"},
      {"memory_energy_pj", &net.memory_energy_pj, "For each flit to or from the global memory"},
      {"flit_ns", &net.flit_ns, "For which a flit occupies a bus, or a link of a mesh or torus", 0, kMaxLatency},
      {"chips", &net.chips, "They share the cores evenly, and are joined as a mesh", 1, kMaxCores},
      {"chip_latency_ns", &net.chip_latency_ns, "Of a link between chips", 0, kMaxLatency},
      {"chip_flit_ns", &net.chip_flit_ns, "For which a flit occupies a link between chips", 0, kMaxLatency},
      {"chip_energy_pj", &net.chip_energy_pj, "For each flit on a link between chips"},
      {"charge_load_reply", &net.charge_load_reply, "Whether the data of `ld` pays for its way back; not in a pimsim-nn file"},
      {"router_area_mm2", &net.router_area_mm2, "For each core"},
      {"table_file", &net.table_file, "A pimsim-nn network file, in place of the latencies and energies above"},
      {"table_memory_id", &net.table_memory_id, "The global memory's number in that file", -1e9},
  });
}

}  // namespace

std::vector<Parameter> parameters_of(Arch& arch) {
  Table table;
  add(table, "", {
      {"name", &arch.name, "For reports; the file's name unless given"},
      {"cores", &arch.cores, "Of all chips together", 1, kMaxCores},
  });
  add(table, "precision.", {
      {"activation_bits", &arch.precision.activation_bits, "Width of activations", 1, 32},
      {"weight_bits", &arch.precision.weight_bits, "Width of weights", 1, 32},
      {"partial_sum_bits", &arch.precision.partial_sum_bits, "Width of the results of `mvmul` and their sums", 1, 32},
  });
  add_core(table, arch.core);
  add_memory(table, "global_memory.", arch.global_memory, 0x1p40);
  add(table, "global_memory.", {
      {"banks", &arch.global_memory.banks, "Each with a port of its own", 1, 1024},
      {"stripe_bytes", &arch.global_memory.stripe_bytes, "Addresses pass to the next bank after so many", 1},
  });
  add_interconnect(table, arch.interconnect);
  Analog& analog = arch.analog;
  add(table, "analog.", {
      {"differential", &analog.differential, "Whether a cell is a pair of devices; if not, weights are offset"},
      {"adc_range", &analog.adc_range, "Share of a column's largest current that the ADC spans", 1e-6, 1},
      {"adc_calibration", &analog.adc_calibration, "First inferences on which that is measured; 0 for the worst case"},
      {"programming_noise", &analog.programming_noise, "Deviation of a written cell, as a share of its range", 0, 1},
      {"read_noise", &analog.read_noise, "Deviation of a cell at each read, as a share of its range", 0, 1},
      {"drift_exponent", &analog.drift_exponent, "Conductance falls as `drift_time_s` to minus this power", 0, 1},
      {"drift_spread", &analog.drift_spread, "Deviation of that exponent between cells", 0, 1},
      {"drift_time_s", &analog.drift_time_s, "Since the cells were written", 1, 1e10},
      {"drift_compensated", &analog.drift_compensated, "Whether the mean drift is divided out before the ADC"},
      {"stuck_low", &analog.stuck_low, "Share of cells stuck at the lowest conductance", 0, 1},
      {"stuck_high", &analog.stuck_high, "Share of cells stuck at the highest conductance", 0, 1},
  });
  return table;
}
// clang-format on

std::string_view Parameter::unit() const {
  return key.ends_with(".size") ? "bytes" : std::string_view(key).substr(key.find_last_of("._") + 1);
}

Value Parameter::get() const {
  if (const auto* integer = std::get_if<int64_t*>(&member)) return **integer;
  if (const auto* real = std::get_if<double*>(&member)) return **real;
  if (const auto* flag = std::get_if<bool*>(&member)) return **flag;
  if (const auto* words = std::get_if<std::string*>(&member)) return **words;
  return kTopologyNames[static_cast<size_t>(*std::get<Topology*>(member))];
}

void Parameter::set(std::string_view text) const {
  const auto in_range = [&](auto value) {
    if (value >= min && value <= max) return value;
    throw InputError(fmt::format("{} is out of range; give a value from {} to {}", in_quotes(text), min, max));
  };
  located(key, [&] {
    if (const auto* integer = std::get_if<int64_t*>(&member)) {
      **integer = in_range(parse_integer(text, unit()));
    } else if (const auto* real = std::get_if<double*>(&member)) {
      **real = in_range(parse_real(text, unit()));
    } else if (const auto* flag = std::get_if<bool*>(&member)) {
      **flag = parse_boolean(text);
    } else if (const auto* words = std::get_if<std::string*>(&member)) {
      **words = text;
    } else {
      *std::get<Topology*>(member) = static_cast<Topology>(choice_of(text, kTopologyNames));
    }
  });
}

const Parameter& find_parameter(const std::vector<Parameter>& parameters, std::string_view key) {
  const auto found = std::ranges::find(parameters, key, &Parameter::key);
  if (found != parameters.end()) return *found;
  std::vector<std::string> keys;
  for (const Parameter& parameter : parameters) {
    if (parameter.key.starts_with(std::string(key) + ".")) {
      throw InputError(fmt::format("{} is a group of keys, such as {}; give those", key, parameter.key));
    }
    keys.push_back(parameter.key);
  }
  throw InputError(fmt::format("a chip has no key {}; {}", in_quotes(key), suggestion(key, keys)));
}

}  // namespace pimcycle
