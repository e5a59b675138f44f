"""A 200-point sweep of ResNet-18 on two processes and on one, and a call from Python beside the command.

usage: sweep.py [POINTS]    fewer points are a seeded sample of the 200
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/python"), str(ROOT / "build/python")]

import pimcycle  # noqa: E402
from command import result  # noqa: E402


def timed(work):
    start = time.perf_counter()
    value = work()
    return time.perf_counter() - start, value


def sweeps(folder, model, points):
    file = folder / "sweep.yaml"
    file.write_text((ROOT / "configs/sweeps/resnet18.yaml").read_text() + f"sample: {{points: {points}}}\n")

    def run(**options):
        seconds, table = timed(lambda: pimcycle.sweep(file, settings={"model": model}, **options))
        print(f"{len(table)} points, {options}: {seconds:.1f} s, {dict(Counter(table['status']))}", flush=True)
        return seconds, table

    (two, expected), (one, alone), (_, pruned) = run(jobs=2), run(jobs=1), run(jobs=2, prune=True)
    print(f"two processes are {one / two:.2f}x as fast as one; verdicts {dict(Counter(expected['verdict'].dropna()))}")
    print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")
    assert alone.equals(expected), "the rows differ"
    assert pruned["pareto"].equals(expected["pareto"]), "pruning changed the front"


def calls(model):
    arch = pimcycle.Arch.load("isaac").replace({"core.rob_size": 1})
    ratios = [
        timed(lambda: pimcycle.run(model, arch))[0]
        / timed(lambda: result("run", model, "--arch", "isaac", "--set", "core.rob_size=1"))[0]
        for _ in range(5)
    ]
    print(f"a run from Python takes {statistics.median(ratios):.3f} of the command's time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        resnet = Path(scratch) / "resnet18.onnx"
        subprocess.run([sys.executable, ROOT / "tests/bench/networks.py", "resnet18", resnet], check=True)
        calls(resnet)
        sweeps(Path(scratch), resnet, int(sys.argv[1]) if sys.argv[1:] else 200)
