"""The command as users call it: statuses, files, reports, and bad programs and chips."""

import gzip
import json
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import PIMCYCLE, ROOT, call, refusal, result

ASSEMBLY = ROOT / "programs/assembly"
DIGITS = ROOT / "programs/digits"
MODEL = DIGITS / "digits.onnx"
TINY = ("--arch", "tiny")
FIGURES = ("interval_ns", "latency_ns", "energy_per_inference_pj", "makespan_ns", "energy_pj")
SANITIZED = b"__asan_init" in Path(PIMCYCLE).read_bytes()


def write(path, text):
    path.write_text(text)
    return path


def figures(report):
    return [report[key] for key in FIGURES]


def visible_files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def limit(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def identity(path, dtype, shape):
    kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    x, y = (onnx.helper.make_tensor_value_info(name, kind, shape) for name in "xy")
    onnx.save(
        onnx.helper.make_model(onnx.helper.make_graph([onnx.helper.make_node("Identity", "x", "y")], "g", [x], [y])),
        path,
    )
    return path


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    result("compile", MODEL, *TINY, "-o", folder)
    return folder


@pytest.mark.parametrize("name", ["multiply", "pipeline", "tokens"])
def test_each_example_gives_the_same_figures_in_every_form(name, tmp_path):
    source = ASSEMBLY / f"{name}.asm"
    expected = result("run", source, *TINY)
    assert expected["verdict"] == "holds"
    for form in ("p.json", "p.json.gz", "folder", "p.asm"):
        result("convert", source, tmp_path / form)
        source = tmp_path / form
        assert figures(result("run", source, *TINY)) == figures(expected)


def test_idle_and_empty_cores_and_one_that_ends_on_a_scalar_finish(tmp_path):
    program = write(tmp_path / "p.asm", ".core 0\n.core 2\nlldi r0, 0, len=32\nsldi r1, 5\n")
    report = result("run", program, *TINY)
    assert (report["verdict"], report["cores_used"]) == ("holds", 1)
    assert result("run", write(tmp_path / "empty.asm", ".core 0"), *TINY)["makespan_ns"] == 0
    assert call("run", tmp_path / "empty.asm", *TINY, "--details").returncode == 0


@pytest.mark.parametrize("command", ["run", "prove", "simulate"])
def test_a_deadlock_is_status_3_and_names_its_cycle(command, tmp_path):
    done = call(command, ASSEMBLY / "deadlock.asm", *TINY)
    assert (done.returncode, done.stdout) == (3, "")
    assert "core 0, instruction 0" in done.stderr and "core 1, instruction 0" in done.stderr
    done = call(command, write(tmp_path / "p.asm", ".core 0\nnop\nwait 3, 1"), *TINY)
    assert done.returncode == 3 and "core 0, instruction 1" in done.stderr


def test_a_program_on_a_chip_that_it_does_not_fit_names_the_difference(compiled):
    assert "weight_bits = 8, but the chip has 4" in refusal("run", compiled, *TINY, "--set", "precision.weight_bits=4")
    needed = json.loads((compiled / "manifest.json").read_text())["local_memory_bytes"]
    assert f"needs {needed} bytes" in refusal("run", compiled, *TINY, "--set", f"core.local_memory.size={needed - 1}")
    assert result("run", compiled, *TINY, "--set", f"core.local_memory.size={needed}")["verdict"] == "holds"


def test_too_little_local_memory_names_the_layer_and_the_bytes_needed():
    message = refusal("run", MODEL, *TINY, "--set", "core.local_memory.size=16")
    assert re.search(r"'(image|conv|features|flat|dense|hidden|scores)'", message), message
    assert int(re.search(r"needs (?:at least |about )?(\d+)", message)[1]) > 16


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("simulat", "p"), "did you mean 'simulate'?"),
        (("run", MODEL), "--arch is required"),
        (("run", MODEL, "--arch", "isac"), "did you mean 'isaac'?"),
        (("run", "absent.onnx", *TINY), "absent.onnx"),
        (("run", MODEL, *TINY, "--set", "cores"), "give a key and a value"),
        (("run", MODEL, *TINY, "--values", "analogue"), "did you mean 'analog'?"),
        (("run", MODEL, *TINY, "--values", "analog"), "need inputs"),
        (("run", MODEL, *TINY, "--generations", 0), "must be from 1"),
        (("presets", "--set", "cores=2"), "requires ARCH"),
        (("presets", "tiny", "--keys"), "excludes"),
        (("run", MODEL, *TINY, "--output", "y.npy"), "needs --input"),
        (("run", MODEL, *TINY, "--input", DIGITS / "images.npy", "--output", "score=y"), "did you mean 'scores'?"),
        (("run", MODEL, *TINY, "--input", DIGITS / "calibration.npy", "--labels", DIGITS / "labels.npy"), "500 labels"),
        (("simulate", MODEL, *TINY), "is a model"),
        (("run", ASSEMBLY / "multiply.asm", *TINY, "--objective", "latency"), "is a program already"),
        (("run", ASSEMBLY / "multiply.asm", *TINY, "--input", DIGITS / "images.npy"), "has no manifest"),
        (("run", ASSEMBLY, *TINY), "no config.json"),
    ],
)
def test_a_mistake_on_the_command_line_is_refused(arguments, message):
    assert message in refusal(*arguments)


def test_values_and_the_way_through_a_folder_change_no_figure(compiled):
    plain = result("run", MODEL, *TINY)
    data = ("--input", DIGITS / "images.npy", "--labels", DIGITS / "labels.npy")
    with_values = result("run", compiled, *TINY, *data)
    assert figures(with_values) == figures(plain)
    assert with_values["accuracy"] > 0.9
    assert plain["throughput_per_s"] == pytest.approx(1e9 / plain["interval_ns"])
    operations = 2 * (8 * 9 * 36 + 288 * 32 + 32 * 10)
    assert plain["tops_per_w"] == pytest.approx(operations / plain["energy_per_inference_pj"])
    assert plain["tops_per_mm2"] == pytest.approx(operations / plain["interval_ns"] / 1e3 / plain["area_mm2"])


def test_rates_are_for_one_inference_of_a_batch():
    chip = ("--set", "cores=1", "--set", "core.matrix.crossbars=4", "--set", "core.matrix.crossbar.write_latency_ns=10")
    report = result("run", MODEL, *TINY, *chip, "--batch", 4)
    assert report["batch"] == 4
    assert report["throughput_per_s"] == pytest.approx(4e9 / report["interval_ns"])
    assert report["energy_per_inference_pj"] == pytest.approx(report["energy_pj"] / report["generations"] / 4, rel=0.01)


def test_a_result_file_reproduces_itself(tmp_path):
    first = result("run", MODEL, *TINY, "--set", "core.matrix.adc.bits=7", "--seed", 5)
    assert (first["seed"], len(first["model_hash"])) == (5, 32)
    assert first["version"] in call("--version").stdout
    assert result("run", MODEL, "--arch", write(tmp_path / "old.json", json.dumps(first)), "--seed", 5) == first


def test_the_report_its_tables_and_the_side_files(tmp_path):
    files = ("--dump", tmp_path, "-o", tmp_path, "--trace", tmp_path / "trace.json", "--trace-cores", "0-1")
    done = call("run", MODEL, *TINY, "--explain", "--details", *files, "--trace-to", "1us")
    for words in (
        "inferences/s",
        "proved",
        "verdict",
        "TOPS/W",
        "Bottleneck",
        "Cores",
        "Layers",
        "Candidates",
        "Floor",
    ):
        assert words in done.stdout
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert list(tmp_path.glob("*.txt")) and (tmp_path / "core_0.pim").exists()


def test_a_certificate_checks_against_its_own_chip_alone(compiled, tmp_path):
    proved = result("prove", compiled, *TINY, "--certificate", tmp_path / "proof")["bounds"]
    checked = result("prove", compiled, *TINY, "--check", tmp_path / "proof")["bounds"]
    assert checked == {key: proved[key] for key in ("lower_ns", "upper_ns")}
    refusal("prove", compiled, *TINY, "--set", "core.vector.width=8", "--check", tmp_path / "proof")


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "i1", ">i2", "<i8", "u1", "?"])
def test_arrays_of_any_type_and_order_are_read_as_numpy_reads_them(dtype, tmp_path):
    given = np.asfortranarray(np.random.default_rng(0).uniform(0, 100, (2, 3, 4)).astype(dtype))
    np.save(tmp_path / "x.npy", given)
    model = identity(tmp_path / "m.onnx", np.float32, [3, 4])
    result("run", model, *TINY, "--input", f"x={tmp_path}/x.npy", "--output", f"y={tmp_path}/y.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), given.astype(np.float32))


@pytest.mark.parametrize("shape", [(1, 4), (3, 4), (1, 1, 4), (3, 1, 4)])
def test_outputs_hold_their_inferences_as_the_inputs_do(shape, tmp_path):
    given = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    np.save(tmp_path / "x.npy", given)
    files = ("--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy")
    assert result("run", identity(tmp_path / "m.onnx", np.float32, [1, 4]), *TINY, *files)["inferences"] == shape[0]
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), given, strict=True)
    assert "it needs [2, 4]" in refusal("run", identity(tmp_path / "m.onnx", np.float32, [2, 4]), *TINY, *files)


def test_pimsims_command_line_honours_its_modes(tmp_path):
    write(tmp_path / "links.json", '{"latency": {"0": {"-10": 5}}, "energy": {}}')
    chip = {
        "network_config": {"net_config_file_path": "links.json"},
        "core_config": {"matrix_config": {"xbar_array_count": 2}},
    }

    def lines(**sim_config):
        file = write(tmp_path / "chip.json", json.dumps({"chip_config": chip, "sim_config": sim_config}))
        text = call(ASSEMBLY / "multiply.asm", file).stdout
        return {name: float(value) for name, value in re.findall(r"- ([a-z ]+): +([0-9.e+-]+)", text)}

    once = lines(sim_mode=1, report_verbose_level=1)
    result("convert", tmp_path / "chip.json", tmp_path / "chip.yaml")
    native = result("simulate", ASSEMBLY / "multiply.asm", "--arch", tmp_path / "chip.yaml")
    assert once["latency"] == pytest.approx(native["latency_ns"] / 1e6)
    assert once["finish time"] == pytest.approx(once["latency"], rel=1e-4)
    looped = lines(sim_time=0.5)
    assert looped["output count"] == 0.5e6 // native["interval_ns"]
    assert looped["throughput"] == looped["output count"] / 0.5e-3


def test_an_input_is_never_overwritten(compiled, tmp_path):
    images = tmp_path / "x.npy"
    images.write_bytes((DIGITS / "images.npy").read_bytes())
    assert "is an input" in refusal("run", compiled, *TINY, "--input", images, "--output", images)
    assert "is an input" in refusal("run", compiled, *TINY, "--trace", compiled / "config.json")
    assert "is an input" in refusal("convert", compiled, compiled)


def test_a_full_disk_leaves_the_earlier_program_whole(tmp_path):
    result("compile", MODEL, *TINY, "-o", tmp_path)
    before = visible_files(tmp_path)
    done = call("compile", MODEL, *TINY, "--set", "cores=2", "-o", tmp_path, **limit(resource.RLIMIT_FSIZE, 30_000))
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert visible_files(tmp_path) == before
    assert [path.name for path in tmp_path.glob(".*")] == [".pimcycle-program"]


@pytest.mark.parametrize("moment", [".pimcycle-draft/core_9.pim", ".pimcycle-program-whole"])
def test_a_kill_while_writing_leaves_one_whole_program(moment, tmp_path):
    out = tmp_path / "out"
    old, new = (
        write(tmp_path / f"{n}.asm", "".join(f".core {i}\n" + "nop\n" * n for i in range(1000))) for n in (1, 2)
    )
    result("convert", old, out)
    write(out / "notes.txt", "mine")
    with subprocess.Popen([PIMCYCLE, "convert", new, out]) as process:
        while not (out / moment).exists() and process.poll() is None:
            time.sleep(0.0002)
        process.kill()
    result("convert", out, tmp_path / "found.asm")
    assert (tmp_path / "found.asm").read_text().count("nop") in (1000, 2000)
    result("convert", ASSEMBLY / "multiply.asm", out)
    assert set(visible_files(out)) == {"config.json", "core_0.pim", "notes.txt"}


def test_ctrl_c_ends_a_long_run():
    command = [PIMCYCLE, "simulate", ASSEMBLY / "pipeline.asm", *TINY, "--generations", "1000000000"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == -signal.SIGINT


@pytest.mark.skipif(SANITIZED, reason="the address sanitizer cannot start under a memory limit")
def test_input_past_a_limit_is_refused_within_2_gb(tmp_path):
    def refused(*arguments):
        done = call(*arguments, **limit(resource.RLIMIT_AS, 2 << 30), timeout=20)
        assert done.returncode == 2
        return done.stderr

    bomb = tmp_path / "bomb.json.gz"
    bomb.write_bytes(gzip.compress(b'{"a": "') + gzip.compress(b"x" * (1 << 24)) * 1000)
    assert "without an instruction" in refused("simulate", bomb, *TINY)
    write(tmp_path / "config.json", '{"core_cnt": 1000000000}')
    assert "from 1 to 16384" in refused("simulate", tmp_path, *TINY)
    assert "from 1 to 16384" in refused("presets", "tiny", "--set", "cores=1e9")
    assert "larger than 1 MiB" in refused("presets", "/dev/zero")
    assert "nested over" in refused("presets", write(tmp_path / "deep.yaml", "[" * 1_000_000))
    axes = "".join(f"  {key}: {{from: 1, to: 1000}}\n" for key in ("cores", "batch", "seed"))
    sweep = write(tmp_path / "sweep.yaml", f"arch: tiny\nmodels: {MODEL}\naxes:\n{axes}")
    assert "1000000000 points" in refused("sweep", sweep, "-o", tmp_path / "out")
