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

from pmda_ros.bench.rigs.guard_rig import AT_REST, BRISK, Rig, Sent
from pmda_ros.bench.rigs.probe import PATIENCE, start_probe
from pmda_ros.bench.rigs.reading_faults import Driver, ReadingFault

IGNORING_SECONDS = 5.0
IGNORED = f"robot ignores commands for {IGNORING_SECONDS:g} s"
FROZEN_SECONDS = 1.0  # long enough that the stop cannot have come from the frozen node
SETTLING_SECONDS = 3.0  # the longest wait for the arm to rest
QUIET_SECONDS = 0.2  # without a motion command, for the stop to count as sent
AFTERMATH = 0.3  # seconds that are watched once the cause has gone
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


class StopResult(NamedTuple):
    reason: str  # the planner's if it is still there to give one, else the guard's
    latency: float  # seconds from the fault to the first stop command, or to the last motion if the stop is silence
    speed: float  # of the tool at the fault, m/s
    travel: float  # of the tool, from the fault to the end
    at_rest: bool
    late_motions: int  # motion commands once the cause has gone
    stops: list[Sent]


class FaultInjector(Rig):
    def __init__(self, context: Any, folder: Path, *arguments: Any, **options: Any) -> None:
        self.switch, source = folder / SWITCH, folder / "breakable.py"
        self.switch.touch()
        source.write_text(BREAKABLE_COST.format(switch=str(self.switch)), "utf-8")
        options["costs.breakable"] = json.dumps({"function": f"{source}:cost"})
        super().__init__(context, folder, *arguments, state_rate=100, publishers=2, await_start=True, **options)
        self.watch_heartbeat()

    def get_moving(self) -> None:
        """Do as a user would: restart a planner that has ended, resume it, and send a goal."""
        if self.planner.poll() is not None:
            self.start_planner()
        give_up = time.monotonic() + PATIENCE
        while time.monotonic() < give_up:
            self.forget()
            mode = self.more(self.reports, 2)[-1].get("mode")
            if mode == "stopped" and "cannot be believed" in self.resume():
                self._restart_nodes()  # a joint that froze at rest and then moved on has jumped for good
            if mode in (None, "stopped"):
                continue
            self.send_far_goal()
            self.more(self.reports, 2)
            if self.reports[-1]["mode"] == "running":
                self.wait_for(lambda: self.speed() > BRISK or self.reports[-1]["mode"] != "running")
                if self.reports[-1]["mode"] == "running" and self.guard_report.get("guard") == "relaying":
                    return
        raise TimeoutError(f"the arm never moved; the last reports were {self.reports[-1:]} and {self.guard_report}")

    def _restart_nodes(self) -> None:
        for node in (self.planner, self.guard):
            node.terminate()
        self.wait_for(lambda: self.planner.poll() is not None and self.guard.poll() is not None)
        self.start_guard()
        self.start_planner()

    def run(self, fault: str) -> StopResult:
        self.get_moving()
        before, earlier = self.tool(), self.plant.time
        self.more(self.commands, 3)
        start = self.tool()
        speed = float(np.linalg.norm(start - before)) / (self.plant.time - earlier)
        with FAULTS[fault](self) as began:
            self.wait_for(lambda: time.time() - max(began, self.commands[self._last_motion()].time) > QUIET_SECONDS)
        gone = len(self.commands)
        self.wait(AFTERMATH)
        give_up = time.monotonic() + SETTLING_SECONDS
        self.wait_for(lambda: self.speed() < AT_REST or time.monotonic() > give_up)
        if self.planner.poll() is None:
            reason = self.more(self.reports, 2)[-1]["message"]
        else:
            reason = self.wait_for_guard("stopped")
        stop, travel = self._last_motion() + 1, float(np.linalg.norm(self.tool() - start))
        # A halted position arm is stopped by sending it nothing more.
        withheld = stop == len(self.commands) or (fault == IGNORED and self.task.actuators.kind[0] == "position")
        latency, late = self.commands[stop - withheld].time - began, sum(self.motions()[gone:])
        return StopResult(reason, latency, speed, travel, self.speed() < AT_REST, late, self.commands[stop:])

    def _last_motion(self) -> int:
        return int(max(np.flatnonzero(self.motions()), default=0))


# Each fault yields the time from which it could be noticed, and takes its cause away afterwards.


@contextmanager
def _silent(publishers: set[int], injector: FaultInjector) -> Iterator[float]:
    injector.silent = publishers
    yield injector.state_sent
    injector.silent = set()


@contextmanager
def _misreading(fault: ReadingFault, injector: FaultInjector) -> Iterator[float]:
    injector.driver.fault = fault
    yield injector.state_sent
    injector.driver.fault = None


@contextmanager
def _nan_cost(injector: FaultInjector) -> Iterator[float]:
    injector.switch.write_text("on")
    yield time.time()
    injector.switch.write_text("")


@contextmanager
def _ignoring(injector: FaultInjector) -> Iterator[float]:
    injector.ignoring, began = True, time.time()
    yield began
    injector.wait(began + IGNORING_SECONDS - time.time())
    injector.ignoring = False


@contextmanager
def _ended(number: signal.Signals, injector: FaultInjector) -> Iterator[float]:
    began = time.time()
    injector.planner.send_signal(number)
    yield began
    injector.wait_for(lambda: injector.planner.poll() is not None)


@contextmanager
def _frozen(node: str, injector: FaultInjector) -> Iterator[float]:
    began, process = time.time(), getattr(injector, node)
    process.send_signal(signal.SIGSTOP)
    try:
        yield began
        injector.wait(FROZEN_SECONDS)
    finally:
        process.send_signal(signal.SIGCONT)


@contextmanager
def _guard_killed(injector: FaultInjector) -> Iterator[float]:
    began = time.time()
    injector.guard.kill()
    yield began
    injector.wait_for(lambda: injector.guard.poll() is not None)
    injector.start_guard()  # as the launch file does
    injector.wait_for_guard("stopped")


FAULTS: dict[str, Callable[[FaultInjector], Any]] = {
    "state goes silent": partial(_silent, {0, 1}),
    "one publisher of two goes silent": partial(_silent, {1}),
    "NaN in the state": partial(_misreading, Driver.not_finite),
    "zeros in the state": partial(_misreading, Driver.zeros),
    "state in degrees": partial(_misreading, Driver.degrees),
    "state in 0 to 2π": partial(_misreading, Driver.wrapped),
    "last state repeated": partial(_misreading, Driver.repeated),
    "last state repeated with new stamps": partial(_misreading, Driver.restamped),
    "state 0.4 s late": partial(_misreading, Driver.late),
    "cost function returns NaN": _nan_cost,
    IGNORED: _ignoring,
    "SIGSTOP, then SIGCONT": partial(_frozen, "planner"),
    "Ctrl-C": partial(_ended, signal.SIGINT),
    "SIGTERM": partial(_ended, signal.SIGTERM),
    "SIGKILL": partial(_ended, signal.SIGKILL),
    "SIGKILL of the guard": _guard_killed,
    "SIGSTOP of the guard, then SIGCONT": partial(_frozen, "guard"),
}


def open_injector(folder: Path, quantity: str, **parameters: Any) -> Any:
    return start_probe(FaultInjector, folder, quantity=quantity, **parameters)
