"""Sweeps. The library expands, evaluates and stores; this only carries tasks to an executor and back."""

from __future__ import annotations

import itertools
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from . import _core
from .arch import StrPath, as_settings

if TYPE_CHECKING:
    import pandas as pd

# Enough to keep a cluster busy, without building every task of a large sweep at once.
MOST_IN_FLIGHT = 4096


class DaskClient(Protocol):
    def get_executor(self, *, pure: bool) -> Executor: ...
    def nthreads(self) -> Mapping[str, int]: ...


def command() -> list[str]:
    """Starts the pimcycle command from this very extension module, whatever the environment holds."""
    code = "import sys; sys.path.insert(0, sys.argv[1]); import _core; sys.exit(_core.run_command(sys.argv[2:], []))"
    return [sys.executable, "-S", "-c", code, str(Path(_core.__file__).parent)]


def evaluate(task: str) -> str:
    """Runs on the executor's worker, and starts a process there, so that a crash takes only the point with it."""
    return _core.evaluate(command(), task)


def _run_on(executor: Executor, state: _core.Sweep, jobs: int, advance: Callable[[], object]) -> None:
    waiting = iter(state.pending())
    running: dict[Future[str], int] = {}
    try:
        while True:
            for index in itertools.islice(waiting, jobs - len(running)):
                running[executor.submit(evaluate, state.task(index))] = index
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                state.record(running.pop(future), future.result())
                advance()
    finally:
        for future in running:
            future.cancel()


def sweep(
    file: StrPath,
    executor: Executor | DaskClient | None = None,
    *,
    output: StrPath | None = None,
    jobs: int | None = None,
    settings: Mapping[str, object] | None = None,
    prune: bool = False,
    retry: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Evaluate a sweep file, and return one row for each point.

    With `output`, the rows are kept in that folder and an unfinished sweep resumes. `jobs` is how many points run at
    once. An executor's workers must see the same files, and have pimcycle installed.
    """
    import pandas as pd
    from tqdm import tqdm

    if jobs is not None and jobs < 1:
        raise _core.InputError(f"jobs is {jobs}, but must be at least 1")
    with ExitStack() as stack:
        folder = os.fspath(output) if output else stack.enter_context(tempfile.TemporaryDirectory(prefix="pimcycle-"))
        state = _core.open_sweep(os.fspath(file), folder, as_settings(settings or {}), prune, retry)
        stack.enter_context(closing(state))
        total = state.size()
        done = total - len(state.pending())
        bar = stack.enter_context(tqdm(total=total, initial=done, unit="point", delay=1, disable=not progress))
        if executor is None:
            state.run_locally(command(), jobs or 0, lambda _, share: bar.update(round(share * total) - bar.n))
            bar.update(total - bar.n)
        else:
            workers = os.cpu_count() or 1
            if hasattr(executor, "get_executor"):
                workers = max(workers, sum(executor.nthreads().values()))  # type: ignore[union-attr]
                executor = executor.get_executor(pure=False)
            # A task prunes against the front as it was when the task was made, so few are made ahead.
            _run_on(executor, state, jobs or (workers if state.prunes() else MOST_IN_FLIGHT), bar.update)
        rows, notes = state.finish()
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return pd.DataFrame(rows)


def workloads(table: pd.DataFrame, goals: list[str]) -> list[str]:
    """For each row, what sets its workload apart from others in the table, such as "model = a.onnx"."""
    keys = [key for key in table if _core.sets_workload(str(key), goals) and table[key].nunique(dropna=False) > 1]
    cells = table[keys].astype(object).where(table[keys].notna(), None).to_numpy()
    return [
        ", ".join(f"{key} = {cell}" for key, cell in zip(keys, row, strict=True) if cell is not None) for row in cells
    ]


def pareto(table: pd.DataFrame, minimize: Sequence[str] | str = (), maximize: Sequence[str] | str = ()) -> pd.DataFrame:
    """The rows that no other of their workload beats in all these columns. Failed and pruned rows take no part."""
    low, high = ([columns] if isinstance(columns, str) else list(columns) for columns in (minimize, maximize))
    if not low + high:
        raise _core.InputError("name at least one column to minimize or maximize")
    for column in low + high:
        _core.require_known("column", str(column), [str(key) for key in table])
    if "status" in table:
        table = table[table["status"] == "ok"]
    costs = table[low + high].astype(float) * ([1] * len(low) + [-1] * len(high))
    return table.loc[_core.pareto_front(costs.to_numpy().tolist(), workloads(table, low + high))]
