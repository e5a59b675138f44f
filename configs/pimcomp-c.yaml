# PIMCOMP's chip C: 16 chips of 4 cores, each with 8 crossbars of 512x1024
#
# Sun et al., arXiv 2411.09159, Table V [V], which gives no timing, energy or area.
format: 1
extends: isaac # assumed: all that is not given below
cores: 64 # [V]
core:
  rob_size: 8 # assumed: one for each crossbar
  matrix:
    crossbars: 8 # [V]
    crossbar:
      rows: 512 # [V]
      columns: 1024 # [V]
      cell_bits: 2 # [V]
      read_power_mw: 9.83 # assumed: ISAAC's for each cell
    dac: {count: 512} # assumed: one for each row
    adc: {count: 8, bits: 10} # assumed: one for 128 columns, and two more bits for four times the rows
  local_memory: {size: 512 KiB} # assumed
interconnect:
  chips: 16 # [V]
  chip_latency_ns: 0.625 # assumed: a pipelined link of 6.4 GB/s, as ISAAC's
  chip_flit_ns: 0.625
