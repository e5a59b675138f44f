import csv
import json
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pimcycle
import pytest
from command import PIMCYCLE, ROOT, call, refusal, result

DIGITS = ROOT / "programs/digits"
GRID = """axes:
  cores: [4, 2, 1]
  core.matrix.adc.count: [16, 1]
  core.control.area_mm2: [0.01, 1]
"""


@pytest.fixture
def sweep(tmp_path):
    """Writes a sweep of the digits network on the tiny chip, from the rest of its text."""
    shutil.copy(DIGITS / "digits.onnx", tmp_path)

    def write(text, start="arch: tiny\nmodels: [digits.onnx]\n"):
        (tmp_path / "sweep.yaml").write_text(start + text)
        return tmp_path / "sweep.yaml"

    return write


def rows(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def evaluate(file, *options, folder="out"):
    summary = result("sweep", file, "-o", file.parent / folder, *options)
    return rows(file.parent / folder), summary["evaluated"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return found


def test_lists_ranges_and_keys_that_move_together_make_a_grid(sweep):
    table, _ = evaluate(
        sweep("""set: {core: {rob_size: 2}}
axes:
  core:
    local_memory.size: {from: 64 KiB, to: 200 KiB, factor: 2}
  analog.read_noise: {from: 0.1, to: 0.3, step: 0.1}
  style:
    - {objective: latency, cores: 2}
    - {tiling: quick}
""")
    )
    columns = ("core.local_memory.size", "analog.read_noise", "objective", "cores", "tiling")
    styles = [("latency", 2, "search"), ("throughput", 4, "quick")]
    expected = [(size, noise, *style) for size in (65536, 131072) for noise in (0.1, 0.2, 0.3) for style in styles]
    assert [tuple(row[column] for column in columns) for row in table] == expected
    chip = ("--set", "core.rob_size=2", "--set", "core.local_memory.size=64KiB", "--set", "cores=2")
    alone = result("run", DIGITS / "digits.onnx", "--arch", "tiny", *chip, "--objective", "latency")
    for key in ("interval_ns", "energy_per_inference_pj", "area_mm2", "verdict", "model_hash", "version", "seed"):
        assert table[0][key] == alone[key]


def test_a_sample_is_distinct_points_that_its_seed_fixes(sweep):
    def points(seed, folder):
        axes = "axes:\n  seed: {from: 1, to: 50000}\n  budget: {from: 1e6, to: 1.05e6}\n"
        table, _ = evaluate(sweep(f"{axes}sample: {{points: 3, seed: {seed}}}"), folder=folder)
        return {(row["seed"], row["budget"]) for row in table}

    first = points(1, "a")
    assert len(first) == 3
    assert points(1, "b") == first != points(2, "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("axes:\n  cores: [1]\n  core.rob_sise: [1, 2]", "sweep.yaml:5: there is no key 'core.rob_sise'; did you mean"),
        ("axis: {}", "sweep.yaml:3: 'axis' is not known; did you mean 'axes'?"),
        ("axes: {cores: []}", "has no values"),
        ("axes: {cores: [2, 2]}", "same value twice"),
        ("axes: {cores: {from: 4, to: 1}}", "does not get from 4 to 1"),
        ("axes: {cores: [1], both: [{cores: 2}]}", "two axes"),
        ("pareto: {minimize: [interval]}", "did you mean 'interval_ns'?"),
        ("set: {cores: 2}\naxes: {cores: [1, 4]}", "sweep.yaml:4: cores is in `set` too"),
        ("pareto: {maximize: accuracy}", "no point has labels"),
        ("prune: true", "needs a front"),
        ("set: {input: absent.npy}", "absent.npy: cannot open it"),
    ],
)
def test_a_mistake_in_the_file_is_refused_before_any_work(sweep, tmp_path, text, message):
    assert message in refusal("sweep", sweep(text), "-o", tmp_path / "out")


def test_an_impossible_point_is_a_row_with_its_reason_and_configuration(sweep, tmp_path):
    table, _ = evaluate(sweep("set: {name: '=1+1, \"x\"'}\naxes: {core.matrix.crossbars: [32, 1, 0]}"))
    assert [row["status"] for row in table] == ["ok", "refused", "refused"]
    assert "cores" in table[1]["reason"] and "out of range" in table[2]["reason"]
    assert [(row["core.matrix.crossbars"], row["cores"]) for row in table] == [(32, 4), (1, 4), (0, 4)]
    with (tmp_path / "out/results.csv").open(newline="") as file:
        cells = list(csv.DictReader(file))
    assert cells[0]["name"] == '\'=1+1, "x"'
    assert (float(cells[0]["interval_ns"]), cells[1]["interval_ns"]) == (table[0]["interval_ns"], "")


def test_a_point_whose_process_dies_is_a_row_and_can_be_retried(sweep, tmp_path):
    # Two cores that drift apart never repeat, so the first point uses up its budget.
    (tmp_path / "p.asm").write_text(".core 0\nlldi r0, 0, 32\nsync 1, 0\n.core 1\nwait 0, 1\nlldi r0, 0, 3200\n")
    file = sweep("axes: {budget: [3e7, 1000]}", start="arch: tiny\nmodels: p.asm\n")
    with subprocess.Popen([PIMCYCLE, "sweep", file, "-o", tmp_path / "out", "-j", "1"]) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        os.kill(int(wait_for(children.read_text)), signal.SIGKILL)
    assert process.returncode == 0
    assert [(row["status"], "signal 9" in row["reason"]) for row in rows(tmp_path / "out")] == [
        ("crashed", True),
        ("ok", False),
    ]
    assert evaluate(file)[1] == 0
    table, evaluated = evaluate(file, "--retry")
    assert (evaluated, table[0]["status"]) == (1, "ok")


def test_every_way_to_run_a_sweep_gives_the_same_rows(sweep, tmp_path):
    from distributed import Client

    data = f"values: analog, analog.read_noise: 0.1, seed: 3, input: {DIGITS}/calibration.npy"
    file = sweep(f"set: {{{data}, calibrate: {DIGITS}/calibration.npy}}\naxes: {{cores: [0, 1, 2, 4]}}")
    expected, _ = evaluate(file, "-j", 1)
    assert expected[1]["relative_error"] > 0
    assert evaluate(file, "-j", 2, folder="two")[0] == expected
    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        ThreadPoolExecutor(2) as threads,
        ProcessPoolExecutor(2, get_context("spawn")) as pool,
        Client(**cluster) as dask,
    ):
        for executor in (None, threads, pool, dask):
            pd.testing.assert_frame_equal(pimcycle.sweep(file, executor), pd.DataFrame(expected))


def test_a_killed_sweep_resumes_without_losing_or_repeating_a_point(sweep, tmp_path):
    file = sweep(GRID)
    journal = tmp_path / "out/journal.jsonl"
    with subprocess.Popen([PIMCYCLE, "sweep", file, "-o", journal.parent, "-j", "2"]) as process:
        wait_for(lambda: journal.exists() and journal.read_text().count("\n") >= 2)
        process.kill()
    finished = journal.read_text().count("\n")
    with journal.open("a") as torn:
        torn.write('{"format":1,"id":"0123')
    table, evaluated = evaluate(file)
    assert evaluated == 12 - finished
    assert len(journal.read_text().splitlines()) == 12
    assert table == evaluate(file, folder="fresh")[0]


def test_a_changed_chip_model_or_external_data_is_evaluated_again(sweep, tmp_path):
    model = onnx.load(DIGITS / "digits.onnx")
    onnx.save(model, tmp_path / "split.onnx", save_as_external_data=True, location="weights")
    chip = tmp_path / "chip.yaml"
    chip.write_text("extends: tiny")
    file = sweep("", start="arch: chip.yaml\nmodels: [digits.onnx, split.onnx]\n")
    before, _ = evaluate(file)
    chip.write_text("# the same chip\nextends: tiny")
    assert evaluate(file) == (before, 0)
    (tmp_path / "weights").write_bytes(bytes(4) + (tmp_path / "weights").read_bytes()[4:])
    assert evaluate(file)[1] == 1
    chip.write_text("extends: tiny\ncore.period_ns: 2")
    after, evaluated = evaluate(file)
    assert evaluated == 2 and after[0]["interval_ns"] > before[0]["interval_ns"]


@pytest.mark.parametrize("name", ["results.csv", "journal.jsonl"])
def test_a_file_that_a_sweep_did_not_write_is_left_alone(sweep, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert name in refusal("sweep", sweep(""), "-o", tmp_path)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    "goals", ["minimize: [interval_ns, area_mm2]", "maximize: tops_per_mm2, minimize: energy_per_inference_pj"]
)
def test_pruning_leaves_the_same_front(sweep, goals):
    file = sweep(f"{GRID}pareto: {{{goals}}}")
    pruned, _ = evaluate(file, "--prune", "-j", 1)
    skipped = sum(row["status"] == "pruned" for row in pruned)
    assert skipped > 0
    assert evaluate(file, "--prune") == (pruned, 0)
    full, evaluated = evaluate(file)
    assert evaluated == skipped
    assert [row["pareto"] for row in pruned] == [row["pareto"] for row in full]


@pytest.mark.parametrize("work", ["model: [small.asm, large.asm]", "model: relu.onnx, dim.n: [64, 4096]"])
def test_each_workload_has_its_own_front(sweep, tmp_path, work):
    (tmp_path / "small.asm").write_text(".core 0\nlldi r0, 0, 32")
    (tmp_path / "large.asm").write_text(".core 0\nlldi r0, 0, 3200")
    text = '<ir_version: 8, opset_import: ["": 13]> g (float[1, n] x) => (float[1, n] y) {y = Relu(x)}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "relu.onnx")
    axes = f"axes: {{{work}, core.control.area_mm2: [1, 2]}}\n"
    file = sweep(axes + "pareto: {minimize: [interval_ns, area_mm2]}", start="arch: tiny\n")
    table = pimcycle.sweep(file, jobs=1, prune=True)
    assert list(table["pareto"]) == [True, False, True, False]
    assert list(pimcycle.pareto(table, ["interval_ns", "area_mm2"]).index) == [0, 2]
    assert len(pimcycle.plot.pareto(table, "interval_ns", "area_mm2").axes[0].lines) == 2


def test_any_column_of_numbers_is_a_goal_and_a_missing_one_is_noted(sweep, tmp_path):
    data = f"set: {{input: {DIGITS}/images.npy, labels: {DIGITS}/labels.npy}}\n"
    (row,), _ = evaluate(sweep(data))
    numbers = [key for key, value in row.items() if type(value) in (int, float) and key not in ("point", "format")]
    assert "crossbar_writes.energy_pj" in numbers
    assert evaluate(sweep(f"{data}pareto: {{minimize: {numbers}}}"))[0][0]["pareto"]
    file = sweep("pareto: {minimize: relative_error}")
    assert "relative_error is no number in 1" in call("sweep", file, "-o", tmp_path / "out").stderr
    with pytest.warns(UserWarning, match="relative_error is no number in 1"):
        pimcycle.sweep(file, output=tmp_path / "out")


def test_the_front_is_what_brute_force_finds():
    costs = np.random.default_rng(0).integers(0, 12, (300, 3)).astype(float)
    table = pd.DataFrame({"a": costs[:, 0], "b": costs[:, 1], "c": -costs[:, 2]})
    table.loc[len(table)] = [-1, -1, np.nan]
    beaten = [((costs <= point).all(axis=1) & (costs < point).any(axis=1)).any() for point in costs]
    assert list(pimcycle.pareto(table, ["a", "b"], "c").index) == [i for i, lost in enumerate(beaten) if not lost]
