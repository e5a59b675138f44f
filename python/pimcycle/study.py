"""Compiling, proving and simulating. Each call releases the GIL and honours Ctrl-C."""

from __future__ import annotations

import io
import math
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, TypeGuard

from . import _core
from .arch import Arch, Sources, StrPath, as_arch, as_settings, output_path
from .result import Bounds, Proof, Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    Array = ArrayLike | StrPath  # the path is of a .npy file
    # One array, a list of arrays in the order of the model's inputs, or arrays by name.
    Inputs = Array | Sequence[Array] | Mapping[str, Array]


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
    labels: Array | None
    values: Literal["ideal", "quantized", "analog"]
    seed: int
    trace: Trace | StrPath | None


class RunOptions(CompileOptions, SimulateOptions, total=False):
    pass


class Program:
    """One list of instructions for each core and, if pimcycle compiled it, its manifest and weights."""

    def __init__(
        self, native: _core.Program, sources: Sources = frozenset(), compiled: tuple[Arch, _core.Study] | None = None
    ) -> None:
        self._sources = sources
        self._native = native
        self._compiled = compiled

    @staticmethod
    def load(path: StrPath) -> Program:
        """From a folder, a JSON file (plain or gzip) or assembly."""
        return _as_program(path, weights=True)

    @staticmethod
    def assemble(text: str) -> Program:
        return Program(_core.assemble(text))

    def save(self, path: StrPath) -> None:
        """By the ending: .json, .json.gz, .asm, or else a folder, which alone keeps the weights."""
        self._native.save(output_path(path, self._sources))

    def assembly(self) -> str:
        return self._native.assembly()

    def _study(self, arch: Arch) -> _core.Study:
        if self._compiled and self._compiled[0] == arch:
            return self._compiled[1].copy()
        return self._native.study(arch.native)

    def __reduce__(self) -> tuple[Callable[..., Program], tuple[dict[str, bytes], str, Sources]]:
        with tempfile.TemporaryDirectory(prefix="pimcycle-") as folder:
            self._native.save(folder)
            files = {file.name: file.read_bytes() for file in Path(folder).glob("[!.]*")}
        return _unpickle, (files, self._native.source, self._sources)

    def __repr__(self) -> str:
        return repr(Result(self._compiled[1].result())) if self._compiled else "<Program>"


def _unpickle(files: dict[str, bytes], source: str, sources: Sources) -> Program:
    with tempfile.TemporaryDirectory(prefix="pimcycle-") as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        native = _core.read_program(folder, True)
    native.source = source
    return Program(native, sources)


def _is_path(value: object) -> TypeGuard[StrPath]:
    return isinstance(value, (str, os.PathLike))


def _npy(array: Array | Sequence[Array]) -> bytes | str:
    if _is_path(array):
        return os.fspath(array)
    import numpy as np  # timing alone does not pay for importing it

    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array), allow_pickle=False)
    return buffer.getvalue()


def _array(npy: bytes) -> NDArray[Any]:
    import numpy as np

    array: NDArray[Any] = np.load(io.BytesIO(npy))
    return array


def _arrays(inputs: Inputs | None) -> list[tuple[str, bytes | str]]:
    if inputs is None:
        return []
    if isinstance(inputs, Mapping):
        return [(name, _npy(array)) for name, array in inputs.items()]
    if isinstance(inputs, (list, tuple)) and all(_is_path(array) or getattr(array, "ndim", 0) for array in inputs):
        return [("", _npy(array)) for array in inputs]
    return [("", _npy(inputs))]


def _given(options: Mapping[str, object], kind: type) -> dict[str, Any]:
    """Those that are not None; InputError for one that is not of this kind."""
    for key in options:
        _core.require_known("option", key, list(kind.__annotations__))
    return {key: value for key, value in options.items() if value is not None}


def _as_program(program: Program | StrPath, *, weights: bool = False) -> Program:
    if isinstance(program, Program):
        return program
    return Program(*_core.logged(lambda: _core.read_program(os.fspath(program), weights)))


class _Simulation:
    """The options of a simulation, checked before any work is done."""

    def __init__(self, options: dict[str, Any]) -> None:
        inputs, labels, trace = (options.pop(key, None) for key in ("inputs", "labels", "trace"))
        self.has_inputs = inputs is not None
        self.trace: Trace | None = Trace(trace) if _is_path(trace) else trace
        keys = as_settings(options)
        if self.trace:
            keys += [
                ("trace_from", str(self.trace.from_ns)),
                *(("trace_cores", str(core)) for core in self.trace.cores),
            ]
            keys += [("trace_to", str(self.trace.to_ns))] if self.trace.to_ns != math.inf else []
        self.native, self.sources = _core.logged(
            lambda: _core.RunOptions(keys, _arrays(inputs), None if labels is None else _npy(labels))
        )

    def run(self, program: Program, arch: Arch, *, proves: bool) -> Result:
        sources = program._sources | arch._sources | self.sources
        trace = output_path(self.trace.path, sources) if self.trace else None
        study = program._study(arch)
        if proves:
            study.prove()
        outputs = study.simulate(self.native)
        if trace is not None:
            study.write_trace(trace)
        return Result(study.result(), {name: _array(npy) for name, npy in outputs.items()}, sources)


def compile(model: ModelProto | StrPath, arch: Arch | StrPath, **options: Unpack[CompileOptions]) -> Program:
    """Compile an ONNX file or an `onnx.ModelProto`. The options are the command's."""
    chip, keys = as_arch(arch), _given(options, CompileOptions)
    calibration = _arrays(keys.pop("calibrate", None))
    source = (os.fspath(model), b"") if isinstance(model, (str, os.PathLike)) else ("model", model.SerializeToString())
    study, read = _core.logged(lambda: _core.compile(*source, chip.native, as_settings(keys), calibration))
    return Program(study.program(), chip._sources | read, (chip, study))


def prove(program: Program | StrPath, arch: Arch | StrPath) -> Proof:
    """Bound the interval and the latency without simulating."""
    program, arch = _as_program(program), as_arch(arch)
    study = program._study(arch)
    study.prove()
    return Proof(study, program._sources | arch._sources)


def check_certificate(certificate: str, program: Program | StrPath, arch: Arch | StrPath) -> Bounds:
    """The bounds on the interval that a certificate establishes; InputError if it does not."""
    return Bounds(*_as_program(program)._study(as_arch(arch)).check(certificate))


def simulate(program: Program | StrPath, arch: Arch | StrPath, **options: Unpack[SimulateOptions]) -> Result:
    """Time a program. With `inputs`, `Result.outputs` has the model's outputs by name."""
    simulation = _Simulation(_given(options, SimulateOptions))
    return simulation.run(_as_program(program, weights=simulation.has_inputs), as_arch(arch), proves=False)


def run(model: ModelProto | Program | StrPath, arch: Arch | StrPath, **options: Unpack[RunOptions]) -> Result:
    """Compile if needed, prove, simulate, and compare. A violation is a verdict, not an exception."""
    arch, rest = as_arch(arch), _given(options, RunOptions)
    simulation = _Simulation({key: rest.pop(key) for key in SimulateOptions.__annotations__ if key in rest})
    if isinstance(model, Program) or (_is_path(model) and not _core.is_model(os.fspath(model))):
        program = _as_program(model, weights=simulation.has_inputs)
        _core.refuse_compile_options(program._native.source, list(rest))
    else:
        program = compile(model, arch, **rest)
    return simulation.run(program, arch, proves=True)
