"""The control loop in real time: one thread plans, and another sends the commands."""

import time
from collections.abc import Callable

from pmda_ros.runtime.control_loop import ControlLoop
from pmda_ros.runtime.periodic import Periodic


class LoopThreads:
    """They run from construction until close()."""

    def __init__(self, loop: ControlLoop, planning_period: float, command_period: float) -> None:
        self.loop = loop
        # Both keep to one grid, so each plan is ready just before a command is due.
        origin = time.monotonic()
        self.commands = Periodic("command", origin, command_period, loop.command)
        self._planning = Periodic("planning", origin, planning_period, self._replan)
        self.commands.start()
        self._planning.start()

    def _replan(self) -> None:
        self.loop.replan(self.commands.next_turn, self._planning.behind())

    def close(self, wait: Callable[[float], None] = time.sleep) -> None:
        """End on a stop that may be held for ever. To brake, state must arrive during `wait`."""
        self.loop.close(wait)
        self.commands.end()
        self._planning.end()
