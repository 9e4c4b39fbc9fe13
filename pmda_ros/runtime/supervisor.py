"""Whether the robot may move, and if not, why and until when."""

import enum
from collections.abc import Callable
from typing import NamedTuple, Protocol

from pmda_ros.commands.command import Command
from pmda_ros.estimation.state import RobotState
from pmda_ros.native.record import Vector


class Mode(enum.Enum):
    WAITING = "waiting"  # goes on by itself, or on start()
    RUNNING = "running"
    STOPPED = "stopped"  # until resume()


class Status(NamedTuple):
    mode: Mode
    reason: str = ""


RUNNING = Status(Mode.RUNNING)
STARTING = Status(Mode.WAITING, "no plan yet")
AWAITING_START = Status(Mode.WAITING, "holding still until a goal arrives or ~/start is called")


class CommandChannel(Protocol):
    """The way to the robot."""

    def send(self, command: Command | None) -> None:
        """None is a stop for which nothing is to reach the robot."""

    def take_over(self) -> Vector | None:
        """If a process further down the way has just failed, bypass it, and return the last ctrl that it sent."""

    def is_open(self) -> bool:
        """Tell whether a command, even a stop, would be taken as it is meant."""

    def hindrance(self) -> Status | None:
        """Return why motion commands cannot go."""

    def arm(self) -> None:
        """Clear a stop further down the way."""


class Supervisor:
    """For one thread at a time. Without a channel nothing moves, so nothing waits for a start."""

    def __init__(
        self,
        state: RobotState,
        channel: CommandChannel | None,
        await_start: bool,
        announce: Callable[[Status], None],
        was_stopped: bool = False,
    ) -> None:
        """One that `was_stopped` before it was last deactivated awaits its first start in any case."""
        self.status = STARTING
        self.commanded = False  # until then, bad state is no fault
        self.interruptions = 0  # a plan from before an interruption must not be played
        self._state, self._channel, self._announce = state, channel, announce
        self._await_start = await_start and channel is not None
        self._awaiting = (await_start or was_stopped) and channel is not None
        if channel:
            channel.arm()

    @property
    def may_plan(self) -> bool:
        return self.status in (STARTING, RUNNING)

    @property
    def halted(self) -> bool:
        """It would not move again by itself."""
        return self.status.mode is Mode.STOPPED or self._awaiting

    def watch(self) -> None:
        """Interrupt if there is a cause, and end a wait whose cause has gone."""
        if cause := self._cause():
            self.interrupt(cause)
        elif self.status.mode is Mode.WAITING:
            self._set(STARTING)

    def interrupt(self, status: Status) -> None:
        """The first reason for a stop is the one that is kept."""
        self.interruptions += 1
        if self.status.mode is not Mode.STOPPED:
            self._set(status)

    def run(self) -> None:
        self._set(RUNNING)

    def start(self) -> str:
        """End the wait for a start. Return why that is refused, or nothing."""
        if self.status.mode is Mode.STOPPED:
            return f"call ~/resume first: {self.status.reason}"
        self._awaiting = False
        return ""

    def resume(self) -> str:
        """End a stop. Return the cause if it persists, or nothing."""
        if self.status.mode is not Mode.STOPPED:
            return ""
        if self._channel and not self._state.fault():
            self._channel.arm()
        if (cause := self._cause()) and cause.mode is Mode.STOPPED:
            return cause.reason
        self._awaiting = self._await_start
        self._set(self._cause() or STARTING)
        return ""

    def _cause(self) -> Status | None:
        state, hindrance = self._state, self._channel.hindrance() if self._channel else None
        bad_state, missing = state.fault(), state.missing()
        if bad_state and self.commanded:
            return Status(Mode.STOPPED, bad_state)
        if hindrance and hindrance.mode is Mode.STOPPED:
            return hindrance
        if missing or bad_state:
            lacking = [f"no state yet for {', '.join(missing)}"] if missing else []
            return Status(Mode.WAITING, "; ".join(filter(None, [bad_state, *lacking])))
        if state.stale() and state.paused():
            return Status(Mode.WAITING, "the clock is paused")
        return hindrance or (AWAITING_START if self._awaiting else None)

    def _set(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self._announce(status)
