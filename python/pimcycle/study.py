"""Compiling, proving and simulating. Each call releases the GIL and honours Ctrl-C."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

from . import _core
from .arch import Arch, StrPath, as_arch, as_settings
from .result import Bounds, Proof, Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    # One array, a list of arrays in the order of the model's inputs, or arrays by name.
    Inputs = ArrayLike | Mapping[str, ArrayLike]


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


@dataclass(frozen=True)
class Trace:
    """A file for Perfetto, of the instructions that run on these cores (or all) within the window."""

    path: StrPath
    from_ns: float = 0
    to_ns: float = math.inf
    cores: Sequence[int] = ()


class CompileOptions(TypedDict, total=False):
    objective: Literal["throughput", "latency"]
    isa: Literal["extended", "base"]
    tiling: str
    scheduler: str
    scheduler_weights: StrPath
    batch: int
    dim: Mapping[str, int]
    calibrate: Inputs


class SimulateOptions(TypedDict, total=False):
    generations: int | None
    budget: int | None
    inputs: Inputs | None
    labels: ArrayLike | None
    values: Literal["ideal", "quantized", "analog"]
    seed: int
    trace: Trace | StrPath | None


class RunOptions(CompileOptions, SimulateOptions, total=False):
    pass


class Program:
    """One list of instructions for each core and, if pimcycle compiled it, its manifest and weights."""

    def __init__(self, native: _core.Program, compiled: tuple[Arch, _core.Study] | None = None) -> None:
        self._native = native
        self._compiled = compiled

    @staticmethod
    def load(path: StrPath) -> Program:
        """From a folder, a JSON file (plain or gzip) or assembly."""
        return Program(_core.read_program(os.fspath(path), True))

    @staticmethod
    def assemble(text: str) -> Program:
        return Program(_core.assemble(text))

    def save(self, path: StrPath) -> None:
        """By the ending: .json, .json.gz, .asm, or else a folder, which alone keeps the weights."""
        self._native.save(os.fspath(path))

    def assembly(self) -> str:
        return self._native.assembly()

    def _study(self, arch: Arch) -> _core.Study:
        if self._compiled and self._compiled[0] == arch:
            return self._compiled[1].copy()
        return self._native.study(arch.native)

    def __repr__(self) -> str:
        return repr(Result(self._compiled[1].result())) if self._compiled else "<Program>"


def _npy(array: ArrayLike) -> bytes:
    import numpy as np  # timing alone does not pay for importing it

    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array), allow_pickle=False)
    return buffer.getvalue()


def _array(npy: bytes) -> NDArray[Any]:
    import numpy as np

    array: NDArray[Any] = np.load(io.BytesIO(npy))
    return array


def _arrays(inputs: Inputs | None) -> list[tuple[str, bytes]]:
    if inputs is None:
        return []
    if isinstance(inputs, Mapping):
        return [(name, _npy(array)) for name, array in inputs.items()]
    if isinstance(inputs, (list, tuple)) and all(getattr(array, "ndim", 0) for array in inputs):
        return [("", _npy(array)) for array in inputs]
    return [("", _npy(inputs))]


def _open(program: Program | StrPath, arch: Arch | StrPath, *, weights: bool = False) -> _core.Study:
    if not isinstance(program, Program):
        program = Program(_core.read_program(os.fspath(program), weights))
    return program._study(as_arch(arch))


def _compile(model: ModelProto | StrPath, arch: Arch, options: dict[str, Any]) -> _core.Study:
    calibration = _arrays(options.pop("calibrate", None))
    if isinstance(model, (str, os.PathLike)):
        return _core.compile(os.fspath(model), b"", arch.native, as_settings(options), calibration)
    return _core.compile("model", model.SerializeToString(), arch.native, as_settings(options), calibration)


def _simulate(
    study: _core.Study,
    *,
    generations: int | None = None,
    budget: int | None = None,
    inputs: Inputs | None = None,
    labels: ArrayLike | None = None,
    values: str = "ideal",
    seed: int = 0,
    trace: Trace | StrPath | None = None,
) -> Result:
    if trace is not None and not isinstance(trace, Trace):
        trace = Trace(trace)
    outputs = study.execute(_arrays(inputs), None if labels is None else _npy(labels), values, seed)
    study.simulate(generations, budget, (trace.from_ns, trace.to_ns, list(trace.cores)) if trace else None)
    if trace:
        study.write_trace(os.fspath(trace.path))
    return Result(study.result(), {name: _array(npy) for name, npy in outputs.items()})


def compile(model: ModelProto | StrPath, arch: Arch | StrPath, **options: Unpack[CompileOptions]) -> Program:
    """Compile an ONNX file or an `onnx.ModelProto`. The options are the command's."""
    arch = as_arch(arch)
    study = _compile(model, arch, dict(options))
    return Program(study.program(), (arch, study))


def prove(program: Program | StrPath, arch: Arch | StrPath) -> Proof:
    """Bound the interval and the latency without simulating."""
    study = _open(program, arch)
    study.prove()
    return Proof(study)


def check_certificate(certificate: str, program: Program | StrPath, arch: Arch | StrPath) -> Bounds:
    """The bounds on the interval that a certificate establishes; InputError if it does not."""
    return Bounds(*_open(program, arch).check(certificate))


def simulate(program: Program | StrPath, arch: Arch | StrPath, **options: Unpack[SimulateOptions]) -> Result:
    """Time a program. With `inputs`, `Result.outputs` has the model's outputs by name."""
    return _simulate(_open(program, arch, weights=options.get("inputs") is not None), **options)


def run(model: ModelProto | Program | StrPath, arch: Arch | StrPath, **options: Unpack[RunOptions]) -> Result:
    """Compile if needed, prove, simulate, and compare. A violation is a verdict, not an exception."""
    rest: dict[str, Any] = dict(options)
    simulating = {key: rest.pop(key) for key in SimulateOptions.__annotations__ if key in rest}
    if isinstance(model, Program) or (isinstance(model, (str, os.PathLike)) and not _core.is_model(os.fspath(model))):
        if rest:
            raise _core.InputError(f"it is a program already, so {', '.join(rest)} would do nothing; give the model")
        study = _open(model, arch, weights=simulating.get("inputs") is not None)
    else:
        study = _compile(model, as_arch(arch), rest)
    study.prove()
    return _simulate(study, **simulating)
