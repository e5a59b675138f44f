# PIMCOMP's chip A: 168 cores of 96 crossbars of 128x128
#
# Sun et al., arXiv 2411.09159, Table V [V], which gives no timing, energy or area.
format: 1
extends: isaac # assumed: ISAAC has the same counts
cores: 168 # [V]
core:
  matrix:
    crossbars: 96 # [V]
    crossbar: {rows: 128, columns: 128, cell_bits: 2} # [V]
