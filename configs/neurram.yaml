# NeuRRAM: 48 RRAM cores with pulsed inputs, measured at 130 nm
#
# Wan et al., Nature 2022 [N], by way of CiMLoop's model of it (mit-emze/cimloop, wan_nature_2022) [C]. The five figures
# marked [F] are fitted to the measured rate and efficiency at 1/3, 4/6 and 8/10 input/output bits; docs/chips.md holds
# the model against the other five points. For one of them, set precision.activation_bits and core.matrix.adc.bits.
# No area is given.
format: 1
cores: 48 # [N]
precision:
  activation_bits: 4
  weight_bits: 4 # [C]
  partial_sum_bits: 16 # assumed
core:
  matrix:
    crossbars: 1 # [N]
    pipelined: false # [C]
    pulsed_inputs: true # [C]
    serial_adc: true # [C]
    crossbar:
      rows: 128 # [N] 256 rows, two cells a weight
      columns: 256 # [N]
      cell_bits: 4 # [C]
      read_latency_ns: 674 # [F]
      read_power_mw: 1.638 # [F]
    dac: {bits: 4, count: 128, latency_cycles: 0} # [C] three bits and the sign a phase
    sample_hold: {latency_cycles: 118} # [F]; the fit gives it no power
    adc: {bits: 6, count: 256, latency_cycles: 230, dynamic_power_mw: 0.002229} # latency and power [F]
    shift_adder: {latency_cycles: 0}
    output_buffer: {latency_cycles: 0}
  vector: {width: 32, latency_cycles: 1} # assumed, as are the memories and links, which are given no energy
  local_memory: {size: 256 KiB, word_bytes: 32, read_latency_cycles: 1, write_latency_cycles: 1}
global_memory: {size: 64 MiB, word_bytes: 32, read_latency_cycles: 2, write_latency_cycles: 2}
interconnect: {flit_bytes: 32, base_latency_ns: 1, hop_latency_ns: 1, memory_latency_ns: 5}
analog:
  differential: true # [N]
  adc_calibration: 16 # assumed
