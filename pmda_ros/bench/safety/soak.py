"""Over a long run through the guard, does memory grow, and are commands late?"""

import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.ros.common.settings import PlannerNodeSettings
from pmda_ros.ros.executables import require_ros

STATE_RATE = 1000
GOAL_SECONDS = 1.5
INTERVALS, GOALS = 10, 80  # 21 minutes
PHASES = 50


def late_commands(times: np.ndarray, period: float) -> tuple[int, int]:
    """Return how many commands were late by a period or never sent, and how many were due.

    Commands are due on a grid, and such a command leaves its period empty. The grid is the one that fits best.
    """
    phases = np.arange(PHASES) / PHASES
    slots = [np.unique(np.floor((times - times[0]) / period + phase)) for phase in phases]
    return min((int(each[-1] - each[0]) + 1 - len(each), int(each[-1] - each[0]) + 1) for each in slots)


def resident_megabytes(pid: int, peak: bool = False) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) / 1024


def soak_row(intervals: int, goals: int) -> Row:
    """One job, since memory can only be followed through one unbroken run."""
    from pmda_ros.bench.rigs.guard_rig import Rig
    from pmda_ros.bench.rigs.probe import start_probe

    period = 1 / PlannerNodeSettings(task="any").command_rate
    measured = []
    with (
        tempfile.TemporaryDirectory(prefix="pmda-") as folder,
        start_probe(Rig, Path(folder), quantity="position", state_rate=STATE_RATE, publishers=1) as rig,
    ):
        rig.wait_for(lambda: rig.commands)
        began = time.monotonic()
        for _ in range(intervals):
            times, stops, states, since = [], 0, rig.states_sent, time.monotonic()
            rig.forget()
            for _ in range(goals):
                rig.send_far_goal()
                rig.wait(GOAL_SECONDS)
                if rig.more(rig.reports, 1)[-1].get("mode") == "stopped":
                    stops += 1
                    rig.resume()
                times += [command.time for command in rig.commands]
                rig.forget()
            now, (late, due) = time.monotonic(), late_commands(np.array(times), period)
            memory = [resident_megabytes(process.pid) for process in (rig.planner, rig.guard)]
            figures = {"minutes": (now - began) / 60, "megabytes": memory, "due": due, "late": late, "stops": stops}
            measured.append(figures | {"state_rate": (rig.states_sent - states) / (now - since)})
    return {"measured": measured}


def run(session: Session) -> Iterator[Table]:
    require_ros()
    intervals, goals = (2, 1) if session.quick else (INTERVALS, GOALS)
    columns = ("minutes", "planner, MB", "guard, MB", "states a second", "commands due", "late", "stops")
    table = Table(*columns, title=f"arm_reach through the guard, with a new goal every {GOAL_SECONDS:g} s")
    measured = session.timed_rows(soak_row, [{"intervals": intervals, "goals": goals}], "soak")[0]["measured"]
    for each in measured:
        figures = (f"{figure:.1f}" for figure in (each["minutes"], *each["megabytes"]))
        table.add_row(*figures, *(f"{each[key]:.0f}" for key in ("state_rate", "due", "late", "stops")))
    late, due = (sum(each[key] for each in measured) for key in ("late", "due"))
    table.caption = f"{100 * late / due:.3f}% of commands left the guard late by a period or more."
    yield table
