# PIMCOMP's default chip on a 12 x 12 mesh, timed as pimsim-nn times it; the chip of the benchmarks
#
# The cores and memories follow the default configuration of sunxt99/PIMCOMP-NN, with no static power in the ADCs.
# The link latencies are assumed.
format: 1
cores: 144
core:
  matrix:
    crossbars: 64
    input_reads: 8
    crossbar: {rows: 128, columns: 128, cell_bits: 2, read_latency_ns: 7, read_power_mw: 22.24}
    dac: {bits: 1, count: 128}
    adc: {bits: 8, count: 16, latency_cycles: 20, dynamic_power_mw: 1.135}
  vector: {width: 32, latency_cycles: 4}
  local_memory: {size: 1 MiB, word_bytes: 64, read_latency_cycles: 20, write_latency_cycles: 30, static_power_mw: 1}
global_memory: {size: 1 MiB, word_bytes: 32, read_latency_cycles: 40, write_latency_cycles: 50, static_power_mw: 1}
interconnect:
  flit_bytes: 32
  base_latency_ns: 2
  hop_latency_ns: 2
  memory_latency_ns: 15
  hop_energy_pj: 46
  memory_energy_pj: 46
  charge_load_reply: false
