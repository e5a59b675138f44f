"""Whole-process times of a tiny run, and of reading and writing three million instructions in each form."""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from command import PIMCYCLE, ROOT

CORES, REPEATS = 64, 12_000


def best_ms(*command, runs=3):
    def once():
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return 1e3 * (time.perf_counter() - start)

    return min(once() for _ in range(runs))


def write_as_pimcomp_does(path):
    """Indented with tabs, one key on each line."""
    offset = {"offset_select": 0, "offset_value": 0}
    code = [{"ibiw": 8, "obiw": 8, "op": "setbw"}]
    for index in range(REPEATS):
        code += [{"imm": 64 * index, "op": "sldi", "rd": register} for register in (0, 1)]
        code.append({"len": 9 + index % 50, "offset": offset, "op": "lmv", "rd": 0, "rs1": 1})
        code.append({"group": 4, "mbiw": 8, "op": "mvmul", "rd": 0, "relu": 0, "rs1": 1})
    text = json.dumps(code, indent="\t", separators=(",", " : ")).replace("\n", "\n\t")
    with gzip.open(path, "wt", compresslevel=6) as file:
        file.write('{"config" : {}')
        file.writelines(f',\n\t"core{core}" : {text}' for core in range(CORES))
        file.write("}")


if __name__ == "__main__":
    tiny = best_ms(PIMCYCLE, "run", ROOT / "programs/digits/digits.onnx", "--arch", "tiny", runs=10)
    print(f"run of the digits network: {tiny:.0f} ms")
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch) / "pimcomp.json.gz", Path(scratch) / "folder"
        write_as_pimcomp_does(source)
        timed = ("--arch", "tiny", "--set", f"cores={CORES}", "--generations", "1")
        read, unzipped = best_ms(PIMCYCLE, "simulate", source, *timed), best_ms("zcat", source)
        print(f"PIMCOMP's gzip JSON: read and simulated in {read:.0f} ms, {read / unzipped:.2f}x the time of zcat")
        best_ms(PIMCYCLE, "convert", source, folder, runs=1)
        for name in ("copy/", "program.json", "program.json.gz", "program.asm"):
            written = best_ms(PIMCYCLE, "convert", folder, Path(scratch) / name, runs=1)
            read = best_ms(PIMCYCLE, "simulate", Path(scratch) / name, *timed)
            print(f"{name}: written in {written:.0f} ms, read and simulated in {read:.0f} ms")
