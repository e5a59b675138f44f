"""Results: the keys of the command's JSON, as attributes."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from .arch import Sources, StrPath, output_path

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

FORMAT = 1


class Bounds(NamedTuple):
    """None for a bound that could not be proved."""

    lower_ns: float | None
    upper_ns: float | None


class Result:
    """What is known of one program on one chip. A key that its call did not produce is no attribute."""

    generations: int
    makespan_ns: float
    energy_pj: float
    interval_ns: float
    interval_exact: bool
    latency_ns: float
    pipeline_depth: int
    throughput_per_s: float
    energy_per_inference_pj: float
    area_mm2: float
    accuracy: float
    verdict: str
    bounds: Bounds
    latency_bounds: Bounds

    def __init__(
        self, data: dict[str, Any], outputs: dict[str, NDArray[Any]] | None = None, sources: Sources = frozenset()
    ) -> None:
        self._sources = sources
        self.data = data
        self.outputs = outputs or {}

    @staticmethod
    def load(path: StrPath) -> Result:
        """From a file that `--json` printed or `save` wrote."""
        try:
            data = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise _core.InputError(f"{path}: cannot read it: {error.strerror}") from None
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or data.get("format") != FORMAT or "cores" not in data:
            raise _core.InputError(f"{path}: is not a result of format {FORMAT}; write it with `pimcycle run --json`")
        return Result(data, sources={os.fsencode(Path(path).absolute())})

    def __getattr__(self, key: str) -> Any:
        try:
            value = self.__dict__["data"][key]
        except KeyError:
            raise AttributeError(f"this result has no {key!r}") from None
        return Bounds(value["lower_ns"], value["upper_ns"]) if key in ("bounds", "latency_bounds") else value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.data]

    def table(self, key: str) -> pd.DataFrame:
        """One of the lists, such as "cores", "layers", "links", "loads" or "explanation.layers"."""
        import pandas as pd  # slow to import, and most calls never need it

        rows: Any = self.data
        for part in key.split("."):
            _core.require_known("table", part, list(rows) if isinstance(rows, dict) else [])
            rows = rows[part]
        return pd.json_normalize(rows)

    def to_json(self) -> str:
        return json.dumps(self.data)

    def save(self, path: StrPath) -> None:
        _core.write_file(output_path(path, self._sources), self.to_json())

    def save_html(self, path: StrPath) -> None:
        """One self-contained page with the report, every picture and the tables."""
        from . import page

        _core.write_file(output_path(path, self._sources), page.document(self))

    def details(self) -> str:
        """As `--details`: time and energy for each core and layer."""
        return _core.details_report(self.to_json())

    def explain(self) -> str:
        """As `--explain`: each layer's mapping, each candidate plan, and the floor."""
        return _core.explanation_report(self.to_json())

    def __repr__(self) -> str:
        return _core.report(self.to_json())

    def _repr_html_(self) -> str:
        from . import page

        return page.summary(self)


class Proof(Result):
    """A result without a simulation, whose bounds on the interval are at hand."""

    def __init__(self, study: _core.Study, sources: Sources) -> None:
        super().__init__(study.result(), sources=sources)
        self.lower_ns, self.upper_ns = self.bounds
        self._certificate: _core.Study | str = study  # written out only when it is asked for

    def certificate(self) -> str:
        """What `check_certificate` and `pimcycle prove --check` verify."""
        return self._certificate if isinstance(self._certificate, str) else self._certificate.certificate()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_certificate": self.certificate()}
