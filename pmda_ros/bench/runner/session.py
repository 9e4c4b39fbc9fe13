"""What an experiment is given: a way to run its jobs, and a folder for its rows, tables and plots."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from pmda_ros.bench.runner.provenance import code_digest, hardware
from pmda_ros.bench.runner.row_file import FORMAT, Row, RowFile, as_json
from pmda_ros.bench.runner.workers import Job, dask_cluster, process_pool, run_in_worker, run_job
from pmda_ros.errors import InputError, require_extra

ROWS, TABLES = "rows.jsonl", "tables.txt"
PANEL_INCHES = (4.5, 3.4)
TABLE_WIDTH = 200


class Session:
    """Use it in a `with` block. `workers` defaults to all cores; with 1, jobs run in this process."""

    def __init__(
        self, folder: Path, quick: bool = False, workers: int | None = None, scheduler: str | None = None
    ) -> None:
        self.folder, self.quick = folder, quick
        self._workers, self._scheduler = workers or len(os.sched_getaffinity(0)), scheduler
        self._stack, self._console = ExitStack(), Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._executor: Executor | None = None
        self._tables: list[Table] = []
        self._origins: dict[str, None] = {}  # of the rows in use
        self._said: set[str] = set()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self._stack.enter_context(closing(RowFile(folder / ROWS)))
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}; choose another folder") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._stack:
            if failure is None:
                self._file.append({"finished": True})
                return
        if issubclass(failure, KeyboardInterrupt):
            self._console.print(f"Finished rows are in {self.folder / ROWS}; the same command carries on.")
        elif issubclass(failure, BrokenExecutor):
            sys.exit("pmda: a worker died, perhaps for lack of memory; the same command carries on")

    def rows(self, function: Job, jobs: Iterable[Mapping[str, Any]], label: str = "") -> list[Row]:
        """Return `job | function(**job)` for each job, in order. Only jobs that have no stored row are run."""
        return self._rows(function, jobs, label, {})

    def timed_rows(self, function: Job, jobs: Iterable[Mapping[str, Any]], label: str = "") -> list[Row]:
        """As `rows`, but one at a time in this process, and anew unless the last run here was interrupted."""
        self._say_once("Timing on this computer, one job at a time; leave it otherwise idle.")
        return self._rows(function, jobs, label, {"timed_on": hardware()})

    @contextmanager
    def figure(self, name: str, rows: int = 1, columns: int = 1) -> Iterator[Any]:
        """Yield axes as matplotlib's `subplots` gives them, then save NAME.png."""
        require_extra("bench", "matplotlib")
        from matplotlib.figure import Figure

        figure = Figure(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
        yield figure.subplots(rows, columns)
        figure.savefig(self.folder / f"{name}.png", dpi=110)

    def add_table(self, table: Table) -> None:
        """Write this run's tables so far, and where their rows came from."""
        self._tables.append(table)
        with (self.folder / TABLES).open("w", encoding="utf-8") as file:
            console = Console(file=file, width=TABLE_WIDTH, color_system=None)
            console.print(*self._tables)
            console.out(f"format {FORMAT}; the rows came from", *self._origins, sep="\n")

    def _rows(self, function: Job, jobs: Iterable[Mapping[str, Any]], label: str, timing: Row) -> list[Row]:
        name, code = f"{function.__module__}.{function.__qualname__}", code_digest(function)
        keys = [{"function": name, "code": code, "job": dict(job), **timing} for job in jobs]
        missing = list({as_json(key, sort_keys=True): key for key in keys if not self._file.find(key)}.values())
        if missing and (stale := self._file.from_other_code(name, code)):
            self._say_once(f"{stale} stored rows are from other code or libraries; they are kept, but not used.")
        if len(missing) < len(keys):
            self._say_once(f"Using stored rows of {self.folder / ROWS}.")
        # No thread redraws the bar: it would take the GIL in the middle of a measurement.
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=self._console, auto_refresh=False) as progress:
            bar = progress.add_task(label or function.__name__, total=len(keys), completed=len(keys) - len(missing))
            for key, outcome in self._run(function, missing, serial=bool(timing)):
                self._file.append({"key": key, **outcome})
                progress.update(bar, advance=1, refresh=True)
        lines = [line for key in keys if (line := self._file.find(key))]
        self._origins |= {as_json({"code": code, **line["versions"], **line["hardware"]}): None for line in lines}
        return [key["job"] | line["result"] for key, line in zip(keys, lines, strict=True)]

    def _run(self, function: Job, keys: list[Row], serial: bool) -> Iterator[tuple[Row, Row]]:
        if serial or not keys or (self._workers == 1 and not self._scheduler):
            yield from ((key, run_job(function, key["job"])) for key in keys)
            return
        if not self._executor:
            place = dask_cluster(self._scheduler) if self._scheduler else process_pool(self._workers)
            self._executor = self._stack.enter_context(place)
        code = code_digest(function) if self._scheduler else None
        futures = {self._executor.submit(run_in_worker, function, key["job"], code): key for key in keys}
        for future in as_completed(futures):
            yield futures[future], future.result()

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._console.print(message)
