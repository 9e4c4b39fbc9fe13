"""The range, rate and acceleration that commands keep to."""

import math
from typing import NamedTuple, Self

import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.robot.limits import RAMP_SECONDS
from pmda_ros.robot.robot import Robot

UNLIMITED = 1e30  # in place of infinity, which would make NaN of a product with zero
ROUNDING = 1e-9  # relative; a command that has passed one gate must pass the next unchanged


class CommandLimits(NamedTuple):
    """By control, in ctrl. Only a position has an acceleration: a velocity's is its rate."""

    low: Vector
    high: Vector
    rate: Vector
    acceleration: Vector

    @classmethod
    def of(cls, robot: Robot, unstated_speed: Vector | float = math.inf) -> Self:
        limits, kinds, unit = robot.limits, np.array(robot.actuators.kind), np.abs(robot.actuators.unit)
        speed = np.where(np.isfinite(limits.velocity), limits.velocity, unstated_speed)
        rate = np.select([kinds == "position", kinds == "velocity"], [speed, limits.acceleration], math.inf)
        rate = np.minimum(rate, limits.command_rate)
        acceleration = np.where(np.isfinite(limits.acceleration), limits.acceleration, rate / RAMP_SECONDS)
        acceleration = np.where(kinds == "position", acceleration, math.inf)
        return cls(limits.low, limits.high, *np.minimum([rate / unit, acceleration / unit], UNLIMITED))

    def approach_speed(self, distance: Vector, step: float) -> Vector:
        """Return the speed for one step from which a control can still come to rest within a signed distance."""
        way, change = np.abs(distance), self.acceleration * step
        braking = 4 * way / step / (np.sqrt(1 + 8 * way / (change * step)) + 1)  # the root of v (v + change) = 2 a way
        return np.asarray(np.copysign(np.minimum(way / step, braking), distance))

    def admissible(self, wanted: Vector, position: Vector, velocity: Vector, step: float) -> Vector:
        """Return the nearest velocity for the next step. A control that is outside its range may only come back."""
        back = self.approach_speed(np.minimum(self.low - position, 0.0), step)
        forth = self.approach_speed(np.maximum(self.high - position, 0.0), step)
        change, rate = self.acceleration * step * (1 + ROUNDING), self.rate * (1 + ROUNDING)
        wanted = np.minimum(np.maximum(wanted, np.maximum(back, -rate)), np.minimum(forth, rate))
        return np.asarray(np.minimum(np.maximum(wanted, velocity - change), velocity + change))

    def braking_seconds(self, position: Vector, velocity: Vector) -> Vector:
        """All brake together, in a straight line, except one that has to stop sooner to stay in its range."""
        speed = np.abs(velocity)
        room = np.maximum(np.where(velocity > 0, self.high - position, position - self.low), 0.0)
        together = (speed / self.acceleration).max(initial=0.0)
        return np.divide(2 * room, speed, out=np.full(len(speed), together), where=2 * room < speed * together)
