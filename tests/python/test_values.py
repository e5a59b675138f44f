"""Quantized and analog values of compiled programs."""

import json

import numpy as np
import pytest
from command import ROOT, refusal, result, settings
from numpy.lib.stride_tricks import sliding_window_view
from small_models import Model, normal

DIGITS = ROOT / "programs/digits"
SMALL_CROSSBARS = {"core.matrix.crossbar.rows": 16, "core.matrix.dac.count": 16}  # so that partial sums are added


def convolve(image, weights, pad):
    padded = np.pad(image, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    return np.einsum("niyxhw,oihw->noyx", sliding_window_view(padded, weights.shape[2:], axis=(2, 3)), weights)


def shift_right(numbers, bits):
    """Rounds halves to even, and saturates at 8 bits."""
    half = 1 << (bits - 1)
    return np.clip((numbers + half - 1 + (numbers >> bits & 1)) >> bits, -128, 127)


def to_levels(reals, scale, bits=8):
    return np.clip(np.rint(np.float64(reals) / scale), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1).astype(np.int64)


def test_a_model_with_quantize_pairs_equals_integer_arithmetic(runner):
    rng = np.random.default_rng(0)
    w, m = rng.integers(-100, 100, (4, 3, 3, 3), np.int8), rng.integers(-128, 128, (36, 5), np.int8)
    b, exponents = rng.integers(-2000, 2000, 4, np.int32), np.array([6, 7, 8, 7])
    nodes = """xq = QuantizeLinear(x, sx, zero) xd = DequantizeLinear(xq, sx, zero)
               wd = DequantizeLinear<axis=0>(w, sw) bd = DequantizeLinear<axis=0>(b, sb)
               c = Conv<pads=[1,1,1,1]>(xd, wd, bd) r = Relu(c) rq = QuantizeLinear(r, sr, zero)
               rd = DequantizeLinear(rq, sr, zero) p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(rd) f = Flatten(p)
               md = DequantizeLinear(m, sm) g = MatMul(f, md) q = QuantizeLinear(g, sy, zero)
               y = DequantizeLinear(q, sy, zero)"""
    scales = {"sx": 2**-5, "sr": 2**-4, "sm": 2**-7, "sy": 2**-2, "sw": np.float32(2.0**-exponents)}
    x = normal(8, 3, 6, 6)
    model = Model(nodes, {"x": x}, w=w, m=m, b=b, zero=np.int8(0), sb=scales["sw"] / 32, **scales)

    sums = convolve(to_levels(x, 2**-5), w.astype(np.int64), 1) + b[:, None, None]
    features = shift_right(np.maximum(sums, 0), exponents[:, None, None] + 5 - 4)
    pooled = features.reshape(8, 4, 3, 2, 3, 2).max(axis=(3, 5)).reshape(8, 36)
    expected = shift_right(pooled @ m, 4 + 7 - 2) / 4
    assert (features == 127).any()
    (got,) = runner.outputs(model.proto, [x], "--values", "quantized", chip=SMALL_CROSSBARS)
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(model.expected()[0], expected)


def integer_convolution(levels, scale, weights, bias, output_scale):
    """As docs/values.md gives it, for 8-bit values and 24-bit sums."""
    weight_scales = np.abs(np.float64(weights)).max(axis=(1, 2, 3)) / 127
    sums = convolve(levels, to_levels(weights, weight_scales[:, None, None, None]), 1)
    sums += to_levels(bias, scale * weight_scales, 24)[:, None, None]
    factors = scale * weight_scales / output_scale
    shift = int(np.floor(np.log2((2**23 - 1) / factors.max())))
    return shift_right(sums * to_levels(factors, 2.0**-shift, 24)[:, None, None], shift)


def test_a_calibrated_residual_block_equals_integer_arithmetic(runner):
    constants = {"u": normal(4, 4, 3, 3) / 6, "v": normal(4, 4, 3, 3, seed=1) / 6, "b": normal(4)}
    nodes = "c = Conv<pads=[1,1,1,1]>(x, u, b) r = Relu(c) d = Conv<pads=[1,1,1,1]>(r, v, b) y = Add(d, x)"
    model = Model(nodes, {"x": (2, 4, 5, 5)}, outputs="y r", **constants)
    options = ["--calibrate", runner.saved("samples", normal(3, 2, 4, 5, 5) / 2), "-o", runner.folder / "program"]
    got, _ = runner.outputs(model.proto, model.inputs.values(), "--values", "quantized", *options, chip=SMALL_CROSSBARS)

    manifest = json.loads((runner.folder / "program/manifest.json").read_text())
    outer, inner = (output["scale"] for output in manifest["outputs"])
    x = to_levels(model.inputs["x"], outer)
    r = np.maximum(integer_convolution(x, outer, constants["u"], constants["b"], inner), 0)
    y = np.clip(integer_convolution(r, inner, constants["v"], constants["b"], outer) + x, -128, 127)
    np.testing.assert_array_equal(got, np.float32(y * outer))


@pytest.mark.parametrize(
    "nodes",
    [
        "a = Clip(c, zero, six) y = GlobalAveragePool(a)",
        "a = HardSwish(c) y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(a)",
        "p = GlobalAveragePool(c) s = Sigmoid(p) y = Mul(c, s)",
        "t = Tanh(c) y = Concat<axis=1>(t, x)",
        "y = LayerNormalization<axis=2>(c, six)",
    ],
)
@pytest.mark.parametrize(("bits", "sum_bits", "tolerance"), [(8, 24, 0.07), (8, 14, 0.07), (16, 16, 0.005)])
def test_quantized_values_stay_near_ideal_ones(runner, nodes, bits, sum_bits, tolerance):
    weights = normal(6, 4, 3, 3) * np.float32([0, 1e-9, 0.1, 0.3, 0.3, 0.4])[:, None, None, None]  # two dead channels
    model = Model(
        f"c = Conv<pads=[1,1,1,1]>(x, w, b) {nodes}", {"x": (1, 4, 6, 6)}, w=weights, b=(6,), zero=0.0, six=6.0
    )
    chip = {"precision.activation_bits": bits, "precision.weight_bits": bits, "precision.partial_sum_bits": sum_bits}
    samples = runner.saved("samples", model.inputs["x"])
    runner.check(model, "--values", "quantized", "--calibrate", samples, chip=chip, tolerance=tolerance)


class TestDigits:
    RUN = ("run", DIGITS / "digits.onnx", "--arch", "tiny")

    def classify(self, *options, chip=None):
        data = ["--calibrate", DIGITS / "calibration.npy", "--input", DIGITS / "images.npy"]
        return result(*self.RUN, *data, "--labels", DIGITS / "labels.npy", *settings(chip or {}), *options)

    def test_eight_bits_lose_at_most_one_point(self):
        ideal, quantized = self.classify(), self.classify("--values", "quantized")
        assert ideal["accuracy"] > 0.95
        assert quantized["accuracy"] >= ideal["accuracy"] - 0.01
        assert all(
            0 < layer["relative_error"] < 0.05
            for layer in quantized["layers"]
            if layer["kind"] in ("Conv", "Gemm", "Relu")
        )

    def test_analog_without_errors_equals_quantized_bit_for_bit(self, tmp_path):
        for values in ("quantized", "analog"):
            self.classify("--values", values, "--output", tmp_path / f"{values}.npy")
        assert (tmp_path / "quantized.npy").read_bytes() == (tmp_path / "analog.npy").read_bytes()

    def test_errors_are_seeded_and_cost_accuracy(self):
        noisy = {"analog.programming_noise": 0.1, "analog.read_noise": 0.02}
        first, again, other = (self.classify("--values", "analog", "--seed", seed, chip=noisy) for seed in (1, 1, 2))
        assert first == again
        assert first["relative_error"] != other["relative_error"]
        assert first["accuracy"] < 0.9

    def test_values_never_change_a_time(self):
        plain, analog = result(*self.RUN), self.classify("--values", "analog")
        assert all(plain[key] == analog[key] for key in ("interval_ns", "latency_ns", "program_length", "bounds"))

    def test_quantized_values_without_scales_are_refused(self):
        assert "--calibrate" in refusal(*self.RUN, "--input", DIGITS / "images.npy", "--values", "quantized")

    def test_inputs_of_another_shape_are_refused(self):
        assert "it needs [1, 1, 8, 8]" in refusal(*self.RUN, "--input", DIGITS / "labels.npy")
        assert "calibration: input" in refusal(*self.RUN, "--calibrate", DIGITS / "labels.npy")
