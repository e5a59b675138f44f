# Accuracy against ADC resolution and programming noise, beside energy.
#
#   pimcycle sweep configs/sweeps/digits.yaml -o digits-sweep
format: 1
arch: tiny
models:
  - model: ../../programs/digits/digits.onnx
    calibrate: ../../programs/digits/calibration.npy
    input: ../../programs/digits/images.npy
    labels: ../../programs/digits/labels.npy
set:
  values: analog
axes:
  core.matrix.adc.bits: {from: 5, to: 10}
  analog.programming_noise: [0, 0.02, 0.05]
pareto:
  minimize: energy_per_inference_pj
  maximize: accuracy
