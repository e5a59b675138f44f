# ISAAC: 168 tiles of 96 ReRAM crossbars, 16-bit values, modelled at 32 nm
#
# Shafiee et al., ISCA 2016, Table I, read from a transcription. A core is a tile. Figures marked [I] are from that
# table, divided among the instances; the others are marked as assumed. The table gives power while a part works, so a
# stage that takes one cycle of the 128 in a step is given 128 times that power.
format: 1
cores: 168 # [I]
precision:
  activation_bits: 16 # [I]
  weight_bits: 16 # [I]
  partial_sum_bits: 32 # assumed
core:
  period_ns: 0.8333333333333334 # [I] 1.2 GHz
  rob_size: 12 # assumed: a tile's 12 units work side by side
  matrix:
    crossbars: 96 # [I] 12 units of 8
    period_ns: 0.78125 # [I] 1.28 GS/s
    crossbar:
      rows: 128 # [I]
      columns: 128 # [I]
      cell_bits: 2 # [I]
      read_latency_ns: 97.65625 # [I] 100 ns, less the three one-cycle stages around it
      read_power_mw: 0.3072 # [I] 2.4 mW / 8, over those 100 ns
      area_mm2: 0.000025 # [I]
    input_buffer: {latency_cycles: 1, dynamic_power_mw: 19.84, area_mm2: 0.0002625} # [I] 1.24 mW / 8
    dac: {bits: 1, count: 128, dynamic_power_mw: 0.5, area_mm2: 1.66e-7} # [I] 4 mW / 1024
    sample_hold: {dynamic_power_mw: 0.00125, area_mm2: 3.9e-8} # [I] 10 uW / 1024
    adc: {bits: 8, count: 1, dynamic_power_mw: 2, area_mm2: 0.0012} # [I]
    shift_adder: {dynamic_power_mw: 0.025, area_mm2: 0.00003} # [I] 4 for 8 crossbars
    output_buffer: {latency_cycles: 0, static_power_mw: 0.02875, area_mm2: 0.00009625} # [I]; assumed always on
  vector: # [I] sigmoid, shift-and-add, max pool and output register: 2.65 mW
    width: 16 # assumed: one word of eDRAM
    latency_cycles: 1 # assumed
    alu_energy_pj: 2.208
    area_mm2: 0.0041
  local_memory: # [I] the eDRAM and its bus: 27.7 mW
    size: 64 KiB
    word_bytes: 32
    period_ns: 0.8333333333333334
    read_latency_cycles: 1 # assumed
    write_latency_cycles: 1 # assumed
    read_energy_pj: 23.08
    write_energy_pj: 23.08
    area_mm2: 0.173
global_memory: # what lies behind the four off-chip links
  size: 1 GiB # assumed
  word_bytes: 32
  period_ns: 1.25 # [I] 4 x 6.4 GB/s
  read_latency_cycles: 1
  write_latency_cycles: 1
  static_power_mw: 10400 # [I] the links; assumed always on
  area_mm2: 22.88 # [I] the links
interconnect:
  flit_bytes: 4 # [I]
  flit_ns: 0.8333333333333334 # assumed: one flit a cycle
  base_latency_ns: 0.8333333333333334 # assumed: the same, since the table topology charges every flit the whole latency
  hop_latency_ns: 0 # assumed: hidden by pipelining. For contention, set topology to mesh and this to one cycle
  memory_latency_ns: 0.15625 # [I] 4 x 6.4 GB/s
  hop_energy_pj: 8.75 # [I] a quarter of a router, 10.5 mW, over one cycle
  router_area_mm2: 0.03775 # [I]
analog: {adc_calibration: 16} # assumed: an 8-bit ADC is exact while currents stay below 256
