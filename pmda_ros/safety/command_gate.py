"""The command gate: each command is kept within its range, and within its rate and acceleration from the last."""

import math
from typing import NamedTuple, Self

import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.robot.limits import RAMP_SECONDS
from pmda_ros.robot.robot import Robot

UNLIMITED = 1e30  # in place of infinity, which would make NaN of a product with zero
SHORTEST_STEP = 1e-6  # seconds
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


class CommandGate:
    """For one thread at a time. `start_at` comes first."""

    def __init__(self, robot: Robot) -> None:
        self.limits = CommandLimits.of(robot)
        self.ramped = self.limits.acceleration < UNLIMITED
        self.started = False
        self.ctrl, self.velocity = np.zeros((2, robot.model.nu))  # of the last command; only the ramped have a velocity

    def start_at(self, ctrl: Vector) -> None:
        """Take a command as the one that the robot rests under."""
        self.ctrl, self.velocity, self.started = np.array(ctrl), np.zeros(len(ctrl)), True

    def seconds_behind(self, wanted: Vector) -> float:
        """Return how long the ramped controls would take to reach a command, not counting a way back into range."""
        within = np.minimum(np.maximum(self.ctrl, self.limits.low), self.limits.high)
        return float((np.abs(wanted - within) / self.limits.rate * self.ramped).max(initial=0.0))

    def follow(self, wanted: Vector, wanted_velocity: Vector | float, seconds: float) -> Vector:
        """Return the next command: `wanted` if the limits allow, else one that catches up without overshooting."""
        limits, step = self.limits, max(seconds, SHORTEST_STEP)
        wanted = np.minimum(np.maximum(wanted, np.minimum(limits.low, self.ctrl)), np.maximum(limits.high, self.ctrl))
        needed = (wanted - self.ctrl) / step
        velocity = limits.admissible(needed, self.ctrl, self.velocity, step)
        if (limited := velocity != needed).any():
            closing = wanted_velocity + limits.approach_speed((needed - wanted_velocity) * step, step)
            closing = limits.admissible(np.where(self.ramped, closing, needed), self.ctrl, self.velocity, step)
            velocity = np.where(limited, closing, needed)
            wanted = np.where(velocity == needed, wanted, self.ctrl + velocity * step)
        return self._pass(wanted, velocity)

    def brake(self, wanted: Vector, seconds: float) -> Vector:
        """Return the next command of a stop: the ramped controls slow down, and the others go to `wanted`."""
        limits, step = self.limits, max(seconds, SHORTEST_STEP)
        left = np.maximum(limits.braking_seconds(self.ctrl, self.velocity), step)
        velocity = self.velocity * (1 - step / left)
        others = np.clip(wanted, self.ctrl - limits.rate * step, self.ctrl + limits.rate * step)
        return self._pass(np.where(self.ramped, self.ctrl + velocity * step, others), velocity)

    def _pass(self, ctrl: Vector, velocity: Vector) -> Vector:
        low, high = np.minimum(self.limits.low, self.ctrl), np.maximum(self.limits.high, self.ctrl)
        self.ctrl, self.velocity = np.minimum(np.maximum(ctrl, low), high), velocity * self.ramped
        return self.ctrl
