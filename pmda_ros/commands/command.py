"""Commands as a robot's controller takes them: in the joints' own units and in its order."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.physics.actuators import Actuators

HISTORY_LENGTH = 256  # commands; it must span the state's age and the robot's lag


class Command(NamedTuple):
    """What the robot is to do from now on."""

    ctrl: np.ndarray
    ahead: Callable[[float], np.ndarray] | None = None  # the plan's ctrl that many seconds later; None for a stop
    restarts: bool = False  # it starts from where the robot was measured, and not from the last command
    interval: float | None = None  # seconds since the last command, as the first gate that it passed counted them


class CommandMap:
    """Converts between MuJoCo's ctrl and commands. Without `joints`, the order is the model's."""

    def __init__(self, actuators: Actuators, joints: Sequence[str] | None = None) -> None:
        self.names = list(joints or actuators.names)
        for name in self.names:
            if name not in actuators.names:
                raise unknown_name("command joint", name, actuators.names)
        if joints and sorted(joints) != sorted(actuators.names):
            raise InputError(f"the command joints must name each of these once: {', '.join(actuators.names)}")
        self._actuators = actuators
        self._order = np.array([actuators.names.index(name) for name in joints] if joints else range(len(self.names)))

    def to_command(self, ctrl: np.ndarray) -> np.ndarray:
        return (ctrl * self._actuators.unit)[self._order]

    def to_ctrl(self, command: Sequence[float]) -> np.ndarray:
        if len(command) != len(self.names) or not np.isfinite(command).all():
            raise InputError(f"a command needs one finite value for each of: {', '.join(self.names)}")
        ctrl = np.empty(len(self.names))
        ctrl[self._order] = command
        return ctrl / self._actuators.unit


class CommandHistory:
    """What was sent and when. The command loop adds to it; the planning thread reads a snapshot."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._sent: deque[tuple[float, np.ndarray]] = deque(maxlen=HISTORY_LENGTH)

    def add(self, time: float, ctrl: np.ndarray) -> None:
        self._sent.append((time, ctrl))

    def clear(self) -> None:
        self._sent.clear()

    def snapshot(self, held: bool = False) -> Callable[[float], np.ndarray | None]:
        """Return the ctrl in effect as a function of time; None before the first, and after the last unless `held`."""
        sent = self._sent.copy()

        def in_effect(time: float) -> np.ndarray | None:
            if not sent or (not held and time >= sent[-1][0] + self._period):
                return None
            for since, ctrl in reversed(sent):
                if since <= time:
                    return ctrl
            return None

        return in_effect
