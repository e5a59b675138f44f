"""Runs real models against ONNX Runtime, and prints the tables of docs/models.md and docs/values.md.

usage: zoo.py [--keep FOLDER] [PART_OF_A_NAME]...
Needs the packages in requirements.txt, GNU time, and about 2 GB of downloads and files.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from models import MODELS, photographs

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
from command import PIMCYCLE, ROOT, settings

ARCH = ("--arch", Path(__file__).with_name("chip.yaml"))
MOST_SECONDS, MOST_MEGABYTES, MOST_ERROR, LEAST_COSINE = 60, 4096, 1e-4, 0.99


class Zoo:
    def __init__(self, folder):
        self.folder = folder
        self.faults = []

    def measured(self, *arguments):
        """The command's JSON, its processor time in seconds, and its peak memory in megabytes."""
        usage = self.folder / "usage"
        command = ["time", "-f", "%U %S %M", "-o", usage, PIMCYCLE, *arguments, "--json"]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        user, system, kilobytes = map(float, usage.read_text().split())
        return json.loads(done.stdout), user + system, kilobytes / 1024

    def given(self, flag, arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name.replace('/', '_')}{flag}.npy", array)
            yield from (flag, f"{name}={self.folder}/{name.replace('/', '_')}{flag}.npy")

    def compare(self, path, inputs, *options):
        """Each output of the program that was compiled last, ONNX Runtime's beside it, and the seconds taken."""
        runtime = onnxruntime.InferenceSession(path)
        inferences = zip(*inputs.values(), strict=True)
        expected = [runtime.run(None, dict(zip(inputs, one, strict=True))) for one in inferences]
        files = [self.folder / f"y{index}.npy" for index in range(len(expected[0]))]
        data = [*self.given("--input", inputs), *(part for file in files for part in ("--output", file))]
        _, seconds, _ = self.measured("simulate", self.folder / "program", *ARCH, "--generations", 1, *data, *options)
        return [
            (np.load(file), np.stack([one[index] for one in expected])) for index, file in enumerate(files)
        ], seconds

    def require(self, name, holds):
        self.faults += [f"{name}: {what}" for what, held in holds.items() if not held]

    def check(self, name, case):
        report, seconds, megabytes = self.measured(
            "run", case.path, *ARCH, *case.options, "-o", self.folder / "program"
        )
        pairs, _ = self.compare(case.path, case.inputs)
        error = max(np.abs(got - want).max() / np.abs(want).max() for got, want in pairs)
        lower, upper = report["bounds"]["lower_ns"], report["bounds"]["upper_ns"] or np.inf
        cells = [f"{error:.0e}", f"{report['interval_ns'] / 1e3:,.0f}", f"{upper / lower:.3f}", report["verdict"]]
        print(f"| {name} | {' | '.join(cells)} | {seconds:.1f} | {megabytes:,.0f} |", flush=True)
        limits = {"too slow": seconds < MOST_SECONDS, "too much memory": megabytes < MOST_MEGABYTES}
        self.require(name, {"values differ": error < MOST_ERROR, "bounds": report["verdict"] == "holds"} | limits)

    def check_accuracy(self, name, case):
        """Calibrates on half of the photographs and judges on the others, both ways round."""
        noise = settings({"analog.differential": "true", "analog.programming_noise": 0.002, "analog.read_noise": 0.001})
        modes = {"ideal": [], "quantized": [], "analog": noise}
        cosines, agreed = {mode: [] for mode in modes}, dict.fromkeys(modes, 0)
        photos = photographs()
        for samples, tests in [(photos[::2], photos[1::2]), (photos[1::2], photos[::2])]:
            self.measured(
                "compile", case.path, *ARCH, *self.given("--calibrate", {"x": samples}), "-o", self.folder / "program"
            )
            for mode, options in modes.items():
                [(got, want)], _ = self.compare(case.path, {"x": tests}, "--values", mode, *options)
                cosines[mode] += list(
                    (got * want).sum(-1) / np.linalg.norm(got, axis=-1) / np.linalg.norm(want, axis=-1)
                )
                agreed[mode] += (got.argmax(-1) == want.argmax(-1)).sum()
        print("\n| Values | Least logit cosine | Same top class | One inference (s) |\n|---|---|---|---|")
        for mode, options in modes.items():
            _, seconds = self.compare(case.path, {"x": photos[:1]}, "--values", mode, *options)
            print(f"| {mode} | {np.min(cosines[mode]):.4f} | {agreed[mode]} of {len(photos)} | {seconds:.2f} |")
        self.require(name, {"8 bits lose too much": np.min(cosines["quantized"]) >= LEAST_COSINE})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--keep", type=Path, default=ROOT / "build/zoo", help="where the models are kept")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    onnxruntime.set_default_logger_severity(3)
    cases = {name: make(options.keep) for name, make in MODELS.items() if any(part in name for part in options.names)}
    zoo = Zoo(options.keep)
    checks = [(zoo.check, name) for name in cases] + [
        (zoo.check_accuracy, name) for name in cases if "resnet18" in name
    ]
    print("| Model | Error | Interval (us) | Upper / lower | Verdict | `run` (s) | Memory (MB) |\n" + "|---" * 7 + "|")
    for check, name in checks:
        try:
            check(name, cases[name])
        except RuntimeError as error:
            zoo.faults.append(f"{name}: {error}")
    sys.exit("\n".join(zoo.faults) or None)


if __name__ == "__main__":
    main()
