"""Noticing, within a few readings, an arm that stops dead while its setpoints go on.

Its controller has been switched off, or it has hit something. Each further setpoint would lengthen the leap that it
makes when it is let go. Where the task allows contact, only the tracking monitor can tell, as it has the model.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from pmda_ros.estimation.readings import Arrival
from pmda_ros.estimation.state import RobotState
from pmda_ros.native.record import Vector
from pmda_ros.robot.robot import Robot
from pmda_ros.safety.command_gate import CommandGate
from pmda_ros.safety.monitors.tracking import NOT_FOLLOWING

SHORTEST_HALT = 0.019  # seconds
STAIRS = 1.9  # a halt outlasts so many of the intervals at which the readings change
FADING = 0.9  # of the longest such interval, with each change
STILL_SHARE = 0.15  # of the speed before
GOING_SHARE = 0.5  # likewise, for the setpoints
HARD_BRAKING = 2.0  # of the acceleration limit
LEAST_SPEED = 0.15  # rad/s or m/s
KEPT = 64  # commands


class Sample(NamedTuple):
    arrival: Arrival
    measured: Vector
    setpoints: Vector


class HaltMonitor:
    """For one thread at a time."""

    def __init__(self, robot: Robot, state: RobotState, gate: CommandGate) -> None:
        actuators, self._state, self._gate = robot.actuators, state, gate
        self._servos = np.flatnonzero(gate.ramped & (actuators.joint >= 0) & robot.limits.forbids_all)
        self._joints, self._unit = actuators.joint[self._servos].tolist(), actuators.unit[self._servos]
        self._names = [actuators.names[servo] for servo in self._servos]
        self._hard = HARD_BRAKING * gate.limits.acceleration[self._servos] * np.abs(self._unit)
        self._samples: deque[Sample] = deque(maxlen=KEPT)  # newest first
        self.forget()

    def forget(self) -> None:
        self._samples.clear()
        self._changed: Arrival | None = None
        self._pace = 0.0

    def fault(self) -> str:
        """Call this before each motion command. Return why there must be no more, or nothing."""
        samples, state = self._samples, self._state
        if not self._joints:
            return ""
        arrival = state.oldest_arrival(self._joints)
        if samples and arrival is samples[0].arrival:
            return ""
        measured = np.asarray(state.joint_motions(self._joints).position)
        samples.appendleft(now := Sample(arrival, measured, self._gate.ctrl[self._servos] * self._unit))
        if len(samples) > 1 and (measured != samples[1].measured).any():
            self._pace = max(arrival.since(self._changed), FADING * self._pace) if self._changed else 0.0
            self._changed = arrival
        if np.abs(self._gate.velocity[self._servos] * self._unit).max() < GOING_SHARE * LEAST_SPEED:
            return ""
        # A slow encoder inside a fast stream moves in stairs.
        seconds = max(SHORTEST_HALT, STAIRS * self._pace)
        middle = self._before(now, seconds)
        first = middle and self._before(middle, max(2 * SHORTEST_HALT, seconds))
        joint = self._halted(first, middle, now) if first and middle and self._pace else None
        return "" if joint is None else f"{NOT_FOLLOWING}: {self._names[joint]} has halted"

    def _before(self, later: Sample, seconds: float) -> Sample | None:
        return next((each for each in self._samples if later.arrival.since(each.arrival) >= seconds), None)

    def _halted(self, first: Sample, middle: Sample, now: Sample) -> int | None:
        earlier, later = middle.arrival.since(first.arrival), now.arrival.since(middle.arrival)
        before, after = (middle.measured - first.measured) / earlier, (now.measured - middle.measured) / later
        joint = int(np.abs(before).argmax())
        speed, told = abs(before[joint]), (now.setpoints - middle.setpoints)[joint] * np.sign(before[joint]) / later
        braking = (earlier + later * after.any()) / 2  # seconds in which it may have lost that speed
        sudden = speed > max(self._hard[joint] * braking, LEAST_SPEED)
        return joint if sudden and np.abs(after).max() < STILL_SHARE * speed and told > GOING_SHARE * speed else None
