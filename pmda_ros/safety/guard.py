"""The guard's decisions: which of the planner's commands pass, and when the stop takes their place."""

import secrets
from collections.abc import Callable, Sequence

from pmda_ros.commands.command import Command
from pmda_ros.errors import InputError
from pmda_ros.estimation.state import RobotState
from pmda_ros.robot.robot import Robot
from pmda_ros.safety.commander import Commander
from pmda_ros.safety.guarded_command import NO_TOKEN, GuardedCommand, longest_silence, signature
from pmda_ros.safety.monitors.tracking import NOT_FOLLOWING

LONGEST_TICK = 0.01  # seconds between two checks
OVERDUE = 0.01  # seconds past a command's time, after which setpoints brake: left alone, they would halt at once


class Guard:
    """For one thread. It starts stopped, and sends nothing until it is `engaged`: the robot has been commanded."""

    def __init__(
        self, robot: Robot, state: RobotState, command_period: float, send: Callable[[Command], None], engaged: bool
    ) -> None:
        self.period = min(command_period, LONGEST_TICK)
        self.engaged = engaged
        self.token = NO_TOKEN  # none until there is state to make a stop from
        self.reason = "it was restarted" if engaged else "no command yet"  # empty while relaying
        self.commander = Commander(robot, state, command_period)
        self._state, self._send, self._command_period = state, send, command_period
        self._timeout = longest_silence(state.timeout, command_period)
        self._signature, self._controls = signature(robot.actuators), robot.model.nu
        self._sender, self._heard, self._awake = 0.0, 0.0, state.clock.steady()
        self._closed = self._told_to_move = False

    def take(self, meaning: str, numbers: Sequence[float]) -> None:
        """Relay one command, or drop it, or stop. `meaning` is its sender's signature."""
        self._watch()  # the command may have been queued behind a fault
        if self._closed or self.token == NO_TOKEN or (self.reason and list(numbers[:1]) != [self.token]):
            return
        try:
            guarded = self._checked(meaning, numbers)
        except InputError as error:
            self.trip(str(error))
            return
        self.engaged, self.reason, self._sender, self._heard = True, "", guarded.sender, self._state.clock.steady()
        self._state.lateness, self._state.unanswered, motion = guarded.lateness, guarded.unanswered, guarded.motion()
        self._told_to_move = motion is not None
        self._watch()
        if motion and self._relaying() and (fault := self.commander.objection()):
            self.trip(fault)
        if motion and self._relaying():
            self._send(self.commander.move(motion))
        elif self.commander.moving:
            self._emit(self.commander.stop())

    def tick(self) -> None:
        """Call this once every `period`."""
        if self._closed:
            return
        if self.token == NO_TOKEN and not self._state.missing():
            self._draw_token()
        self._watch()
        overdue = self._awake - self._heard > self._command_period + OVERDUE and self.commander.gate.ramped.any()
        if self.engaged and (overdue or not self._relaying()):
            was_astray = self.commander.astray
            self._emit(self.commander.stop())
            if self._relaying() and self.commander.astray and not was_astray:
                self.trip(f"{NOT_FOLLOWING}: it has halted")

    def trip(self, reason: str) -> None:
        """Stop. Whatever the planner has sent or will send is void until it takes the new token."""
        self.reason = reason
        self._draw_token()

    def close(self, wait: Callable[[float], None]) -> bool:
        """End on a stop that may be held for ever, and tell whether the robot is left safe."""
        self._closed = True
        self.trip("it is ending")
        if not self.engaged:
            return True
        self._watch()
        self.commander.finish(self._emit, wait)
        return self.commander.holds_itself or self.commander.zero_stops or not self._state.missing()

    def _checked(self, meaning: str, numbers: Sequence[float]) -> GuardedCommand:
        if meaning != self._signature:
            raise InputError("the planner's task has other actuators than the guard's")
        guarded = GuardedCommand.unpack(numbers, self._controls)
        if guarded.token != self.token or (not self.reason and guarded.sender != self._sender):
            raise InputError("two planners are sending commands")
        if abs(age := self._state.clock.wall() - guarded.sent) > self._timeout:
            raise InputError(f"the planner sent a command that is {age:.3f} s old")
        return guarded

    def _draw_token(self) -> None:
        self.token = 1 + secrets.randbits(48)  # exact as a double

    def _watch(self) -> None:
        before, self._awake = self._awake, self._state.clock.steady()
        if (held_up := self._awake - before) > self._timeout:
            self.commander.assume_rest()  # the planner has sent the stop meanwhile
        if self.reason:
            return
        if held_up > self._timeout:
            self.trip(f"it was held up for {held_up:.2f} s")
        elif self._awake - self._heard > self._timeout:
            self.trip("the planner fell silent")
        elif fault := self._state.fault():
            self.trip(fault)

    def _relaying(self) -> bool:
        # While a simulator is paused or has just been reset, the stop goes out but the token stays good.
        return self._told_to_move and not (self.reason or self._state.missing() or self._state.stale())

    def _emit(self, command: Command | None) -> None:
        if command:
            self._send(command)
