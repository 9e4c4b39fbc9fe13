"""What the planner hands to the guard: one command with its look-ahead, as a flat list of numbers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pmda_ros.control.commands import Command
from pmda_ros.errors import InputError
from pmda_ros.physics.actuators import Actuators

NO_TICKET = 0
HEAD = 4  # numbers before the rows


class Order(NamedTuple):
    ticket: float  # the guard's, when the planner was last activated or resumed
    sender: float  # tells one planner from another
    sent: float  # wall clock
    step: float  # seconds between rows
    rows: np.ndarray  # (times, nu): ctrl from now on; a stop has one row

    @classmethod
    def unpack(cls, numbers: Sequence[float], controls: int) -> Self:
        values = np.array(numbers, float)
        if not np.isfinite(values).all():
            raise InputError("the planner sent a command that is not finite")
        if len(values) <= HEAD or (len(values) - HEAD) % controls or values[HEAD - 1] <= 0:
            raise InputError("the planner sent a misshapen command")
        ticket, sender, sent, step = values[:HEAD].tolist()
        return cls(ticket, sender, sent, step, values[HEAD:].reshape(-1, controls))

    def pack(self) -> np.ndarray:
        return np.concatenate([self[:HEAD], self.rows.ravel()])

    def command(self) -> Command:
        return Command(self.rows[0], self._ahead if len(self.rows) > 1 else None)

    def _ahead(self, later: float) -> np.ndarray:
        place = min(max(later / self.step, 0.0), len(self.rows) - 1)
        row = min(int(place), len(self.rows) - 2)
        return np.asarray(self.rows[row] + (place - row) * (self.rows[row + 1] - self.rows[row]))


def sample(command: Command, step: float, steps: int) -> np.ndarray:
    """Return an order's rows."""
    later = [command.ahead(step * row) for row in range(1, steps + 1)] if command.ahead else []
    return np.array([command.ctrl, *later])


def signature(actuators: Actuators) -> str:
    """Return what the numbers of a row mean. Planner and guard must agree on it."""
    meanings = zip(actuators.names, actuators.kind, actuators.unit, strict=True)
    return " ".join(f"{name}:{kind}:{unit:g}" for name, kind, unit in meanings)
