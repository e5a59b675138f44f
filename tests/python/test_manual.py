"""The reference pages against the command. The tables of chip keys and instructions are checked beside their code."""

import re

import pimcycle
from command import ROOT, call, result

DOCS = ROOT / "docs"
DIGITS = ROOT / "programs/digits"


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_options_are_those_of_the_command():
    commands = re.findall(r"^  ([a-z]+)  ", call("--help").stdout, re.MULTILINE)
    offered = {flag for name in commands for flag in re.findall(r"--[a-z-]+", call(name, "--help").stdout)}
    assert set(re.findall(r"--[a-z][a-z-]+", (DOCS / "command.md").read_text())) == offered - {"--help"}


def test_every_key_of_a_result_is_explained():
    data = (
        "--calibrate",
        DIGITS / "calibration.npy",
        "--input",
        DIGITS / "images.npy",
        "--labels",
        DIGITS / "labels.npy",
    )
    keys = result("run", DIGITS / "digits.onnx", "--arch", "tiny", *data, "--values", "quantized")
    assert set(keys) <= set(re.findall(r"`(\w+)`", (DOCS / "command.md").read_text()))


def test_every_python_name_is_explained():
    assert set(pimcycle.__all__) <= set(re.findall(r"[`=](\w+)", (DOCS / "python.md").read_text()))


def test_the_examples_of_a_chip_a_program_and_a_sweep_run(tmp_path):
    arch = pimcycle.Arch.from_yaml(block("chips.md", "yaml"))
    assert pimcycle.run(pimcycle.Program.assemble(block("isa.md", "asm")), arch).verdict == "holds"
    for name in ("resnet18.onnx", "mobilenet.onnx"):
        (tmp_path / name).symlink_to(DIGITS / "digits.onnx")
    (tmp_path / "sweep.yaml").write_text(block("sweeps.md", "yaml").replace("points: 100", "points: 2"))
    assert list(pimcycle.sweep(tmp_path / "sweep.yaml")["verdict"]) == ["holds"] * 2
