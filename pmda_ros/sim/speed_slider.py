"""A robot that executes at a share of the commanded speed, as under a teach pendant's slider."""

import math

import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Vector
from pmda_ros.robot.robot import Robot

LONGEST_INTERVAL = 0.1  # seconds in which a setpoint is taken to be due, however long ago the last one came


class SpeedSlider:
    """Turns the commands that arrive into the ctrl that the servos get.

    A streamed position is due by the time of the next. A slowed robot covers only its share of the way there, at no
    more than its share of the speed limit, and then turns to the next. Nothing queues up: it trails the stream, and
    arrives once that rests. A velocity is scaled.
    """

    def __init__(self, robot: Robot, share: float, ctrl: Vector) -> None:
        actuators, kinds = robot.actuators, np.array(robot.actuators.kind)
        if share < 1 and not np.isin(kinds, ["position", "velocity"]).all():
            raise InputError("execution_speed: only a robot on position or velocity commands can be slowed")
        usual = [actuators.usual_speed(control) for control in range(len(kinds))]
        limits = np.where(np.isfinite(robot.limits.velocity), robot.limits.velocity, usual)
        self._share, self._fastest, self._positions = share, limits / np.abs(actuators.unit), kinds == "position"
        self._ctrl, self._target, self._speed = ctrl.copy(), ctrl.copy(), np.zeros(len(ctrl))
        self._taken = -math.inf

    def take(self, time: float, ctrl: Vector) -> None:
        interval, self._taken, self._target = np.clip(time - self._taken, 1e-6, LONGEST_INTERVAL), time, ctrl
        self._speed = self._share * np.minimum(np.abs(ctrl - self._ctrl) / interval, self._fastest)

    def advance(self, seconds: float) -> Vector:
        if self._share == 1:
            return self._target
        moved = self._ctrl + np.clip(self._target - self._ctrl, -self._speed * seconds, self._speed * seconds)
        self._ctrl = np.where(self._positions, moved, self._share * self._target)
        return self._ctrl
