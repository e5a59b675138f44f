# 200 variations on ISAAC for ResNet-18, whose file is named on the command line.
#
#   pimcycle sweep configs/sweeps/resnet18.yaml --set model=resnet18.onnx -o resnet18-sweep
format: 1
arch: isaac
set:
  core.rob_size: 1
  precision: {activation_bits: 8, weight_bits: 8, partial_sum_bits: 24}
axes:
  cores: [64, 100, 144, 196, 256]
  crossbar: # these move together, and keep the cells of a core the same
    - core.matrix: {crossbars: 96, crossbar.columns: 128}
    - core.matrix: {crossbars: 48, crossbar.columns: 256}
  core.matrix.adc.count: {from: 1, to: 16, factor: 2}
  core.local_memory.size: [64 KiB, 256 KiB]
  core.vector.width: [16, 64]
pareto:
  minimize: [interval_ns, area_mm2]
