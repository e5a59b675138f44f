"""Calls the pimcycle command, for tests and benchmarks. $PIMCYCLE names another build than build/pimcycle."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PIMCYCLE = os.environ.get("PIMCYCLE", str(ROOT / "build" / "pimcycle"))


def call(*arguments, **options):
    return subprocess.run([PIMCYCLE, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def result(*arguments):
    """The JSON of a command that must succeed."""
    done = call(*arguments, "--json")
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr}"
    return json.loads(done.stdout)


def refusal(*arguments):
    """The message of a command that must be refused."""
    done = call(*arguments)
    assert done.returncode == 2, f"status {done.returncode}: {done.stderr}"
    return done.stderr


def settings(values):
    """--set arguments from a dictionary of dotted keys."""
    return [part for key, value in values.items() for part in ("--set", f"{key}={value}")]
