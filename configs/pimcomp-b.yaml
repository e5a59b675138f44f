# PIMCOMP's chip B: 138 cores of 128 crossbars of 128x128
#
# Sun et al., arXiv 2411.09159, Table V [V], which gives no timing, energy or area.
format: 1
extends: puma # assumed: PUMA has the same counts
cores: 138 # [V]
core:
  matrix:
    crossbars: 128 # [V]
    crossbar: {rows: 128, columns: 128, cell_bits: 2} # [V]
