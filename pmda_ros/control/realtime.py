"""The closed loop in real time: one thread plans, and another plays the plan or the stop command."""

import enum
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pmda_ros.control.activations import Activations
from pmda_ros.control.commands import Command, CommandHistory
from pmda_ros.control.controller import Controller
from pmda_ros.control.episode import LATE_SECONDS, PlanRow
from pmda_ros.control.plan import Plan
from pmda_ros.control.state import RobotState
from pmda_ros.control.stop import Stop
from pmda_ros.native.record import Matrix
from pmda_ros.tasks.task import Task

MOST_UNREPORTED_PLANS = 1000


class Mode(enum.Enum):
    WAITING = "waiting"  # goes on by itself
    RUNNING = "running"
    STOPPED = "stopped"  # until resume()


class Status(NamedTuple):
    mode: Mode
    reason: str = ""


RUNNING = Status(Mode.RUNNING)
STARTING = Status(Mode.WAITING, "no plan yet")


class Budget(NamedTuple):
    deadline: float  # seconds
    steps: int | None = None  # if given, it ends the search in place of the deadline


class RealTimeLoop:
    """Runs from construction until close(). `send` gets each command, and `announce` each change of status."""

    def __init__(
        self,
        task: Task,
        controller: Controller,
        state: RobotState,
        budget: Budget,
        command_period: float,
        send: Callable[[Command], None],
        announce: Callable[[Status], None],
    ) -> None:
        self.budget = budget
        self.status = STARTING
        self.ctrl: np.ndarray | None = None  # the last one sent
        self.finished_plans: deque[PlanRow] = deque(maxlen=MOST_UNREPORTED_PLANS)
        self._task, self._controller, self._state = task, controller, state
        self._command_period, self._send, self._announce = command_period, send, announce
        self._history = CommandHistory(command_period)
        self._planning_data, self._stop_data = task.start(None), task.start(None)
        self._activations = Activations(task)
        self._explored: list[Matrix] = []
        self._explored_wanted = False
        self._plan: Plan | None = None
        self._stop = Stop(task, state, command_period)
        self._interruptions = 0  # a search that began before an interruption is discarded
        self._resets = state.clock.resets
        self._search_seconds = budget.deadline
        self._lock = threading.Lock()  # no motion command may follow a stop
        self._closing = threading.Event()
        self._origin = time.monotonic()
        self._threads = [
            threading.Thread(target=self._repeat, args=(period, work), name=name, daemon=True)
            for name, period, work in [
                ("command", command_period, self._command),
                ("planning", task.spec.period, self._replan),
            ]
        ]
        for thread in self._threads:
            thread.start()

    def stop(self, reason: str) -> None:
        """Send the stop command from now on. The first reason is the one that is kept."""
        with self._lock:
            self._interrupt(Status(Mode.STOPPED, reason))
            self._send_stop()

    def resume(self) -> None:
        with self._lock:
            if self.status.mode is Mode.STOPPED:
                self._set_status(STARTING)

    def paths(self) -> tuple[Matrix, list[Matrix]]:
        """Return the playing plan's path, and the explored ones of the search that followed the last call."""
        plan, self._explored_wanted = self._plan, True
        return (plan.path, self._explored) if plan else (np.empty((0, 3)), [])

    def close(self) -> None:
        """End both threads. The stop command is the last thing sent."""
        self._closing.set()
        with self._lock:
            self._plan = None
            self._interruptions += 1
            if self.ctrl is not None:
                self._send_stop()
        for thread in self._threads:
            thread.join()

    def _repeat(self, period: float, work: Callable[[], None]) -> None:
        # Both loops keep to one grid, so each plan is ready just before a command is due.
        due = self._origin
        while not self._closing.wait(due - time.monotonic()):
            due = self._next_on_grid(max(due + period / 2, time.monotonic()), period)
            try:
                work()
            except Exception as fault:  # whatever went wrong, the robot must stop
                with self._lock:
                    self._interrupt(Status(Mode.STOPPED, f"planner fault: {str(fault) or repr(fault)}"))

    def _next_on_grid(self, moment: float, period: float) -> float:
        return self._origin + math.ceil((moment - self._origin) / period) * period

    def _replan(self) -> None:
        data, budget = self._planning_data, self.budget
        with self._lock:
            self._watch()
            if self._state.missing() or self._closing.is_set():
                return
            interruptions, planning = self._interruptions, self.status in (STARTING, RUNNING)
            last_time = data.time
            self._state.write(data)
            if self._plan is None:
                self._controller.reset()
            else:
                data.time = max(data.time, last_time)  # the controller would take a jittery stamp for a reset
        sent = self._history.snapshot()
        self._activations.write(data, sent)  # they move on during a stop too
        if not planning:
            return
        began = time.monotonic()
        expected = self._search_seconds if budget.steps else budget.deadline
        first_command = self._next_on_grid(began + expected + LATE_SECONDS, self._command_period)
        delay = max(self._effect_time() - data.time, 0.0) + first_command - began
        deadline = None if budget.steps else budget.deadline
        plan = self._controller.plan(data, deadline, budget.steps, delay=delay, sent=sent)
        self._search_seconds = elapsed = time.monotonic() - began
        with self._lock:
            if interruptions == self._interruptions:
                self._plan = plan
                self._set_status(RUNNING)
        missed = elapsed > budget.deadline + LATE_SECONDS
        self.finished_plans.append(PlanRow(elapsed, plan.simulations, plan.steps, missed))
        if self._explored_wanted:
            self._explored_wanted, self._explored = False, self._controller.explored()

    def _command(self) -> None:
        with self._lock:
            self._watch()
            if self._plan is not None:
                # A command is held for a period, so the plan's value in the middle of it errs least.
                plan, moment = self._plan, self._effect_time() + self._command_period / 2
                ctrl = plan.action(moment)
                if not np.isfinite(ctrl).all():
                    raise ArithmeticError("the plan is not finite")
                self._stop.note(ctrl)
                self._emit(Command(ctrl, lambda later: plan.action(moment + later)))
            elif self.ctrl is not None or self.status.mode is Mode.STOPPED:
                self._send_stop()

    def _watch(self) -> None:
        """Interrupt the plan if it must not be played, and end a wait whose cause has gone."""
        state, clock = self._state, self._state.clock
        if self._resets != clock.resets:
            self._resets = clock.resets
            self._history.clear()
            self._interrupt(Status(Mode.WAITING, "the clock was reset"))
        elif missing := state.missing():
            self._interrupt(Status(Mode.WAITING, f"no position and velocity yet for {', '.join(missing)}"))
        elif stale := state.stale():
            if state.paused():
                self._interrupt(Status(Mode.WAITING, "the clock is paused"))
            else:
                # State that was stale before the robot was ever commanded is no fault.
                mode = Mode.WAITING if self.ctrl is None else Mode.STOPPED
                self._interrupt(Status(mode, f"stale state for {', '.join(stale)}"))
        elif self._plan is not None and self._effect_time() > self._plan.end:
            self._interrupt(Status(Mode.STOPPED, "the plan ran out before the next was ready"))
        elif self.status.mode is Mode.WAITING:
            self._set_status(STARTING)

    def _interrupt(self, status: Status) -> None:
        self._plan = None
        self._interruptions += 1
        if self.status.mode is not Mode.STOPPED:
            self._set_status(status)

    def _set_status(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self._announce(status)

    def _send_stop(self) -> None:
        if self._state.missing():
            return  # there is no pose to hold
        self._emit(Command(self._stop.ctrl()))

    def _emit(self, command: Command) -> None:
        self._send(command)
        self.ctrl = command.ctrl
        self._history.add(self._effect_time(), command.ctrl)

    def _effect_time(self) -> float:
        """Return when a command that is sent now will act. Plans and the history are indexed by this."""
        return self._state.clock.now() + self._task.spec.robot.lag
