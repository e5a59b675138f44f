# IBM HERMES: 64 phase-change cores of 256x256 with 8-bit inputs and outputs, measured at 14 nm
#
# Le Gallo et al., Nature Electronics 2023, from its abstract [H]. The figures marked [F] are fitted to its 63.1 TOPS and
# 9.76 TOPS/W with one-phase reads, with all the energy given to the crossbar. For four-phase reads, 16.1 TOPS at
# 2.48 TOPS/W, set read_latency_ns to 516 and read_power_mw to 102.4. No area is given.
format: 1
cores: 64 # [H]
precision:
  activation_bits: 8 # [H]
  weight_bits: 8 # assumed: one analog cell holds one weight
  partial_sum_bits: 24 # assumed
core:
  matrix:
    crossbars: 1 # [H]
    crossbar:
      rows: 256 # [H]
      columns: 256 # [H]
      cell_bits: 8 # assumed
      read_latency_ns: 128 # [F] with five assumed one-cycle stages, 133 ns
      read_power_mw: 104.9 # [F]
    dac: {bits: 8, count: 256} # assumed: the whole input in one step
    adc: {bits: 8, count: 256} # [H]
  vector: {width: 32, latency_cycles: 1} # assumed, as are the memories and links, which are given no energy
  local_memory: {size: 256 KiB, word_bytes: 32, read_latency_cycles: 1, write_latency_cycles: 1}
global_memory: {size: 64 MiB, word_bytes: 32, read_latency_cycles: 2, write_latency_cycles: 2}
interconnect: {flit_bytes: 32, base_latency_ns: 1, hop_latency_ns: 1, memory_latency_ns: 5}
analog:
  differential: true # assumed
  adc_calibration: 16 # assumed
