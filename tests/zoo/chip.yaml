# Large enough to hold each model of the zoo: 537 million weights of 8 bits. No real chip.
extends: tiny
cores: 256
core:
  matrix:
    crossbars: 64
    crossbar: {rows: 256, columns: 256, cell_bits: 4}
    dac: {count: 256}
    adc: {bits: 12}
  vector: {width: 64}
  local_memory: {size: 2 MiB, word_bytes: 64}
global_memory: {size: 256 MiB}
