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
