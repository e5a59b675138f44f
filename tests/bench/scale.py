#!/usr/bin/env python3
"""Each command on a tiny, a usual and a ten times larger job, to show what grows faster than its job."""

import tempfile
import time
from pathlib import Path

import numpy as np
import onnx

from compiler import head, row

from command import result, settings  # isort: skip
from random_networks import Network  # isort: skip


def seconds(*arguments):
    start = time.perf_counter()
    result(*arguments)
    return f"{time.perf_counter() - start:.2f}"


def residual_network(path, blocks, height):
    net = Network(np.random.default_rng(0), (24, height, 20))
    x = net.input
    for _ in range(blocks):
        x = net.unary("Relu", net.node("Add", [x, net.conv(x, 24, (3, 3))], x[1]))
    onnx.save(net.model(x), path)
    return path


def chip(cores=144):
    return "--arch", "reference", *settings({"cores": cores, "global_memory.size": "16MiB"})


def main(folder):
    deep = [residual_network(folder / f"deep{n}.onnx", n, 20) for n in (1, 30, 300)]
    tall = [residual_network(folder / f"tall{n}.onnx", 4, n) for n in (3, 300, 3000)]
    programs = [folder / model.stem for model in deep]
    head("Seconds for", "Tiny", "Usual", "Ten times")
    row("`compile`, 1, 30 and 300 layers", *(seconds("compile", m, *chip(), "-o", folder / m.stem) for m in deep))
    row("`prove`, the same", *(seconds("prove", program, *chip()) for program in programs))
    row("`simulate`, the same", *(seconds("simulate", program, *chip()) for program in programs))
    row("`run`, 3, 300 and 3,000 rows", *(seconds("run", model, *chip()) for model in tall))
    row("`run`, 1, 410 and 4,096 cores", *(seconds("run", tall[1], *chip(cores)) for cores in (1, 410, 4096)))
    usual = "simulate", programs[1], *chip(), "--generations"
    row("`simulate`, 1, 100 and 1,000 generations", *(seconds(*usual, n) for n in (1, 100, 1000)))
    row("`--trace`, 1, 2 and 20 generations", *(seconds(*usual, n, "--trace", folder / "t.json") for n in (1, 2, 20)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
