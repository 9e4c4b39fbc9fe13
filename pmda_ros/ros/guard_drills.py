"""Faults, brought on while an arm is moving, and what the controller gets afterwards."""

import json
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pmda_ros.ros.guard_rig import AT_REST, BRISK, Rig, Sent
from pmda_ros.ros.onlooker import PATIENCE, open_onlooker

IGNORING_SECONDS = 5.0
SETTLING_SECONDS = 3.0  # the longest wait for the arm to rest
AFTERMATH = 30  # commands that are watched once the cause has gone
SWITCH = "break_the_cost"
BREAKABLE_COST = """\
import ctypes
import math
import os

SWITCH = os.open({switch!r}, os.O_RDONLY)
seek = ctypes.CDLL(None).lseek
seek.argtypes, seek.restype = [ctypes.c_int, ctypes.c_long, ctypes.c_int], ctypes.c_long


def cost(qpos, qvel, ctrl, sensordata, params):
    return math.nan if seek(SWITCH, 0, 2) else 0.0  # NaN while the file is not empty
"""


class Outcome(NamedTuple):
    reason: str  # the planner's if it is still there to give one, else the guard's
    latency: float  # seconds from the fault to the first command after the last motion command
    speed: float  # of the tool at the fault, m/s
    travel: float  # of the tool, from the fault to the end
    at_rest: bool
    late_motions: int  # motion commands after the first stop
    stops: list[Sent]


class Drill(Rig):
    def __init__(self, context: Any, folder: Path, *arguments: Any, **options: Any) -> None:
        self.switch, source = folder / SWITCH, folder / "breakable.py"
        self.switch.touch()
        source.write_text(BREAKABLE_COST.format(switch=str(self.switch)), "utf-8")
        options["costs.breakable"] = json.dumps({"function": f"{source}:cost"})
        super().__init__(context, folder, *arguments, state_rate=100, publishers=2, await_start=True, **options)
        self.watch_orders()

    def get_moving(self) -> None:
        """Do as a user would: restart a planner that has ended, resume it, and send a goal."""
        if self.planner.poll() is not None:
            self.start_planner()
        give_up = time.monotonic() + PATIENCE
        while time.monotonic() < give_up:
            self.forget()
            mode = self.more(self.reports, 2)[-1].get("mode")
            if mode == "stopped":
                self.resume()
            if mode in (None, "stopped"):
                continue
            self.send_far_goal()
            self.more(self.reports, 2)
            if self.reports[-1]["mode"] == "running":
                self.wait_for(lambda: self.speed() > BRISK or self.reports[-1]["mode"] != "running")
                if self.reports[-1]["mode"] == "running" and self.guard_report.get("guard") == "relaying":
                    return
        raise TimeoutError(f"the arm never moved; the last reports were {self.reports[-1:]} and {self.guard_report}")

    def run(self, fault: str) -> Outcome:
        self.get_moving()
        before, earlier = self.tool(), self.plant.time
        self.more(self.commands, 3)
        start, first = self.tool(), len(self.commands)
        speed = float(np.linalg.norm(start - before)) / (self.plant.time - earlier)
        with FAULTS[fault](self) as began:
            self.wait_for(lambda: len(self.commands) > first + 10 and not any(self.motions()[-10:]))
        self.more(self.commands, AFTERMATH)
        give_up = time.monotonic() + SETTLING_SECONDS
        self.wait_for(lambda: self.speed() < AT_REST or time.monotonic() > give_up)
        if self.planner.poll() is None:
            reason = self.more(self.reports, 2)[-1]["message"]
        else:
            reason = self.wait_for_guard("stopped")
        motions = self.motions()
        stop = len(motions) - motions[::-1].index(True)
        late = sum(motions[motions.index(False, first) :])
        travel = float(np.linalg.norm(self.tool() - start))
        latency = self.commands[stop].time - began
        return Outcome(reason, latency, speed, travel, self.speed() < AT_REST, late, self.commands[stop:])


# Each fault yields the time from which it could be noticed, and takes its cause away afterwards.


@contextmanager
def _silent(publishers: set[int], drill: Drill) -> Iterator[float]:
    drill.silent = publishers
    yield drill.state_sent
    drill.silent = set()


@contextmanager
def _nan_state(drill: Drill) -> Iterator[float]:
    drill.not_finite = True
    yield time.time()
    drill.not_finite = False


@contextmanager
def _nan_cost(drill: Drill) -> Iterator[float]:
    drill.switch.write_text("on")
    yield time.time()
    drill.switch.write_text("")


@contextmanager
def _ignoring(drill: Drill) -> Iterator[float]:
    drill.ignoring, began = True, time.time()
    yield began
    drill.wait(began + IGNORING_SECONDS - time.time())
    drill.ignoring = False


@contextmanager
def _ended(number: signal.Signals, drill: Drill) -> Iterator[float]:
    began = time.time()
    drill.planner.send_signal(number)
    yield began
    drill.wait_for(lambda: drill.planner.poll() is not None)


@contextmanager
def _frozen(drill: Drill) -> Iterator[float]:
    began = time.time()
    drill.planner.send_signal(signal.SIGSTOP)
    try:
        yield began
    finally:
        drill.planner.send_signal(signal.SIGCONT)


@contextmanager
def _guard_killed(drill: Drill) -> Iterator[float]:
    began = time.time()
    drill.guard.kill()
    drill.guard.wait()
    drill.start_guard()  # as the launch file does
    yield began


FAULTS: dict[str, Callable[[Drill], Any]] = {
    "state goes silent": partial(_silent, {0, 1}),
    "one publisher of two goes silent": partial(_silent, {1}),
    "NaN in the state": _nan_state,
    "cost function returns NaN": _nan_cost,
    "robot ignores commands for 5 s": _ignoring,
    "SIGSTOP, then SIGCONT": _frozen,
    "Ctrl-C": partial(_ended, signal.SIGINT),
    "SIGTERM": partial(_ended, signal.SIGTERM),
    "SIGKILL": partial(_ended, signal.SIGKILL),
    "SIGKILL of the guard": _guard_killed,
}


def open_drill(folder: Path, quantity: str, **parameters: Any) -> Any:
    return open_onlooker(Drill, folder, quantity=quantity, **parameters)
