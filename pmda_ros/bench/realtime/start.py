"""From launching Python to the first plan, without ROS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping

from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session

TASKS = ("cartpole", "arm_reach")
FIRST_PLAN = """
from pmda_ros import Controller, load_task
task = load_task("{task}")
Controller(task).plan(task.start(0))
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")), end="", flush=True)
"""


def first_plan(task: str, environment: Mapping[str, str]) -> tuple[float, float]:
    """Return the seconds from launching Python to having a plan, and the peak resident megabytes."""
    command = [sys.executable, "-c", FIRST_PLAN.format(task=task)]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **environment}) as child:
        report = child.stdout.readline() if child.stdout else ""
        seconds = time.monotonic() - began
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return seconds, int(report.split()[1]) / 1024


def start_up_row(quick: bool) -> Row:
    """Time all starts as one job, since the warm ones use the cache that the cold one filled."""
    with tempfile.TemporaryDirectory() as empty:
        # Compiled code does not depend on the task, so one cold start serves all. A quick run uses the usual cache.
        starts = [(TASKS[0], "warm")] if quick else [(TASKS[0], "cold"), *((task, "warm") for task in TASKS)]
        environment = {} if quick else {"PMDA_CACHE_DIR": empty}
        return {"starts": [(task, cache, *first_plan(task, environment)) for task, cache in starts]}


def tables(session: Session) -> Iterator[Table]:
    table = Table("task", "cache", "seconds", "peak MB", title="From launch to the first plan")
    (row,) = session.timed_rows(start_up_row, [{"quick": session.quick}], "start-up")
    for task, cache, seconds, megabytes in row["starts"]:
        table.add_row(task, cache, f"{seconds:.1f}", f"{megabytes:.0f}")
    yield table
