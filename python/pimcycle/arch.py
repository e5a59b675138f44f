"""Chips."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

from . import _core

StrPath = str | os.PathLike[str]

# The absolute paths of the files that something was made from.
Sources = AbstractSet[bytes]


def output_path(path: StrPath, sources: Sources) -> str:
    """The path, unless writing there would replace one of the sources."""
    _core.keep_inputs(sources, os.fspath(path))
    return os.fspath(path)


def as_settings(values: Mapping[str, object], prefix: str = "") -> list[tuple[str, str]]:
    """Dotted keys with their values as text, which is how the library takes them from any source."""
    settings = []
    for key, value in values.items():
        if isinstance(value, Mapping):
            settings += as_settings(value, f"{prefix}{key}.")
        else:
            settings.append((prefix + key, str(value)))
    return settings


class Arch(Mapping[str, Any]):
    """A validated chip, and its values by dotted key. It never changes; `replace` makes another."""

    def __init__(self, native: _core.Arch, sources: Sources = frozenset()) -> None:
        self.native = native
        self._sources = sources

    @staticmethod
    def load(source: StrPath) -> Arch:
        """From a preset's name, a YAML chip, a pimsim-nn JSON chip, or a result file."""
        return Arch(
            *_core.logged(lambda: _core.load_arch(source if isinstance(source, str) else os.path.abspath(source)))
        )

    @staticmethod
    def from_yaml(text: str) -> Arch:
        return Arch(*_core.logged(lambda: _core.parse_arch(text)))

    def replace(self, settings: Mapping[str, object]) -> Arch:
        """As `--set`: `arch.replace({"precision.weight_bits": 4, "core.local_memory.size": "64 KiB"})`."""
        native, read = _core.logged(lambda: self.native.replace(as_settings(settings)))
        return Arch(native, self._sources | read)

    def figures(self) -> dict[str, Any]:
        """Area, peak power, and the rate and efficiency of the matrix units alone."""
        return self.native.figures()

    def to_dict(self) -> dict[str, Any]:
        """Every value, by dotted key."""
        return {key: value for key, value in self.native.keys().items() if key != "format"}

    def to_yaml(self) -> str:
        return self.native.to_yaml()

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.to_dict())

    def __len__(self) -> int:
        return len(self.to_dict())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arch) and self.to_yaml() == other.to_yaml()

    def __hash__(self) -> int:
        return hash(self.to_yaml())

    def __reduce__(self) -> tuple[Callable[[str], Arch], tuple[str], dict[str, Sources]]:
        return Arch.from_yaml, (self.to_yaml(),), {"_sources": self._sources}

    def __repr__(self) -> str:
        return f"<Arch {self['name']!r}: {self['cores']} cores of {self['core.matrix.crossbars']} crossbars>"


def as_arch(arch: Arch | StrPath) -> Arch:
    return arch if isinstance(arch, Arch) else Arch.load(arch)


def presets() -> dict[str, str]:
    """The built-in chips, each with a line about it."""
    return _core.presets()
