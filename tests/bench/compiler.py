#!/usr/bin/env python3
"""The compiler on full-size networks: how good its programs are, and what they cost to make.

usage: compiler.py [run|networks|overlap|doubling|options]...
"""

import json
import os
import subprocess
import sys
import time

from networks import NETWORKS

from command import PIMCYCLE, ROOT, settings  # isort: skip

FOLDER = ROOT / "build" / "bench"
NARROW_SUMS = {"precision.partial_sum_bits": 8}  # as in PIMCOMP's programs
CORES = {"vgg16": 1024}


def model(name):
    path = FOLDER / f"{name}.onnx"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        # In another process, since the peak memory of this one would count towards that of each command.
        subprocess.run([sys.executable, ROOT / "tests" / "bench" / "networks.py", name, path], check=True)
    return path


def measured(verb, name, chip=(), options=()):
    """The command's JSON, with its wall time in `seconds` and its peak memory in `megabytes`."""
    chip = {"cores": CORES.get(name, 144), **NARROW_SUMS, **dict(chip)}
    output = ["-o", FOLDER / name] if verb == "compile" else []
    arguments = [verb, model(name), "--arch", "reference", *settings(chip), *options, *output, "--json"]
    start = time.perf_counter()
    with subprocess.Popen([PIMCYCLE, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        text = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: pimcycle {' '.join(map(str, arguments))}")
    return {**json.loads(text), "seconds": time.perf_counter() - start, "megabytes": usage.ru_maxrss / 1024}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def ms(ns):
    return f"{ns / 1e6:.3f}"


def run():
    whole = measured("run", "resnet18")
    head("`pimcycle run` on ResNet-18", "Seconds", "Peak MB")
    row(whole["verdict"], f"{whole['seconds']:.2f}", f"{whole['megabytes']:.0f}")


def networks():
    head("Network", "Cores", "Interval ms", "Floor ms", "Over floor", "Latency ms", "Compile s", "Peak MB")
    for name in NETWORKS:
        fast, quick = measured("compile", name), measured("compile", name, options=["--objective", "latency"])
        interval, floor = fast["bounds"]["upper_ns"], fast["floor_ns"]
        costs = f"{fast['seconds']:.1f}", f"{fast['megabytes']:.0f}"
        latency = ms(quick["latency_bounds"]["upper_ns"])
        row(name, fast["chip"]["cores"], ms(interval), ms(floor), f"{interval / floor:.1f}x", latency, *costs)


def overlap():
    head("Network", "`rob_size` 1, ms", "`rob_size` 8, ms", "Over busiest port", "Upper / lower")
    for name in ("resnet18", "resnet34", "resnet50", "mobilenet_v2", "inception_v1"):
        one, eight = measured("run", name), measured("run", name, {"core.rob_size": 8})
        port = max(load["load_ns"] for load in eight["loads"] if load["name"].startswith("local port"))
        width = eight["bounds"]["upper_ns"] / eight["bounds"]["lower_ns"]
        row(
            name,
            ms(one["interval_ns"]),
            ms(eight["interval_ns"]),
            f"{eight['interval_ns'] / port:.2f}x",
            f"{width:.2f}",
        )


def doubling():
    cores, crossbars = (144, 288, 576, 1152), (32, 64, 128, 256)
    for name in ("resnet18", "mobilenet_v2"):
        head(f"{name}, ms", *(f"{count} crossbars" for count in crossbars))
        intervals = {}
        for n in cores:
            for x in crossbars:
                intervals[n, x] = measured("run", name, {"cores": n, "core.matrix.crossbars": x})["interval_ns"]
            row(f"{n} cores", *(ms(intervals[n, x]) for x in crossbars))
        rises = [intervals.get(more, 0) / ns for (n, x), ns in intervals.items() for more in ((2 * n, x), (n, 2 * x))]
        print(f"\nThe worst doubling changes the interval by {max(rises) - 1:+.1%}.")


def options():
    head("ResNet-18 with", "Interval ms", "Compile s")
    changes = {
        "the defaults": ({}, []),
        "`--tiling quick`": ({}, ["--tiling", "quick"]),
        "`--scheduler uniform`": ({}, ["--scheduler", "uniform"]),
        "64 KiB of local memory": ({"core.local_memory.size": "64KiB"}, []),
        "24-bit partial sums": ({"precision.partial_sum_bits": 24}, []),
    }
    for change, (chip, flags) in changes.items():
        compiled = measured("compile", "resnet18", chip, flags)
        row(change, ms(compiled["bounds"]["upper_ns"]), f"{compiled['seconds']:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (run, networks, overlap, doubling, options)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
