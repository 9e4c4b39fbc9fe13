"""Short trajectories that end at rest, for a controller in which each one replaces the last."""

import math
from typing import NamedTuple

import numpy as np

from pmda_ros.commands.command import Command
from pmda_ros.commands.limits import CommandLimits
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.robot.robot import Robot

STEP = 0.02  # seconds between samples of the plan
SAMPLE_TIMES: Vector = np.arange(5, dtype=np.float64) * STEP
POINT_TIMES: Vector = np.maximum(SAMPLE_TIMES - STEP / 2, 0.0)  # where the samples' differences are the velocity
SHORTEST_SEGMENT = 0.001  # seconds
REST_SECONDS = 1.0  # after the braking: a controller rejects a trajectory that has ended when it arrives
NEAREST_POINTS = 5e-5  # seconds; a message holds whole nanoseconds
COMMITTED_SECONDS = 0.02  # for which a trajectory repeats the last, so that one which is as late makes no step
CATCH_UP_SECONDS = 0.1  # in which the setpoint is steered back to the plan
LEAST_SHARE = 0.01
LEAST_BRAKING_SHARE = 0.25  # a slower slider softens the braking: it may be turned up at any moment


Point = tuple[float, Vector, Vector]  # time, positions, velocities


class Trajectory(NamedTuple):
    times: Vector  # from the start, strictly increasing
    positions: Matrix  # (points, joints)
    velocities: Matrix

    def state(self, time: float) -> tuple[Vector, Vector]:
        """Return position and velocity on the cubic between the points; outside them, those of the nearest."""
        after = int(np.searchsorted(self.times, time, "right"))
        if after in (0, len(self.times)):
            return self.positions[max(after - 1, 0)], self.velocities[max(after - 1, 0)]
        span = self.times[after] - self.times[after - 1]
        done = (time - self.times[after - 1]) / span
        start, way = self.positions[after - 1], self.positions[after] - self.positions[after - 1]
        leaving, arriving = span * self.velocities[after - 1 : after + 1]
        square, cube = 3 * way - 2 * leaving - arriving, leaving + arriving - 2 * way
        position = start + done * (leaving + done * (square + done * cube))
        return position, (leaving + done * (2 * square + 3 * done * cube)) / span

    def part(self, start: float, seconds: float) -> list[Point]:
        """Return the points of so many seconds from `start`, with times that count from there."""
        inner = [time for time in self.times - start if NEAREST_POINTS <= time <= seconds - NEAREST_POINTS]
        times = [0.0, *inner, seconds] if seconds >= NEAREST_POINTS else [0.0]
        return [(time, *self.state(start + time)) for time in times]


class TrajectoryStream:
    """Turns each position command into a trajectory, in ctrl.

    Each starts at time 0 where the last has got to, so the controller's setpoint is smooth however the messages are
    timed. Without a point at time 0, joint_trajectory_controller would by default start from the measured position,
    which trails the setpoint: the setpoint would jump back with every message.
    """

    def __init__(self, robot: Robot) -> None:
        usual = np.array([robot.actuators.usual_speed(control) for control in range(robot.model.nu)])
        self._limits = CommandLimits.of(robot, usual * robot.spec.speed_scale)
        self._last: Trajectory | None = None

    def next(self, command: Command, elapsed: float, share: float = 1.0) -> Trajectory:
        """The controller has played the last for `elapsed` seconds, at a speed slider's `share` of real time."""
        if self._last is None or command.restarts:
            points = [(0.0, command.ctrl, np.zeros(len(command.ctrl)))]
        else:
            points = self._last.part(share * elapsed, share * COMMITTED_SECONDS)
        began, position, velocity = points[-1]
        limits = self._limits._replace(acceleration=self._limits.acceleration / max(share, LEAST_BRAKING_SHARE) ** 2)
        if command.ahead:
            samples = np.array([command.ctrl, *map(command.ahead, SAMPLE_TIMES[1:])])
            wanted = np.diff(samples, axis=0) / STEP
            wanted += limits.approach_speed(samples[0] + began * wanted[0] - position, CATCH_UP_SECONDS)
            # The arm keeps up with the plan as far as the slider's share of the speed limits allows.
            wanted /= np.maximum(np.abs(wanted / limits.rate).max(axis=1, keepdims=True), max(share, LEAST_SHARE))
            for ends, goal in zip(POINT_TIMES[1:], wanted, strict=True):
                if (step := ends - points[-1][0]) >= SHORTEST_SEGMENT:
                    position = position + velocity * step / 2
                    velocity = limits.admissible(goal, position, velocity, step)
                    position = position + velocity * step / 2
                    points.append((ends, position, velocity))
        points += _braking(limits, *points[-1])
        ended, position, velocity = points[-1]
        points.append((ended + REST_SECONDS, position, velocity))
        self._last = Trajectory(*map(np.array, zip(*points, strict=True)))
        return self._last


def _braking(limits: CommandLimits, began: float, position: Vector, velocity: Vector) -> list[Point]:
    seconds = limits.braking_seconds(position, velocity) / SHORTEST_SEGMENT
    # Rounded so as to keep both the acceleration of those that brake together and the range of the others.
    together = math.ceil(seconds.max()) if (seconds == seconds.max()).all() else math.floor(seconds.max())
    seconds = np.maximum(np.where(seconds == seconds.max(), together, np.floor(seconds)), 1) * SHORTEST_SEGMENT
    points = []
    for time in np.unique(seconds):
        braked = np.minimum(time, seconds)
        way = velocity * braked * (1 - braked / seconds / 2)
        reached = np.clip(position + way, np.minimum(limits.low, position), np.maximum(limits.high, position))
        points.append((began + time, reached, velocity * (1 - braked / seconds)))
    return points
