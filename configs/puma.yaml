# PUMA: 138 tiles of 128 ReRAM crossbars, 16-bit values, modelled at 32 nm
#
# Ankit et al., ASPLOS 2019 [P], with the parts from include/constants.py of Aayush-Ankit/puma-simulator [S]. A core
# here is a tile: its 8 cores of 2 matrix units of 8 crossbars. A stage that works for a whole step of 128 conversions
# but takes one cycle here is given 128 times its power.
format: 1
cores: 138 # [P]
precision:
  activation_bits: 16 # [P]
  weight_bits: 16 # [P]
  partial_sum_bits: 32 # assumed
core:
  period_ns: 1 # [P]
  rob_size: 8 # assumed: a tile's 8 cores work side by side
  control: # [S] for 8 cores: instruction memory, control and registers (1 KB assumed); and the tile's control
    fetch_power_mw: 1.3
    decode_power_mw: 0.25
    register_read_power_mw: 0.33
    static_power_mw: 3.16
    area_mm2: 0.0704
  matrix:
    crossbars: 128 # [P]
    crossbar:
      rows: 128 # [P]
      columns: 128 # [P]
      cell_bits: 2 # [P]
      read_latency_ns: 133 # fitted to the 2,304 ns of a multiply [P]
      read_power_mw: 0.2887 # [S] 0.3 mW for 128 ns
      area_mm2: 0.000025 # [S]
    input_buffer: {latency_cycles: 1, dynamic_power_mw: 0.2125, static_power_mw: 0.005, area_mm2: 0.0000975} # [S] / 8
    dac: {bits: 1, count: 128, dynamic_power_mw: 0.4488, static_power_mw: 0.000390625, area_mm2: 1.67e-7} # [S]
    sample_hold: {dynamic_power_mw: 0.001117, static_power_mw: 0.000124, area_mm2: 3.9e-8} # [S]
    adc: {bits: 8, count: 1, dynamic_power_mw: 1.8, static_power_mw: 0.2, area_mm2: 0.0012} # [S]; the count is assumed
    shift_adder: {dynamic_power_mw: 0.065, static_power_mw: 0.005, area_mm2: 0.00006} # [S], with the output buffer / 8
    output_buffer: {latency_cycles: 0, static_power_mw: 0.005, area_mm2: 0.0000975} # [S] / 8
  vector: # [S] 8 ALUs and activation units; one lane in each core is assumed
    width: 8
    latency_cycles: 1
    alu_energy_pj: 13.65
    static_power_mw: 1.744
    area_mm2: 0.03466
  local_memory: # [S] the eDRAM with its bus, controller and counters
    size: 64 KiB # [P]
    word_bytes: 32
    read_latency_cycles: 2
    write_latency_cycles: 2
    read_energy_pj: 23.3
    write_energy_pj: 23.3
    static_power_mw: 1.48
    area_mm2: 0.189
global_memory: # what lies behind the off-chip links
  size: 1 GiB # assumed
  word_bytes: 32
  read_latency_cycles: 5 # [S] 6.4 GB/s
  write_latency_cycles: 5
  static_power_mw: 10400 # [S] the links; assumed always on
  area_mm2: 22.88 # [S] the links
interconnect:
  flit_bytes: 4 # assumed, as ISAAC's
  base_latency_ns: 1 # assumed: one flit a cycle, since the table topology charges every flit the whole latency
  hop_latency_ns: 0 # assumed: hidden by pipelining. For contention, set topology to mesh and this to one cycle
  memory_latency_ns: 0.625 # [S] 6.4 GB/s
  hop_energy_pj: 12.87 # [S] a quarter of a router of 8 ports, over one cycle
  router_area_mm2: 0.0334 # [S] the same, and the receive buffer
analog: {adc_calibration: 16} # assumed: an 8-bit ADC is exact while currents stay below 256
