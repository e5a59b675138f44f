"""Compile networks for crossbar processing-in-memory chips, prove their throughput, and simulate them."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _core
from ._core import InputError, ProgramFault
from .arch import Arch, presets
from .result import Bounds, Proof, Result
from .study import Program, Trace, check_certificate, compile, prove, run, simulate
from .sweeps import pareto, sweep

if TYPE_CHECKING:
    from . import plot as plot
else:

    def __getattr__(name: str) -> object:
        if name == "plot":  # on first use, since Matplotlib is slow to import
            return import_module(".plot", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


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
