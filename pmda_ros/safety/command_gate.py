"""The command gate: each command is kept within its range, and within its rate and acceleration from the last."""

import numpy as np

from pmda_ros.commands.limits import UNLIMITED, CommandLimits
from pmda_ros.native.record import Vector
from pmda_ros.robot.robot import Robot

SHORTEST_STEP = 1e-6  # seconds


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
