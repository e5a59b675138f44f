"""The compiler's choices: limits of the chip, objectives, schedulers, and what it says about them."""

import itertools
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from command import call, refusal, result, settings
from random_networks import Network

REWRITING = {"core.matrix.crossbars": 8, "core.matrix.crossbar.write_latency_ns": 5000}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A first layer whose result waits for five more."""
    net = Network(np.random.default_rng(0), (8, 48, 48))
    x = first = net.conv(net.input, 16, (3, 3))
    for _ in range(4):
        x = net.unary("Relu", net.conv(x, 16, (3, 3)))
    gate = net.unary("Sigmoid", net.conv(net.global_pool(x), 16, (1, 1)))
    path = tmp_path_factory.mktemp("model") / "gated.onnx"
    onnx.save(net.model(net.node("Mul", [first, gate], first[1])), path)
    return path


def run(model, chip, *options):
    return result("run", model, "--arch", "tiny", *settings({"cores": 16, **chip}), *options)


def run_checked(model, folder, chip, *options):
    inputs = np.random.default_rng(1).normal(size=(12, 1, 8, 48, 48)).astype(np.float32)
    np.save(folder / "x.npy", inputs)
    done = run(model, chip, *options, "--input", folder / "x.npy", "--output", folder / "y.npy")
    runtime = onnxruntime.InferenceSession(model)
    expected = np.stack([runtime.run(None, {"x": one})[0] for one in inputs])
    np.testing.assert_allclose(np.load(folder / "y.npy"), expected, rtol=1e-3, atol=1e-4)
    assert done["verdict"] == "holds"
    return done


def chosen(done):
    (name,) = [one["name"] for one in done["explanation"]["candidates"] if one["fate"] == "chosen"]
    return name


def test_bounds_are_exact_and_above_the_floor(model):
    done = run(model, {})
    assert done["bounds"]["lower_ns"] == done["interval_ns"] == done["bounds"]["upper_ns"]
    assert 0 < done["floor_ns"] < done["interval_ns"]


def test_each_objective_wins_at_its_own_measure(model):
    fast, quick = run(model, {}), run(model, {}, "--objective", "latency")
    assert quick["pipeline_depth"] == 0 < fast["pipeline_depth"]
    assert quick["latency_ns"] < fast["latency_ns"]
    assert fast["interval_ns"] < quick["interval_ns"]


@pytest.mark.parametrize("key", ["cores", "core.matrix.crossbars"])
def test_doubling_the_hardware_never_costs_more_than_the_margin(model, key):
    intervals = [run(model, {key: count})["interval_ns"] for count in (8, 16, 32, 64, 128)]
    assert all(more <= 1.021 * fewer for fewer, more in itertools.pairwise(intervals))


def test_a_reorder_buffer_never_hurts(model):
    assert run(model, {"core.rob_size": 8})["interval_ns"] <= run(model, {})["interval_ns"]


def test_cores_share_the_loading_when_one_would_be_the_bottleneck(model, tmp_path):
    done = run_checked(model, tmp_path, {"cores": 64, "interconnect.memory_latency_ns": 400})
    alone = done["explanation"]["candidates"][0]["bounds"]["lower_ns"]
    assert "memory cores" in chosen(done)
    assert done["bounds"]["upper_ns"] < alone / 4


def test_a_candidate_that_runs_out_of_memory_yields_to_the_next(model, tmp_path):
    runs = [run_checked(model, tmp_path, {"core.local_memory.size": f"{size}KiB"}) for size in (14, 10, 8)]
    assert "core.local_memory.size" in runs[-1]["explanation"]["candidates"][0]["fate"]
    assert chosen(runs[-1]).startswith(("waiting data in global memory", "smallest tiles"))


def test_too_little_memory_names_the_layer_and_the_bytes(model):
    message = refusal("run", model, "--arch", "tiny", "--set", "core.local_memory.size=256")
    assert re.search(r"core.local_memory.size is 256 bytes.*'\w+' needs about \d+", message)


@pytest.mark.parametrize("key", ["core.instruction_memory", "global_memory.size"])
def test_other_limits_are_named(model, key):
    assert key in refusal("run", model, "--arch", "tiny", "--set", f"{key}=1000")


def test_a_network_too_large_is_refused_with_the_cores_that_hold_it(model):
    message = refusal("run", model, "--arch", "tiny", *settings({"cores": 1, "core.matrix.crossbars": 8}))
    needed = int(re.search(r"needs about (\d+) cores", message)[1])
    assert run(model, {"cores": needed, "core.matrix.crossbars": 8})["verdict"] == "holds"


def test_rewriting_is_spread_over_the_batch(model, tmp_path):
    chip = {"cores": 1, **REWRITING}
    one, four = run(model, chip), run_checked(model, tmp_path, chip, "--batch", 4)
    assert four["explanation"]["parts"] > 1
    assert four["throughput_per_s"] > one["throughput_per_s"]


def test_weights_steer_the_scheduler(model, tmp_path):
    weights = tmp_path / "weights.yaml"
    weights.write_text("stall: 0\norder: 1\n")
    weighted = run_checked(model, tmp_path, {}, "--scheduler", "weighted", "--scheduler-weights", weights)
    assert weighted["interval_ns"] == run(model, {}, "--scheduler", "uniform")["interval_ns"]
    assert weighted["interval_ns"] != run(model, {})["interval_ns"]


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        (["--scheduler", "min-stal"], None, "min-stall"),
        (["--scheduler", "weighted"], None, "--scheduler-weights"),
        (["--scheduler", "weighted", "--scheduler-weights", "absent.yaml"], None, "absent.yaml"),
        (["--scheduler", "weighted"], "order: 1\nstal: 2\n", "weights.yaml:2"),
        (["--scheduler", "weighted"], "stall: -1\n", "stall is -1"),
        ([], "stall: 1\n", "--scheduler weighted"),
    ],
)
def test_a_wrong_scheduler_is_refused(model, tmp_path, options, text, message):
    if text:
        (tmp_path / "weights.yaml").write_text(text)
        options = [*options, "--scheduler-weights", tmp_path / "weights.yaml"]
    assert message in refusal("run", model, "--arch", "tiny", *options)


def test_the_same_input_gives_the_same_files(model, tmp_path):
    for name in "ab":
        assert call("compile", model, "--arch", "tiny", "-o", tmp_path / name).returncode == 0
    files = sorted(file.name for file in (tmp_path / "a").iterdir())
    assert "core_0.pim" in files
    assert all((tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes() for file in files)


def test_dump_writes_each_stage(model, tmp_path):
    result("compile", model, "--arch", "tiny", "-o", tmp_path / "program", "--dump", tmp_path / "dump")
    assert '"conv0"' in (tmp_path / "dump" / "2-plan.txt").read_text()
    assert "mvmul" in (tmp_path / "dump" / "3-jobs.txt").read_text()


@pytest.mark.parametrize(
    ("operator", "shape", "memory"),
    [("Relu", (1, 1, 10007), "4KiB"), ("Relu", (1, 8, 16384), "8KiB"), ("GlobalAveragePool", (1, 150, 150), "16KiB")],
)
def test_long_rows_stream_through_a_small_memory(tmp_path, operator, shape, memory):
    net = Network(np.random.default_rng(0), shape)
    onnx.save(
        net.model(net.node(operator, [net.input], shape if operator == "Relu" else (1, 1, 1))), tmp_path / "m.onnx"
    )
    x = net.rng.normal(size=(1, *shape)).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    files = "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy"
    run(tmp_path / "m.onnx", {"core.local_memory.size": memory}, *files)
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npy"), np.maximum(x, 0) if operator == "Relu" else x.mean(), atol=1e-5
    )
