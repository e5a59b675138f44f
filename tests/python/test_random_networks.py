"""Random networks on random chips: right values, and a measured interval inside the proved bounds."""

import os

import numpy as np
import onnx
import onnxruntime
import pytest
from command import result, settings
from random_networks import pick, random_chip, random_network


@pytest.mark.parametrize("seed", range(int(os.environ.get("PIMCYCLE_SEEDS", "120"))))
def test_values_match_onnx_runtime_and_bounds_hold(seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = random_network(rng)
    onnx.save(model, tmp_path / "model.onnx")
    arch = ("--arch", "tiny", *settings(random_chip(rng)))
    compiled = result(
        *("compile", tmp_path / "model.onnx", *arch, "-o", tmp_path / "program"),
        *("--objective", pick(rng, "throughput", "throughput", "latency"), "--tiling", pick(rng, "search", "quick")),
        *("--scheduler", pick(rng, "min-stall", "uniform"), "--batch", pick(rng, 1, 1, 1, 3)),
    )
    plain = onnxruntime.SessionOptions()
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    runtime = onnxruntime.InferenceSession(tmp_path / "model.onnx", plain)
    inferences = 3 * (compiled["pipeline_depth"] + 2)  # enough to fill the pipeline, so that one can spoil another
    inputs = rng.normal(size=(inferences, *runtime.get_inputs()[0].shape)).astype(np.float32)
    np.save(tmp_path / "x.npy", inputs)
    outputs = [tmp_path / f"y{index}.npy" for index in range(len(model.graph.output))]

    run = result(
        *("run", tmp_path / "program", *arch, "--input", tmp_path / "x.npy"),
        *(part for output in outputs for part in ("--output", output)),
    )

    for output, expected in zip(
        outputs, zip(*(runtime.run(None, {"x": one}) for one in inputs), strict=True), strict=True
    ):
        np.testing.assert_allclose(np.load(output), np.stack(expected), rtol=1e-3, atol=1e-4)
    assert run["verdict"] == "holds"
    slack = 1e-9 if run["interval_exact"] else 0.01
    assert run["bounds"]["lower_ns"] * (1 - slack) <= run["interval_ns"] <= run["bounds"]["upper_ns"] * (1 + slack)
