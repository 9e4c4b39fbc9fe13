"""The guard's decisions: which of the planner's commands pass, and when the stop takes their place."""

import secrets
import time
from collections.abc import Callable, Sequence

import numpy as np

from pmda_ros.control.commands import Command
from pmda_ros.control.guard_orders import NO_TICKET, Order, signature
from pmda_ros.control.state import RobotState
from pmda_ros.control.stop import Stop
from pmda_ros.errors import InputError
from pmda_ros.tasks.task import Task

LONGEST_TICK = 0.01  # seconds between two checks
MISSED_COMMANDS = 3  # the least silence that is a fault, in command periods


class Guard:
    """For one thread. It starts stopped, and sends nothing until it is `engaged`: the robot has been commanded."""

    def __init__(
        self, task: Task, state: RobotState, command_period: float, send: Callable[[Command], None], engaged: bool
    ) -> None:
        self.period = min(command_period, LONGEST_TICK)
        self.engaged = engaged
        self.ticket = NO_TICKET  # none until there is state to make a stop from
        self.reason = "it was restarted" if engaged else "no command yet"  # empty while relaying
        self._state, self._send = state, send
        self._timeout = max(state.timeout, MISSED_COMMANDS * command_period)
        self._stop = Stop(task, state, self.period)
        self._signature, self._controls = signature(task.actuators), task.model.nu
        resting = {"velocity", "effort"} if task.spec.robot.gravity_compensated else {"velocity"}
        self._zero_stops = set(task.actuators.kind) <= resting
        self._sender = self._heard = 0.0
        self._closed = False

    def take(self, meaning: str, numbers: Sequence[float]) -> None:
        """Relay one order, or drop it, or stop. `meaning` is its sender's signature."""
        self._watch()  # the order may have been queued behind a fault
        if self._closed or self.ticket == NO_TICKET or (self.reason and list(numbers[:1]) != [self.ticket]):
            return
        try:
            order = self._checked(meaning, numbers)
        except InputError as error:
            self.trip(str(error))
            return
        self.engaged, self.reason, self._sender, self._heard = True, "", order.sender, time.monotonic()
        self._watch()
        if self._relaying():
            self._stop.note(order.rows[0])
            self._send(order.command())

    def tick(self) -> None:
        """Call this once every `period`."""
        if self._closed:
            return
        if self.ticket == NO_TICKET and not self._state.missing():
            self._draw_ticket()
        self._watch()
        if self.engaged and not self._relaying():
            self._send_stop()

    def trip(self, reason: str) -> None:
        """Stop. Whatever the planner has sent or will send is void until it takes the new ticket."""
        self.reason = reason
        self._draw_ticket()

    def close(self, wait: Callable[[float], None]) -> bool:
        """End on a stop that may be held for ever, and tell whether the robot is left safe."""
        self._closed = True
        self.trip("it is ending")
        if not self.engaged:
            return True
        if self._state.missing():
            self._send_stop()
            return self._zero_stops
        self._stop.finish(lambda ctrl: self._send(Command(ctrl)), wait)
        return True

    def _checked(self, meaning: str, numbers: Sequence[float]) -> Order:
        if meaning != self._signature:
            raise InputError("the planner's task has other actuators than the guard's")
        order = Order.unpack(numbers, self._controls)
        if order.ticket != self.ticket or (not self.reason and order.sender != self._sender):
            raise InputError("two planners are sending commands")
        if abs(age := time.time() - order.sent) > self._timeout:
            raise InputError(f"the planner sent a command that is {age:.3f} s old")
        return order

    def _draw_ticket(self) -> None:
        self.ticket = 1 + secrets.randbits(48)  # exact as a double

    def _watch(self) -> None:
        state = self._state
        if self.reason:
            return
        if time.monotonic() - self._heard > self._timeout:
            self.trip("the planner fell silent")
        elif faults := state.faults():
            self.trip("; ".join(faults))
        elif not state.missing() and (stale := state.stale()) and not state.paused():
            self.trip(f"stale state for {', '.join(stale)}")

    def _relaying(self) -> bool:
        # While a simulator is paused or has just been reset, the stop goes out but the ticket stays good.
        return not (self.reason or self._state.missing() or self._state.stale())

    def _send_stop(self) -> None:
        if not self._state.missing():
            self._send(Command(self._stop.ctrl()))
        elif self._zero_stops:  # any other stop needs the pose
            self._send(Command(np.zeros(self._controls)))
