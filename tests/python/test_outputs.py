"""No output replaces an input, however the input was reached, or another output."""

import pickle
import shutil

import numpy as np
import onnx
import pimcycle
import pytest
from command import ROOT, call
from onnx import TensorProto, helper, numpy_helper

RUN = "run m.onnx --arch child.yaml --input x.npy"


@pytest.fixture
def folder(tmp_path):
    digits = ROOT / "programs/digits"
    onnx.save(onnx.load(digits / "digits.onnx"), tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    shutil.copy(digits / "calibration.npy", tmp_path / "x.npy")
    (tmp_path / "base.yaml").write_text("extends: tiny\n")
    (tmp_path / "child.yaml").write_text("extends: base.yaml\n")
    (tmp_path / "weights.yaml").write_text("stall: 1\n")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{RUN} --output m.data", "is an input"),
        (f"{RUN} --output x.npy", "is an input"),
        (f"{RUN} --output m.onnx", "is an input"),
        (f"{RUN} --trace base.yaml", "is an input"),
        (f"{RUN} --scheduler weighted --scheduler-weights weights.yaml --trace weights.yaml", "is an input"),
        ("convert child.yaml base.yaml", "is an input"),
        (f"{RUN} --output y.npy --trace ./y.npy", "two outputs"),
        (f"{RUN} -o ", "is empty"),
    ],
)
def test_nothing_is_written(folder, command, message):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    done = call(*command.split(" "), cwd=folder)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_python_replaces_no_input_either(folder, monkeypatch):
    monkeypatch.chdir(folder)
    arch = pimcycle.Arch.load("child.yaml").replace({"core.rob_size": 2})
    program = pimcycle.compile("m.onnx", arch, calibrate="x.npy")
    program.save("p")
    run = pimcycle.run(program, arch)
    run.save("r.json")
    writes = [
        (lambda path: pimcycle.run("m.onnx", arch, inputs="x.npy", trace=path), "m.onnx m.data x.npy base.yaml"),
        (lambda path: pimcycle.simulate("p", "tiny", trace=path), "p/config.json p/weights.bin"),
        (pickle.loads(pickle.dumps(run)).save, "m.onnx x.npy child.yaml"),
        (pimcycle.prove("p", pickle.loads(pickle.dumps(arch))).save_html, "p/core_0.pim base.yaml"),
        (pimcycle.Result.load("r.json").save_html, "r.json"),
        (pimcycle.compile("m.onnx", pimcycle.Arch.load("r.json")).save, "r.json"),
        (pimcycle.Program.load("p").save, "p p/config.json"),
    ]
    monkeypatch.chdir("p")
    with pytest.raises(pimcycle.InputError, match="is an input"):
        run.save("../m.onnx")
    monkeypatch.chdir(folder)
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    for write, paths in writes:
        for path in paths.split():
            with pytest.raises(pimcycle.InputError, match="is an input"):
                write(path)
    assert {file: file.read_bytes() for file in folder.rglob("*.*")} == before


def test_a_sweep_does_not_replace_its_own_file(folder):
    (folder / "s.yaml").write_text(f"arch: tiny\nmodels: {folder}/m.onnx")
    pimcycle.sweep(folder / "s.yaml", output=folder / "out")
    shutil.copy(folder / "s.yaml", folder / "out/results.csv")
    with pytest.raises(pimcycle.InputError, match="is an input"):
        pimcycle.sweep(folder / "out/results.csv", output=folder / "out")


def test_an_output_cannot_spoil_the_program_beside_it(folder):
    assert "two outputs" in call(*f"{RUN} -o p --output p/weights.bin".split(), cwd=folder).stderr
    assert call("run", "p", "--arch", "tiny", "--input", "x.npy", cwd=folder).returncode == 0


def test_fractions_are_no_indices(tmp_path):
    declare = helper.make_tensor_value_info
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "i"], ["y"])],
        "lookup",
        [declare("i", TensorProto.INT64, [2])],
        [declare("y", TensorProto.FLOAT, [2, 3])],
        [numpy_helper.from_array(np.ones((4, 3), np.float32), "table")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), tmp_path / "m.onnx")
    np.save(tmp_path / "i.npy", [0.5, 1])
    done = call("run", "m.onnx", "--arch", "tiny", "--input", "i.npy", cwd=tmp_path)
    assert (done.returncode, "whole numbers" in done.stderr) == (2, True), done.stderr
