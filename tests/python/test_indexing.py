"""Ranks and scatters, with indices from constants and from data, against ONNX Runtime."""

import numpy as np
import pytest
from small_models import Model, normal


@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_takes_ties_and_masked_scores_once_each(runner, largest):
    x = np.round(normal(3, 6))
    x[0, 1:] = -np.inf
    model = Model(f"y, i = TopK<largest={largest}>(x, k)", {"x": x}, outputs="y i", k=[5])
    for got, want in zip(runner.outputs(model.proto, [x]), model.expected(), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_top_k_keeps_the_range_of_quantized_values(runner):
    model = Model("y, i = TopK(x, k)", {"x": np.float32([0.31, 0.9, 0.33, 0.1])}, outputs="y i", k=[3])
    samples = runner.saved("samples", model.inputs["x"])
    runner.check(model, "--values", "quantized", "--calibrate", samples, tolerance=0.01)


def check_quantized(runner, model, tolerance=0):
    samples = [part for name, x in model.inputs.items() for part in ("--calibrate", runner.saved(f"of_{name}", x))]
    runner.check(model, "--values", "quantized", *samples, tolerance=tolerance)


@pytest.mark.parametrize("chosen", [[1001, 502, 3, 77], [-20001, 502, 3, 77]])
def test_integer_constants_stay_exact_under_a_mask(runner, chosen):
    model = Model("y = Where(c, k, zero)", {"c": [True, True, False, True]}, k=chosen, zero=np.int64(0))
    check_quantized(runner, model)


@pytest.mark.parametrize("kind", [np.float32, np.int64])
def test_quantized_top_k_of_a_long_row_has_exact_indices(runner, kind):
    x = np.zeros(1000, kind)
    x[[501, 3, 998]] = [1001, 700, 1000 if kind is np.int64 else 300]
    check_quantized(runner, Model("v, y = TopK(x, k)", {"x": x}, k=[3]))


def test_quantized_top_k_takes_a_saturated_score_once(runner):
    check_quantized(runner, Model("v, y = TopK(x, k)", {"x": np.float32([1, -np.inf, 3, -np.inf])}, k=[4]))


@pytest.mark.parametrize(("width", "indices"), [(1, [0, 1, 2, 3]), (3, [2]), (3, [0, 1, 2, -1])])
def test_gathering_minds_only_the_infinities_that_it_picks(runner, width, indices):
    x = normal(4, width)
    x[:3, 0] = [-np.inf, np.nan, np.inf]
    model = Model("y = Gather(x, i)", {"x": x, "i": indices})
    np.testing.assert_array_equal(runner.outputs(model.proto, model.inputs.values())[0], model.expected()[0])


@pytest.mark.parametrize("indices", [[1], [1, 3, 0]])
@pytest.mark.parametrize("score", [0.5, -np.inf])
def test_quantized_gathering_keeps_masks(runner, indices, score):
    x = normal(4, 3)
    x[1, 0] = score
    check_quantized(runner, Model("g = Gather(x, i) y = Softmax(g)", {"x": x, "i": indices}), tolerance=0.05)


@pytest.mark.parametrize(
    ("nodes", "inputs", "constants", "cause"),
    [
        ("y = ScatterElements(x, i, u)", {"x": (3, 3), "i": [[0] * 3] * 2, "u": (1, 3)}, {}, "need [2, 3]"),
        ("y = ScatterND(x, i, u)", {"x": (3, 3), "u": (3, 2)}, {"i": [[0], [1]]}, "need [2, 3]"),
        ("y = ReverseSequence(x, n)", {"x": (3, 2)}, {"n": [1, -2]}, "from 0 to 3"),
        ("y, i = TopK(x, k)", {"x": (20000,)}, {"k": [20000]}, "past the limit"),
        ("y = ScatterND(x, i, u)", {"x": (10**5,), "i": [[0]] * 1000, "u": (1000,)}, {}, "past the limit"),
        ("y = ScatterND(x, i, u)", {"x": (4,), "u": (20000,)}, {"i": [[0]] * 20000}, "past the limit"),
    ],
)
def test_malformed_and_huge_nodes_are_refused(runner, nodes, inputs, constants, cause):
    assert cause in runner.refusal(Model(nodes, inputs, **constants))


def test_experts_are_gated_by_their_ranks(runner):
    nodes = "s = Softmax(x) p, i = TopK(s, k) y = ScatterElements<axis=-1>(zeros, i, p)"
    runner.check(Model(nodes, {"x": (1, 5, 4)}, k=[2], zeros=np.zeros((1, 5, 4), np.float32)))


@pytest.mark.parametrize("reduction", ["none", "add", "mul", "max", "min"])
@pytest.mark.parametrize("varies", [False, True])
@pytest.mark.parametrize(
    ("operator", "indices", "updates"),
    [("ScatterND", [[2], [-4], [2], [2]], (4, 3)), ("ScatterElements", [[1, -1], [1, 0], [2, 3]], (3, 2))],
)
def test_scatters_with_repeated_indices(runner, operator, indices, updates, varies, reduction):
    inputs, constants = ({"i": indices}, {}) if varies else ({}, {"i": indices})
    nodes = f'y = {operator}<reduction="{reduction}">(x, i, u)'
    runner.check(Model(nodes, {"x": (4, 3), "u": updates} | inputs, 18, **constants))


def test_sequences_are_reversed_up_to_lengths_from_the_inputs(runner):
    runner.check(Model("y = ReverseSequence<batch_axis=0, time_axis=1>(x, n)", {"x": (3, 4, 2), "n": [4, 1, 3]}))


@pytest.mark.parametrize("nodes", ["y = ArgMax<axis=1>(x)", "y = ReduceMean<axes=[1]>(x)", "y = ReduceMin(x)"])
def test_a_long_row_is_folded_as_vectors(runner, nodes):
    chip = {"core.local_memory.size": "1MiB"}
    assert runner.check(Model(nodes, {"x": (2, 17001)}), chip=chip)["program_length"] < 17001
