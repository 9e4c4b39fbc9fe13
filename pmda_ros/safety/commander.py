"""The one source of what goes to a robot: motions and stops, each through the command gate."""

from collections.abc import Callable

import numpy as np

from pmda_ros.commands.command import Command, CommandHistory
from pmda_ros.estimation.state import RobotState
from pmda_ros.native.record import Vector
from pmda_ros.robot.robot import Robot
from pmda_ros.safety.command_gate import CommandGate
from pmda_ros.safety.monitors.halt import HaltMonitor
from pmda_ros.safety.monitors.hold import HoldMonitor
from pmda_ros.safety.stop import Stop

LONGEST_STEP = 1.5  # of the usual interval: a late command, or a jump of the clock, permits no larger a change
HALTING_GAP = 0.035  # seconds for which a command is overdue, in which a position servo has come to rest
ADAPTATION = 0.05  # the weight of each interval in the usual one, which is longer under a fast simulator
LONGEST_BRAKING = 3.0  # seconds, when the process ends; launch would kill it after five


class Commander:
    """For one thread at a time. What it returns must be sent."""

    def __init__(self, robot: Robot, state: RobotState, command_period: float) -> None:
        self._robot, self._state, self._period = robot, state, command_period
        self.history, self.gate = CommandHistory(command_period), CommandGate(robot)
        self._stop = Stop(robot, state, command_period, self.history)
        self._hold = HoldMonitor(robot, state, self._stop, self.gate)
        self._halt = HaltMonitor(robot, state, self.gate)
        kinds = robot.actuators.kind
        self._setpoints, self._velocities = np.isin(kinds, ("position", "orientation")), np.isin(kinds, "velocity")
        self.holds_itself = bool(self._setpoints.all())  # it stops without a command
        weightless = np.isin(kinds, "effort") & bool(robot.spec.gravity_compensated)
        self.zero_stops = bool((self._velocities | weightless).all())
        self.moving = False  # the last command was a motion
        self._usual, self._last_time, self._resets = command_period, 0.0, state.clock.resets

    @property
    def braking(self) -> bool:
        """The commands have yet to come to rest."""
        return bool(self.gate.velocity.any() or self.gate.ctrl[self._velocities].any())

    @property
    def astray(self) -> bool:
        """The robot has not gone where its setpoints did."""
        return self._hold.astray

    def objection(self) -> str:
        """Return why the motion must not go on, or nothing. Call this before each `move`."""
        if fault := self._halt.fault() if self.moving or self.braking else "":
            self._hold.astray = True
        return fault

    def move(self, command: Command) -> Command:
        """Return a finite motion command within the limits."""
        self._follow_clock()
        restarts = not self.gate.started or self._hold.astray
        if restarts:
            self._stop.read()
            self._start(self.gate.ctrl if self.gate.started else self._stop.lasting())
        if not (self.moving or self.braking):
            self._halt.forget()
        if restarts or not self.moving:
            self._hold.note_motion()
            self._stop.forget()
        self.moving = True
        seconds = self._time_step(command.interval)
        ahead = command.ahead if self.gate.ramped.any() else None
        velocity = (ahead(self._period) - command.ctrl) / self._period if ahead else 0.0
        return self._note(Command(self.gate.follow(command.ctrl, velocity, seconds), command.ahead, restarts, seconds))

    def stop(self, lasting: bool = False) -> Command | None:
        """Return the next command of the stop, or None where it is safest to send nothing.

        A `lasting` one may be held for ever.
        """
        self._follow_clock()
        gate, stop, was_moving, self.moving = self.gate, self._stop, self.moving, False
        if self._state.missing():
            return self._gated(np.zeros(len(gate.ctrl)), lasting) if self.zero_stops else None
        stop.read()
        # No pose has been commanded yet, and a reading alone must not choose one.
        if not gate.started and (self.holds_itself or (self._state.blank() and not self.zero_stops)):
            return None
        wanted = gate.ctrl if self.holds_itself else stop.lasting() if lasting else stop.ctrl()
        if not gate.started:
            self._start(wanted)
        elif was_moving and stop.seen and (loose := self._setpoints & ~gate.ramped).any():
            gate.ctrl = np.where(loose, stop.within_reach(gate.ctrl), gate.ctrl)  # these may lead by any amount
        braking = was_moving or bool(gate.velocity.any())
        if braking:
            self._hold.note_braking()
        holds = self._hold.holds(braking)
        if restarts := self._hold.displaced():
            self._start(gate.ctrl)
        elif not holds:
            gate.velocity[:] = 0.0
            if self.holds_itself:
                return None
        return self._gated(np.where(self._setpoints, gate.ctrl, wanted), lasting, restarts)

    def finish(self, send: Callable[[Command | None], None], wait: Callable[[float], None]) -> None:
        """Brake, and end on a stop that may be held for ever. State must arrive during `wait`."""
        give_up = self._state.clock.steady() + LONGEST_BRAKING
        while self._state.clock.steady() < give_up and (command := self.stop()):
            send(command)
            wait(self._period)
            if not (self.braking or self._stop.moving()):
                break
        send(self.stop(lasting=True))

    def take_over(self, ctrl: Vector) -> None:
        """Go on from what another process last sent, some time ago."""
        self.gate.start_at(ctrl)
        self.moving = False
        self._hold.note_braking()

    def assume_rest(self) -> None:
        """Another process may have stopped the robot since the last command, so none may set it going again."""
        if self.gate.started:
            self.take_over(np.where(self._velocities, 0.0, self.gate.ctrl))

    def _start(self, others: Vector) -> None:
        """Start the setpoints where the robot is."""
        self.gate.start_at(np.where(self._setpoints, self._hold.pose(), others))

    def _gated(self, wanted: Vector, lasting: bool, restarts: bool = False) -> Command:
        gate, seconds = self.gate, self._time_step()
        if lasting or not gate.started:  # nothing may follow, so there is no ramp
            gate.start_at(wanted)
        return self._note(Command(gate.brake(wanted, seconds), None, restarts))

    def _time_step(self, interval: float | None = None) -> float:
        """Return the seconds that the next command may use. Relayed ones arrive unevenly, so they bring their own."""
        now = self._state.clock.now()
        elapsed, self._last_time, longest = max(now - self._last_time, 0.0), now, LONGEST_STEP * self._usual
        if not self.moving and elapsed > self._usual + HALTING_GAP:
            self.gate.velocity[:] = 0.0
        seconds = min(elapsed if interval is None else interval, longest)
        self._usual = max(self._usual + ADAPTATION * (min(elapsed, longest) - self._usual), self._period)
        return seconds

    def _note(self, command: Command) -> Command:
        self.history.add(self._last_time + self._robot.spec.lag, command.ctrl)
        return command

    def _follow_clock(self) -> None:
        """A simulator that was reset has put its robot somewhere else."""
        if self._resets != self._state.clock.resets:
            self._resets = self._state.clock.resets
            self.history.clear()
            self._stop.forget()
            self.gate.start_at(np.zeros(len(self.gate.ctrl)))
            self.gate.started = self.moving = False
