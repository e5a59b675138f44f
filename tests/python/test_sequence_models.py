"""Transformers and recurrent networks, against ONNX Runtime."""

import numpy as np
import pytest
from command import refusal
from small_models import Model, normal

SPELLED_OUT = """
    e = Gather(table, ids)
    mean = ReduceMean<axes=[-1]>(e) centred = Sub(e, mean) square = Pow(centred, two)
    variance = ReduceMean<axes=[-1]>(square) padded = Add(variance, epsilon) deviation = Sqrt(padded)
    n = Div(centred, deviation)
    all = MatMul(n, qkv) cube = Reshape(all, heads) front = Transpose<perm=[2,0,3,1,4]>(cube)
    q, k, v = Split<axis=0>(front) kt = Transpose<perm=[0,1,2,4,3]>(k) scores = MatMul(q, kt)
    seen = Cast<to=1>(mask) unseen = Sub(one, seen) hide = Mul(unseen, lowest) masked = Add(scores, hide)
    p = Softmax(masked) mixed = MatMul(p, v) back = Transpose<perm=[0,1,3,2,4]>(mixed) flat = Reshape(back, rows)
    sum = Add(flat, e) normal = LayerNormalization(sum, gain, gain) wide = MatMul(normal, qkv)
    scaled = Div(wide, root) erf = Erf(scaled) gate = Add(erf, one) y = Mul(wide, gate)
"""


def encoder():
    inputs = {"ids": [[3, 49, -1, 0, 7, 7]], "mask": [[1, 1, 1, 1, 0, 0]]}
    scalars = {"two": 2.0, "one": 1.0, "epsilon": 1e-5, "root": 2**0.5, "lowest": -3.4e38}
    weights = {"table": (50, 16), "qkv": normal(16, 48) / 6, "gain": (16,)}
    return Model(SPELLED_OUT, inputs, heads=[1, 6, 3, 2, 8], rows=[1, 6, 16], **scalars, **weights)


def test_spelled_out_encoder_with_integer_inputs(runner):
    runner.check(encoder())


@pytest.mark.parametrize(("bits", "tolerance"), [(8, 0.2), (16, 0.01)])
def test_quantized_encoder_still_masks(runner, bits, tolerance):
    model = encoder()
    samples = [part for name, array in model.inputs.items() for part in ("--calibrate", runner.saved(name, array))]
    chip = {"precision.activation_bits": bits, "precision.weight_bits": bits, "precision.partial_sum_bits": 32}
    runner.check(model, "--values", "quantized", *samples, chip=chip, tolerance=tolerance)


def test_indices_from_the_inputs_may_pick_from_activations(runner):
    nodes = "last = ArgMax<axis=0>(ids) y = Gather<axis=1>(x, last) z = GatherElements(table, ids)"
    runner.check(Model(nodes, {"x": (2, 4, 3), "ids": [1, -2, 4, 0]}, outputs="y z", table=(5,)))


def test_an_index_outside_the_table_is_refused(runner):
    model = Model("y = Gather(table, ids)", {"ids": [1, 5]}, table=(5, 4))
    command = runner.command(model.proto, "--input", runner.saved("ids", model.inputs["ids"]))
    assert "index 5, but its table has 5 rows" in refusal(*command)


@pytest.mark.parametrize("mask", [np.tri(5, dtype=bool)[::-1].copy(), normal(5, 5)])
def test_fused_decoder_layer(runner, mask):
    nodes = """n = RMSNormalization(x, gain) q = MatMul(n, wq) k = MatMul(n, wk)
               r = RotaryEmbedding<num_heads=4>(q, cos, sin, positions)
               a = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1>(r, k, k, mask) y = Gelu(a)"""
    inputs = {"x": (1, 5, 16), "mask": mask, "positions": [[0, 1, 2, 5, 7]]}
    runner.check(Model(nodes, inputs, 23, gain=(16,), wq=(16, 16), wk=(16, 8), cos=(8, 2), sin=(8, 2)))


@pytest.mark.parametrize(
    ("cell", "gates"), [("RNN<", 1), ("GRU<", 3), ("GRU<linear_before_reset=1, ", 3), ("LSTM<", 4)]
)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_recurrent_layers(runner, cell, gates, direction):
    ways = 2 if direction == "bidirectional" else 1
    nodes = f'y, last = {cell}hidden_size=3, direction="{direction}">(x, w, r, b, lengths, h)'
    weights = {"w": (ways, 3 * gates, 5), "r": (ways, 3 * gates, 3), "b": (ways, 6 * gates)}
    runner.check(
        Model(nodes, {"x": (4, 2, 5), "h": (ways, 2, 3)}, outputs="y last", lengths=np.int32([4, 2]), **weights)
    )


def test_products_of_two_activations_use_no_crossbar(runner):
    model = Model('y = Einsum<equation="bik,bjk->bij">(p, q)', {"p": (2, 3, 8), "q": (2, 4, 8)})
    assert runner.check(model)["crossbars_used"] == 0


@pytest.mark.parametrize("objective", ["throughput", "latency"])
def test_steps_share_their_crossbars_where_each_cannot_have_its_own(runner, objective):
    weights = {"w": 0.2 * normal(1, 96, 8), "r": 0.2 * normal(1, 96, 24), "b": (1, 192)}
    model = Model("y = LSTM<hidden_size=24>(x, w, r, b)", {"x": (30, 1, 8)}, **weights)
    crossbar = {"core.matrix.crossbar.rows": 16, "core.matrix.crossbar.columns": 128}
    report = runner.check(model, "--objective", objective, chip={"cores": 3, "core.matrix.crossbars": 4, **crossbar})
    assert report["crossbars_used"] <= 12


@pytest.mark.parametrize("seed", range(12))
def test_a_convolution_that_recurs_streams_through_one_set_of_crossbars(runner, seed):
    rng = np.random.default_rng(seed)
    channels, size, kernel = rng.integers(4, 20), rng.integers(2, 9), rng.choice([1, 3])
    steps = [f"c{i} = Conv<pads={[int(kernel) // 2] * 4}>(x{i}, w, b) x{i + 1} = Tanh(c{i})" for i in range(24)]
    weights = normal(channels, channels, kernel, kernel) / (kernel * channels)
    model = Model(
        " ".join(steps), {"x0": (1, channels, size, size)}, outputs="x24", w=np.float32(weights), b=(channels,)
    )
    chip = {"cores": 4, "core.matrix.crossbars": 5, "core.matrix.crossbar.rows": 16, "core.rob_size": 1 + seed % 3}
    images = normal(40, 1, channels, size, size)
    [got] = runner.outputs(model.proto, [images], chip=chip | {"core.matrix.crossbar.columns": 256})
    for image, result in zip(images[::13], got[::13], strict=True):
        model.inputs["x0"] = image
        np.testing.assert_allclose(result, model.expected()[0], atol=1e-4)
