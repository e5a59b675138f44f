// A chip, as plain validated data. Members are named as the keys of a chip file; the initialisers are the defaults.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pimcycle {

// The global memory, as an end of a link.
inline constexpr int kGlobalMemory = -10;

struct Precision {
  int64_t activation_bits = 8;
  int64_t weight_bits = 8;
  int64_t partial_sum_bits = 24;
};

struct Memory {
  int64_t size = 1 << 20;  // bytes
  int64_t word_bytes = 16;
  double period_ns = 1;
  int64_t read_latency_cycles = 8;  // for each word, in the memory's own cycles
  int64_t write_latency_cycles = 10;
  double read_energy_pj = 0;  // for each word
  double write_energy_pj = 0;
  double static_power_mw = 0;
  double area_mm2 = 0;
  int64_t banks = 1;           // these two are for the global memory only
  int64_t stripe_bytes = 256;  // addresses pass to the next bank after so many; a request goes to its first byte's bank
};

// One stage of a crossbar's read path. The figures are for one instance.
struct MatrixStage {
  int64_t latency_cycles = 1;
  double dynamic_power_mw = 0;
  double static_power_mw = 0;
  double area_mm2 = 0;
};

struct Converter : MatrixStage {
  int64_t bits = 1;
  int64_t count = 1;  // for each crossbar
};

struct Crossbar {
  int64_t rows = 128;
  int64_t columns = 128;
  int64_t cell_bits = 2;
  double read_latency_ns = 30;
  double read_power_mw = 0;
  double area_mm2 = 0;
  double write_latency_ns = 0;  // for each row; 0 means that crossbars cannot be rewritten
  double write_energy_pj = 0;   // for each cell
};

struct MatrixUnit {
  int64_t crossbars = 64;
  double period_ns = 1;
  bool pipelined = true;
  int64_t input_reads = 1;     // times that mvmul reads its input vector; pimsim-nn reads it 8 times
  bool pulsed_inputs = false;  // a step's magnitude bits are read one by one, and bit k is sampled 2^k times
  bool serial_adc = false;     // the ADC's latency is for each bit
  Crossbar crossbar;
  MatrixStage input_buffer{.latency_cycles = 0};
  Converter dac{{}, 1, 128};
  MatrixStage sample_hold;
  Converter adc{{}, 8, 1};
  MatrixStage shift_adder;
  MatrixStage output_buffer;
};

struct VectorUnit {
  int64_t width = 16;  // elements in one step
  int64_t latency_cycles = 8;
  double alu_energy_pj = 0;  // these three are for one step
  double register_read_energy_pj = 0;
  double register_write_energy_pj = 0;
  double static_power_mw = 0;
  double area_mm2 = 0;
};

// Fetch, decode, registers and scalar work. Each dynamic power is drawn for one cycle.
struct Control {
  double fetch_power_mw = 0;
  double decode_power_mw = 0;
  double register_read_power_mw = 0;
  double register_write_power_mw = 0;
  double scalar_power_mw = 0;
  double static_power_mw = 0;
  double area_mm2 = 0;
};

struct Core {
  double period_ns = 1;
  int64_t rob_size = 1;
  int64_t instruction_memory = 0;  // instructions; 0 means no limit
  Control control;
  MatrixUnit matrix;
  VectorUnit vector;
  Memory local_memory;
};

// What one flit costs between each pair of ends, as a pimsim-nn network file gives it.
struct LinkTable {
  int64_t cores = 0;
  std::vector<double> latency_ns;  // (cores + 1) squared
  std::vector<double> energy_pj;
  std::string hash;  // of its file

  size_t index(int source, int target) const { return end(source) * (cores + 1) + end(target); }
  size_t end(int id) const { return id == kGlobalMemory ? cores : id; }
};

enum class Topology {
  table,  // a latency for each pair, from `table` or else from the hops between them; links never contend
  bus,
  mesh,
  torus,
};

struct Interconnect {
  Topology topology = Topology::table;
  int64_t flit_bytes = 16;
  int64_t columns = 0;  // of the floor plan of one chip; 0 means as near to a square as can be
  double base_latency_ns = 2;
  double hop_latency_ns = 2;
  double memory_latency_ns = 10;
  double hop_energy_pj = 0;  // for each flit
  double memory_energy_pj = 0;
  double flit_ns = 1;           // for which a flit occupies a bus, or a link of a mesh or torus
  int64_t chips = 1;            // they share the cores evenly, in order of id, and are joined as a mesh
  double chip_latency_ns = 50;  // these three are for a link between chips
  double chip_flit_ns = 4;
  double chip_energy_pj = 0;
  bool charge_load_reply = true;  // in pimsim-nn the data of `ld` comes back for free
  double router_area_mm2 = 0;     // for each core
  std::string table_file;         // where `table` was read from
  int64_t table_memory_id = kGlobalMemory;
  std::shared_ptr<const LinkTable> table;
};

// What makes a crossbar's sums inexact, for analog values. Noise is a standard deviation, as a share of a cell's range.
struct Analog {
  bool differential = false;    // a cell is a pair of devices; otherwise weights are offset to be positive
  double adc_range = 1;         // the share of a column's largest current that the ADC spans
  int64_t adc_calibration = 0;  // inferences on which that largest current is measured; 0 takes the worst case
  double programming_noise = 0;
  double read_noise = 0;
  double drift_exponent = 0;  // conductance falls as drift_time_s ^ -drift_exponent
  double drift_spread = 0;    // of the exponent, between cells
  double drift_time_s = 1;
  bool drift_compensated = false;
  double stuck_low = 0;  // shares of all cells
  double stuck_high = 0;
};

struct Arch {
  std::string name;
  int64_t cores = 1;  // of all chips together
  Precision precision;
  Core core;
  Memory global_memory;
  Interconnect interconnect;
  Analog analog;
};

// Whole weights of `weight_bits` that lie side by side in one crossbar.
inline int64_t weights_across(const Crossbar& crossbar, int64_t weight_bits) {
  return crossbar.columns * crossbar.cell_bits / weight_bits;
}

}  // namespace pimcycle
