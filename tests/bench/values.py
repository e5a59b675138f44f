#!/usr/bin/env python3
"""What values cost: one inference of ResNet-18 in each mode, as a whole command, program and weights read from disk."""

import resource

import numpy as np

from compiler import FOLDER, head, model, row

from command import result, settings  # isort: skip

ARCH = ("--arch", "reference")
NOISE = {"analog.programming_noise": 0.01, "analog.read_noise": 0.01, "analog.stuck_low": 1e-4}


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    network, image, program = model("resnet18"), FOLDER / "image.npy", FOLDER / "calibrated"
    np.save(image, np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(np.float32))
    result("compile", network, *ARCH, "--calibrate", image, "-o", program)
    head("Values", "Processor seconds")
    for name, chip in [("ideal", {}), ("quantized", {}), ("analog", {}), ("analog, with noise", NOISE)]:
        start = processor_seconds()
        data = ["--input", image, "--values", name.split(",")[0]]
        result("simulate", program, *ARCH, *settings(chip), "--generations", 1, *data)
        row(name, f"{processor_seconds() - start:.2f}")
