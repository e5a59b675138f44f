# Four cores with round numbers, for learning and for working cycles out by hand
#
# No real chip: every figure is assumed.
format: 1
cores: 4
core:
  control: {fetch_power_mw: 0.5, decode_power_mw: 0.5, static_power_mw: 0.1, area_mm2: 0.01}
  matrix:
    crossbars: 32
    crossbar: {rows: 64, columns: 64, cell_bits: 4, read_latency_ns: 8, read_power_mw: 1, area_mm2: 0.0001}
    dac: {bits: 1, count: 64, dynamic_power_mw: 0.01, area_mm2: 0.000001}
    adc: {bits: 10, count: 16, dynamic_power_mw: 2, area_mm2: 0.001}
  vector: {width: 16, latency_cycles: 2, alu_energy_pj: 2, area_mm2: 0.01}
  local_memory:
    size: 256 KiB
    word_bytes: 32
    read_latency_cycles: 1
    write_latency_cycles: 1
    read_energy_pj: 10
    write_energy_pj: 10
    static_power_mw: 1
    area_mm2: 0.25
global_memory:
  size: 4 MiB
  word_bytes: 32
  read_latency_cycles: 10
  write_latency_cycles: 10
  read_energy_pj: 50
  write_energy_pj: 50
  static_power_mw: 2
  area_mm2: 2
interconnect:
  flit_bytes: 32
  base_latency_ns: 1
  hop_latency_ns: 1
  memory_latency_ns: 5
  hop_energy_pj: 5
  memory_energy_pj: 20
  router_area_mm2: 0.02
