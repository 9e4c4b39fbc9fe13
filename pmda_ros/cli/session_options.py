"""The options that `pmda bench` and `pmda tune` share: where jobs run, and where their rows are kept."""

import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from pmda_ros.cli.interrupts import unwinding
from pmda_ros.table import Table, validate

if TYPE_CHECKING:
    from pmda_ros.bench.runner.session import Session

RESULTS = Path("results")


class SessionOptions(Table):
    workers: int | None = Field(None, ge=1, le=1024)
    scheduler: str | None = Field(None, min_length=1)


def add_session_arguments(parser: argparse.ArgumentParser, folder_flag: str) -> None:
    parser.add_argument(folder_flag, dest="folder", type=Path, metavar="DIR", help=f"for results (default: {RESULTS})")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--workers", metavar="N", help="processes (default: one per core)")
    place.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://127.0.0.1:8786")


@contextlib.contextmanager
def open_session(arguments: argparse.Namespace, name: str, quick: bool = False) -> Iterator["Session"]:
    from pmda_ros.bench.runner.session import Session

    given = {key: getattr(arguments, key) for key in SessionOptions.model_fields}
    options = validate(SessionOptions, given, lambda place: f"--{place[0]}")
    if arguments.folder is None:
        with contextlib.suppress(OSError):  # it exists, or the session will say what is wrong
            RESULTS.mkdir()
            (RESULTS / ".gitignore").write_text("*\n")
    # A quick run is over before other processes would have started.
    workers = options.workers or int(quick)
    with unwinding(), Session((arguments.folder or RESULTS) / name, quick, workers, options.scheduler) as session:
        yield session
