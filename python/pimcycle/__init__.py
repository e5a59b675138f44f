"""Compile networks for crossbar processing-in-memory chips, prove their throughput, and simulate them."""

from . import _core
from ._core import InputError, ProgramFault
from .arch import Arch, presets
from .result import Bounds, Proof, Result
from .study import Program, Trace, check_certificate, compile, prove, run, simulate
from .sweeps import pareto, sweep

__version__ = _core.version
__all__ = [
    "Arch",
    "Bounds",
    "InputError",
    "Program",
    "ProgramFault",
    "Proof",
    "Result",
    "Trace",
    "check_certificate",
    "compile",
    "pareto",
    "presets",
    "prove",
    "run",
    "simulate",
    "sweep",
]
