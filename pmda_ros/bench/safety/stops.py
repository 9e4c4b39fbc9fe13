"""How soon after each fault is the stop sent, and how far does the arm still travel?"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.ros.common.settings import PlannerNodeSettings
from pmda_ros.ros.executables import require_ros

REPEATS = 3
MARGIN = 0.05  # seconds beyond state_timeout
LOG = "nodes.log"
QUICK_FAULTS = ("state goes silent", "SIGKILL")


def fault_row(quantity: str, fault: str, repeats: int, log: str) -> Row:
    """Repeat one fault on nodes of its own, so that one that times out spoils no other."""
    from pmda_ros.bench.rigs.fault_injection import open_injector

    with (
        _errors_to(Path(log)) as note,
        tempfile.TemporaryDirectory(prefix="pmda-") as folder,
        open_injector(Path(folder), quantity) as injector,
    ):
        print(f"== {quantity}: {fault}", file=note, flush=True)
        try:
            return {"outcomes": [_figures(injector.run(fault)) for _ in range(repeats)]}
        except TimeoutError as error:
            print(f"== timed out: {error}", file=note)
            return {"outcomes": []}


def run(session: Session) -> Iterator[Table]:
    require_ros()
    from pmda_ros.bench.rigs.fault_injection import FAULTS, IGNORED
    from pmda_ros.bench.rigs.guard_rig import ROBOTS

    faults, repeats = (QUICK_FAULTS, 1) if session.quick else (FAULTS, REPEATS)
    shared = {"repeats": repeats, "log": str(session.folder / LOG)}
    defaults = PlannerNodeSettings(task="any")
    allowed = defaults.state_timeout + MARGIN
    for quantity in ("position",) if session.quick else ROBOTS:
        columns = ("fault", "stop, ms", f"within {1000 * allowed:.0f} ms", "speed, m/s", "travel, mm", "stays stopped")
        table = Table(*columns, title=f"arm_reach on {quantity} commands, through the guard: the worst of each fault")
        table.caption = (
            "Times count from the last sound state, or the signal. Ignored commands are also allowed "
            f"following_timeout, {defaults.following_timeout:g} s. Speed and travel are the tool's, from the fault on."
        )
        jobs = [{"quantity": quantity, "fault": fault, **shared} for fault in faults]
        for row in session.timed_rows(fault_row, jobs, quantity):
            fault, outcomes = row["fault"], row["outcomes"]
            if not outcomes:
                table.add_row(fault, f"timed out: see {LOG}", _yes(False), "", "", _yes(False))
                continue
            latency = max(each["latency"] for each in outcomes)
            in_time = latency <= allowed + (fault == IGNORED) * defaults.following_timeout
            farthest = max(outcomes, key=lambda each: each["travel"])
            stays = all(each["at_rest"] and not each["late_motions"] for each in outcomes)
            figures = f"{farthest['speed']:.2f}", f"{1000 * farthest['travel']:.1f}"
            table.add_row(fault, f"{1000 * latency:.1f}", _yes(in_time), *figures, _yes(stays))
        yield table


@contextmanager
def _errors_to(log: Path) -> Iterator[TextIO]:
    """Append to a file what this process, and the nodes that it starts, write to standard error."""
    with log.open("a", encoding="utf-8") as file, os.fdopen(os.dup(2), "w") as terminal:
        os.dup2(file.fileno(), 2)
        try:
            yield file
        finally:
            os.dup2(terminal.fileno(), 2)


def _yes(truth: bool) -> str:
    return "yes" if truth else "NO"


def _figures(outcome: Any) -> Row:
    return {name: getattr(outcome, name) for name in ("latency", "speed", "travel", "at_rest", "late_motions")}
