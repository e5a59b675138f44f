"""The Python package, its pictures and its notebooks."""

import _thread
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import numpy as np
import onnx
import onnxruntime
import pimcycle
import pytest
from command import ROOT, call, refusal, result
from nbclient import NotebookClient
from pimcycle import page, plot

DIGITS = ROOT / "programs/digits"
MODEL = DIGITS / "digits.onnx"
PIPELINE = ROOT / "programs/assembly/pipeline.asm"
WITH_PACKAGE = {**os.environ, "PYTHONPATH": str(Path(pimcycle.__file__).parents[1])}


def test_a_call_gives_what_the_command_gives():
    arch = pimcycle.Arch.load("tiny").replace({"precision.weight_bits": 4, "core": {"local_memory.size": "64 KiB"}})
    command = (
        "run",
        MODEL,
        "--arch",
        "tiny",
        "--set",
        "precision.weight_bits=4",
        "--set",
        "core.local_memory.size=65536",
    )
    run = pimcycle.run(MODEL, arch, objective="latency")
    assert run.data == result(*command, "--objective", "latency")
    assert repr(run) == call(*command, "--objective", "latency").stdout

    program = pimcycle.compile(onnx.load(MODEL), arch, objective="latency")
    proof = pimcycle.prove(program, arch)
    assert (
        (proof.lower_ns, proof.upper_ns) == run.bounds == pimcycle.check_certificate(proof.certificate(), program, arch)
    )
    assert pimcycle.simulate(program, arch).interval_ns == run.interval_ns
    assert pimcycle.simulate(program, arch.replace({"core.period_ns": 2})).interval_ns > run.interval_ns
    assert not hasattr(pimcycle.simulate(program, arch, generations=2), "interval_ns")


def test_arrays_go_in_and_come_out_as_onnx_runtimes(tmp_path):
    images = np.load(DIGITS / "images.npy")[:6:2].astype(np.float32)
    runtime = onnxruntime.InferenceSession(MODEL)
    expected = np.stack([runtime.run(None, {"image": image})[0] for image in images])
    pimcycle.compile(MODEL, "tiny").save(tmp_path)
    for inputs in (images, [images], {"image": images}, images.tolist()):
        outputs = pimcycle.simulate(pimcycle.Program.load(tmp_path), "tiny", inputs=inputs).outputs
        np.testing.assert_allclose(outputs["scores"], expected, atol=1e-4)


def test_exceptions_carry_the_commands_messages():
    with pytest.raises(pimcycle.InputError) as refused:
        pimcycle.run(MODEL, "tiny", scheduler="fastest")
    assert str(refused.value) in refusal("run", MODEL, "--arch", "tiny", "--scheduler", "fastest")
    with pytest.raises(ValueError, match=r"did you mean 'core\.rob_size'"):
        pimcycle.Arch.load("tiny").replace({"core.rob_sise": 2})
    with pytest.raises(pimcycle.ProgramFault, match="core 1, instruction 0"):
        pimcycle.simulate(ROOT / "programs/assembly/deadlock.asm", "tiny")


def test_chips_and_results_can_be_pickled_and_saved(tmp_path):
    arch = pimcycle.Arch.load("isaac").replace({"core.matrix.adc.bits": 6})
    assert pickle.loads(pickle.dumps(arch)) == arch != pimcycle.Arch.load("isaac")
    run = pimcycle.run(PIPELINE, arch, trace=pimcycle.Trace(tmp_path / "trace.json", cores=[1]))
    run.save(tmp_path / "run.json")
    assert pickle.loads(pickle.dumps(run)).data == pimcycle.Result.load(tmp_path / "run.json").data == run.data
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_programs_and_proofs_can_be_pickled():
    program = pimcycle.compile(MODEL, "tiny", calibrate=DIGITS / "calibration.npy")
    proof = pimcycle.prove(program, "tiny")
    program_copy, proof_copy = pickle.loads(pickle.dumps((program, proof)))
    assert proof_copy.lower_ns == pimcycle.check_certificate(proof_copy.certificate(), program_copy, "tiny").lower_ns
    data = {"inputs": [DIGITS / "images.npy"], "labels": DIGITS / "labels.npy", "values": "quantized"}
    first, second = (pimcycle.simulate(each, "tiny", **data) for each in (program, program_copy))
    assert (first.interval_ns, first.source, first.accuracy) == (second.interval_ns, second.source, second.accuracy)
    np.testing.assert_array_equal(first.outputs["scores"], second.outputs["scores"])


@pytest.mark.parametrize("preset", pimcycle.presets())
def test_a_chip_is_a_mapping_of_keys_that_can_be_set(preset):
    arch = pimcycle.Arch.load(preset)
    assert "cores" in arch and "core" not in arch
    assert pimcycle.Arch.load("tiny").replace(arch.to_dict()) == arch.replace(dict(arch)) == arch


def test_run_options_are_read_as_the_command_reads_them():
    expected = result("run", PIPELINE, "--arch", "tiny", "--seed", 2**32 + 1, "--budget", "1e6")
    assert pimcycle.run(PIPELINE, "tiny", seed=2**32 + 1, budget=1e6, batch=None).data == expected
    for key, value in (("budget", -5), ("seed", -1), ("generations", 1.5), ("objective", "latency")):
        with pytest.raises(pimcycle.InputError) as refused:
            pimcycle.run(PIPELINE, "tiny", **{key: value})
        assert str(refused.value) in refusal("run", PIPELINE, "--arch", "tiny", f"--{key}={value}")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pimcycle.run(MODEL, "tiny", input=[1]), "did you mean 'inputs'"),
        (lambda: pimcycle.simulate(PIPELINE, "tiny", trace=pimcycle.Trace(os.devnull, 500, 10)), "must end after"),
        (lambda: pimcycle.simulate(PIPELINE, "tiny", trace=pimcycle.Trace(os.devnull, cores=[-1])), "must be from 0"),
        (lambda: pimcycle.run(PIPELINE, "tiny").explain(), "run the model itself"),
        (lambda: pimcycle.prove(PIPELINE, "tiny").details(), "only a simulation"),
        (lambda: plot.utilisation(pimcycle.prove(PIPELINE, "tiny")), "only a simulation"),
        (lambda: pimcycle.prove(PIPELINE, "tiny").table("core"), "did you mean 'cores'"),
        (lambda: pimcycle.Result.load(MODEL), "is not a result"),
        (lambda: pimcycle.Result.load("absent.json"), "cannot read it"),
        (lambda: plot.floor_plan(pimcycle.run(PIPELINE, "tiny"), "links"), "no link"),
        (lambda: plot.floor_plan(pimcycle.run(PIPELINE, "tiny"), "link"), "did you mean 'links'"),
    ],
)
def test_a_mistake_is_an_input_error(mistake, message):
    with pytest.raises(pimcycle.InputError, match=message):
        mistake()


def test_plot_is_imported_on_first_use():
    code = "import sys, pimcycle; assert not {'matplotlib', 'numpy'} & set(sys.modules); pimcycle.plot.energy"
    subprocess.run([sys.executable, "-c", code], env=WITH_PACKAGE, check=True)


def test_another_thread_runs_meanwhile_and_can_interrupt():
    before = pimcycle.simulate(PIPELINE, "tiny").data
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for jobs in the background
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        pimcycle.simulate(PIPELINE, "tiny", generations=1_000_000_000)
    assert pimcycle.simulate(PIPELINE, "tiny").data == before


def test_calls_from_several_threads_agree():
    chips = ["tiny", "hermes"] * 4
    with ThreadPoolExecutor(4) as threads:
        intervals = list(threads.map(lambda chip: pimcycle.run(MODEL, chip).interval_ns, chips))
    assert intervals == [pimcycle.run(MODEL, chip).interval_ns for chip in chips[:2]] * 4


def test_a_thousand_runs_leave_memory_flat():
    def resident_after(runs):
        for _ in range(runs):
            pimcycle.run(PIPELINE, arch)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    arch = pimcycle.Arch.load("tiny")
    warm = resident_after(100)
    assert resident_after(1000) - warm < 1 << 20


def test_the_module_is_the_command_too():
    done = subprocess.run(
        [sys.executable, "-m", "pimcycle", "presets"], env=WITH_PACKAGE, capture_output=True, text=True, check=True
    )
    assert done.stdout == call("presets").stdout


@pytest.mark.parametrize("preset", pimcycle.presets())
def test_every_preset_runs_a_network(preset):
    assert pimcycle.run(MODEL, preset).verdict == "holds"


def test_the_report_is_one_file_in_which_names_stay_text(tmp_path):
    name = r"<script>alert(1)</script> $\oops$ 层"
    model = onnx.load(MODEL)
    for node in model.graph.node:
        node.name = name
    run = pimcycle.run(model, pimcycle.Arch.load("tiny").replace({"name": name, "interconnect.topology": "mesh"}))
    run.save_html(tmp_path / "report.html")
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text() + run._repr_html_())
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert [attributes["src"][:15] for tag, attributes in tags if tag == "img"] == ["data:image/png;"] * 6
    assert any(name in text for text in texts)


def test_the_energy_picture_adds_up_to_one_inference():
    run = pimcycle.run(MODEL, "tiny")
    bars = plot.energy(run).axes[0].patches
    assert sum(bar.get_width() for bar in bars) == pytest.approx(run.energy_per_inference_pj)


def test_pictures_need_no_manifest_proof_or_work():
    empty = pimcycle.Program.assemble(".core 0")
    for run in (
        pimcycle.simulate(PIPELINE, "tiny", generations=1),
        pimcycle.prove(PIPELINE, "tiny"),
        pimcycle.run(empty, "tiny"),
    ):
        assert page.document(run).count("<img") >= 1


@pytest.mark.parametrize("path", sorted((ROOT / "python/notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_each_notebook_runs_and_draws(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=120).execute(cwd=path.parent, env=WITH_PACKAGE)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
