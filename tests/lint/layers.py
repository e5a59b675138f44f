#!/usr/bin/env python3
"""Checks that each folder includes only the folders that it may depend on."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIRECT = {
    "compiler/target": [],
    "compiler/proof": ["compiler/target"],
    "compiler/graph": ["compiler/target"],
    "compiler/mapping": ["compiler/graph"],
    "compiler/codegen": ["compiler/mapping"],
    "compiler/driver": ["compiler/codegen", "compiler/proof"],
    "sim/values": ["compiler/target"],
    "sim/model": ["compiler/target"],
    "sim/study": ["compiler/driver", "sim/model", "sim/values"],
    "sim/cli": ["sim/study"],
    "python": ["sim/cli"],
}


def allowed(folder):
    return {folder}.union(*map(allowed, DIRECT[folder]))


faults = [
    f"{file.relative_to(ROOT)} includes {included}, which {folder} may not use"
    for folder in DIRECT
    for file in sorted((ROOT / folder).rglob("*"))
    if file.suffix in (".h", ".cpp")
    for included in re.findall(r'^#include "((?:compiler|sim)/\w+)/', file.read_text(), re.MULTILINE)
    if included not in allowed(folder)
]
sys.exit("\n".join(faults) or None)
