"""Runs each reader under libFuzzer. `./dev fuzz [SECONDS [NAME...]]` builds what this needs.

The corpora and whatever crashes are kept in build-fuzz/runs/NAME.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz"
SEEDS = BUILD / "seeds"
DIGITS = ROOT / "programs/digits"
ASSEMBLY = sorted((ROOT / "programs/assembly").glob("*.asm"))


def pimcycle(*arguments):
    subprocess.run([ROOT / "build/pimcycle", *arguments], check=True, stdout=subprocess.DEVNULL)


def write_seeds():
    shutil.rmtree(SEEDS, ignore_errors=True)
    SEEDS.mkdir(parents=True)
    for source in ASSEMBLY:
        for ending in ("", ".json", ".json.gz"):
            pimcycle("convert", source, SEEDS / f"{source.stem}{ending}")
    pimcycle("compile", DIGITS / "digits.onnx", "--arch", "tiny", "-o", SEEDS / "compiled")
    matrix = {"xbar_size": [64, 64], "pipeline_mode": True, "period": 0.5}
    chip = {"core_cnt": 2, "core_config": {"matrix_config": matrix}, "network_config": {"layout": [1, 2]}}
    (SEEDS / "pimsim.chip").write_text(json.dumps({"chip_config": chip, "sim_config": {"sim_mode": 1}}))
    (SEEDS / "aliases.chip").write_text(
        "extends: tiny\nglobal_memory: &m {size: 1 MiB}\ncore: {local_memory: {<<: *m}}"
    )
    (SEEDS / "claims").write_text("lower 9 1 cycle 2 0 1 adds-load 0 0 upper 9 1 potentials 2 0 5 hash 0")
    (SEEDS / "links").write_text(json.dumps({"latency": {"0": {"1": 2, "-10": 5.5}}, "energy": {"1": {"0": 1}}}))


def onnx_seeds():
    sys.path.insert(0, str(ROOT / "tests/python"))
    from onnx_examples import examples

    for model, _, _ in examples():
        if model.ByteSize() < 4096:
            path = SEEDS / f"{model.graph.name}.onnx"
            path.write_bytes(model.SerializeToString())
            yield path


def in_folder(folder, name):
    """Varies one file of a program's folder."""
    path = SEEDS / folder / name
    return "files", [path], ["--reader=program", f"--file={path}", f"--open={path.parent}"]


def targets():
    """By name: the program, its seeds and its arguments."""
    scratch = [f"--file={SEEDS}/input", f"--open={SEEDS}/input"]
    return {
        "chip": ("files", [*(ROOT / "configs").glob("*.yaml"), *SEEDS.glob("*.chip")], ["--reader=chip"]),
        "network": ("files", [SEEDS / "links"], ["--reader=network", *scratch]),
        "npy": ("files", [DIGITS / "labels.npy", DIGITS / "calibration.npy"], ["--reader=npy"]),
        "assembly": ("files", ASSEMBLY, ["--reader=assembly"]),
        "json": ("files", list(SEEDS.glob("*.json*")), ["--reader=program", *scratch]),
        "onnx": ("onnx", onnx_seeds(), []),
        "pim": in_folder("pipeline", "core_1.pim"),
        "config": in_folder("pipeline", "config.json"),
        "manifest": in_folder("compiled", "manifest.json"),
        "purposes": in_folder("compiled", "purposes.bin"),
        "weights": in_folder("compiled", "weights.bin"),
        "certificate": ("certificate", [SEEDS / "claims"], []),
    }


def fuzz(name, seconds):
    write_seeds()
    program, seeds, arguments = targets()[name]
    folder = BUILD / "runs" / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        shutil.copy(seed, folder / "corpus")
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-print_final_stats=1"]
    command = [BUILD / f"fuzz_{program}", "corpus", *limits, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        print(f"{name}: FAILED; the input is in {folder}\n{done.stderr[-6000:]}", flush=True)
    else:
        runs = int(re.search(r"number_of_executed_units: (\d+)", done.stderr)[1])
        print(f"{name}: {runs:,} inputs in {seconds} s, no fault", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    outcomes = [fuzz(name, int(sys.argv[1]) if sys.argv[1:] else 120) for name in sys.argv[2:] or targets()]
    sys.exit(not all(outcomes))
