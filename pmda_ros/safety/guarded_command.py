"""What the planner hands to the guard: one command with its look-ahead, as a flat list of numbers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pmda_ros.commands.command import Command
from pmda_ros.commands.trajectory import STEP
from pmda_ros.errors import InputError
from pmda_ros.estimation.readings import Lateness
from pmda_ros.estimation.state import RobotState
from pmda_ros.physics.actuators import Actuators

NO_TOKEN = 0
MISSED_COMMANDS = 3  # the least silence that is a fault, in command periods
HEAD = 7  # numbers before the rows


class GuardedCommand(NamedTuple):
    token: float  # the guard's, when the planner was last activated or resumed
    sender: float  # tells one planner from another
    sent: float  # wall clock
    step: float  # seconds between rows
    interval: float  # seconds since the last command
    lateness: Lateness  # as far as the planner has found out
    unanswered: bool  # see RobotState
    rows: np.ndarray  # (times, nu): ctrl from now on; none for a stop, which the guard works out itself

    @classmethod
    def unpack(cls, numbers: Sequence[float], controls: int) -> Self:
        values = np.array(numbers, float)
        if not np.isfinite(values).all():
            raise InputError("the planner sent a command that is not finite")
        rows, rest = divmod(len(values) - HEAD, controls)
        if rows < 0 or rows == 1 or rest:
            raise InputError("the planner sent a misshapen command")
        token, sender, sent, step, interval, lateness, unanswered = values[:HEAD].tolist()
        if step <= 0 or interval < 0 or lateness not in list(Lateness):
            raise InputError("the planner sent a misshapen command")
        findings = Lateness(lateness), bool(unanswered)
        return cls(token, sender, sent, step, interval, *findings, values[HEAD:].reshape(-1, controls))

    @classmethod
    def of(cls, command: Command | None, token: float, sender: float, state: RobotState, steps: int) -> Self:
        """Return what to send now, with so many steps of look-ahead."""
        rows, interval = np.zeros((0, 0)), 0.0
        if command and command.ahead:
            rows = np.array([command.ctrl, *(command.ahead(STEP * row) for row in range(1, steps + 1))])
            interval = command.interval or 0.0
        return cls(token, sender, state.clock.wall(), STEP, interval, state.lateness, state.unanswered, rows)

    def pack(self) -> np.ndarray:
        return np.concatenate([self[:HEAD], self.rows.ravel()])

    def motion(self) -> Command | None:
        return Command(self.rows[0], self._ahead, interval=self.interval) if len(self.rows) else None

    def _ahead(self, later: float) -> np.ndarray:
        place = min(max(later / self.step, 0.0), len(self.rows) - 1)
        row = min(int(place), len(self.rows) - 2)
        return np.asarray(self.rows[row] + (place - row) * (self.rows[row + 1] - self.rows[row]))


def longest_silence(state_timeout: float, command_period: float) -> float:
    """Return the seconds after which the planner gives the guard up, and the guard the planner."""
    return max(state_timeout, MISSED_COMMANDS * command_period)


def signature(actuators: Actuators) -> str:
    """Return what the numbers of a row mean. Planner and guard must agree on it."""
    meanings = zip(actuators.names, actuators.kind, actuators.unit, strict=True)
    return " ".join(f"{name}:{kind}:{unit:g}" for name, kind, unit in meanings)
