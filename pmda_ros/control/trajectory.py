"""Short trajectories that end at rest, for a controller in which each one replaces the last."""

import math
from typing import NamedTuple

import numpy as np

from pmda_ros.control.commands import Command, CommandMap
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.tasks.channels import RAMP_SECONDS
from pmda_ros.tasks.task import Task

STEP = 0.02  # seconds between samples of the plan
SAMPLE_TIMES: Vector = np.arange(5, dtype=np.float64) * STEP
SHORTEST_SEGMENT = 0.001  # seconds
CATCH_UP_SECONDS = 0.1  # in which a slowed robot is steered back to the plan
LEAST_SHARE = 0.01
LONGEST_GAP = 0.5  # seconds; after more, something else may have moved the arm


class Trajectory(NamedTuple):
    times: Vector  # from the start, strictly increasing
    positions: Matrix  # (points, joints)
    velocities: Matrix

    def position(self, time: float) -> Vector:
        """Return the cubic between the points; before the first and after the last, that point."""
        after = int(np.searchsorted(self.times, time, "right"))
        if after in (0, len(self.times)):
            return np.array(self.positions[max(after - 1, 0)])
        span = self.times[after] - self.times[after - 1]
        done = (time - self.times[after - 1]) / span
        (start, end), (leaving, arriving) = (
            self.positions[after - 1 : after + 1],
            self.velocities[after - 1 : after + 1],
        )
        bend = span * done * (1 - done) * ((1 - done) * leaving - done * arriving)
        return np.array(start + done**2 * (3 - 2 * done) * (end - start) + bend)


class TrajectoryStream:
    """Turns each position command into a trajectory, in the joints' own units and the controller's order.

    The first point is at time 0. Without it, joint_trajectory_controller would by default start each message from
    the measured position, which trails the setpoint: so the setpoint would jump back with every message.
    """

    def __init__(self, task: Task, commands: CommandMap) -> None:
        self._commands = commands
        actuators, limits = task.actuators, task.limits
        order = [actuators.names.index(name) for name in commands.names]
        self._low, self._high = np.sort([commands.to_command(limits.low), commands.to_command(limits.high)], axis=0)
        usual = np.array([actuators.usual_speed(control) for control in order]) * task.spec.robot.speed_scale
        self._speed = np.where(np.isfinite(limits.velocity[order]), limits.velocity[order], usual)
        stated = limits.acceleration[order]
        self._acceleration = np.where(np.isfinite(stated), stated, self._speed / RAMP_SECONDS)
        self._last: Trajectory | None = None

    def next(self, command: Command, share: float | None = None, elapsed: float = 0.0) -> Trajectory:
        """Under a speed slider, `share` is the rate at which the controller has played for `elapsed` seconds."""
        start = self._commands.to_command(command.ctrl)
        if command.ahead is None:
            self._last = Trajectory(SAMPLE_TIMES[:2], np.array([start, start]), np.zeros((2, len(start))))
            return self._last
        samples = np.array([start, *(self._commands.to_command(command.ahead(time)) for time in SAMPLE_TIMES[1:])])
        if share is not None and self._last is not None and elapsed < LONGEST_GAP:
            samples = self._continued(samples, self._last.position(share * elapsed), share)
        self._last = self._with_braking(_smoothed(np.clip(samples, self._low, self._high)))
        return self._last

    def _continued(self, samples: Matrix, reached: Vector, share: float) -> Matrix:
        """Start where the controller has got to: starting on the plan would jump ahead, and undo the slider.

        The arm keeps up with the plan as far as the slider's share of the speed limits allows.
        """
        steps = np.diff(samples, axis=0) + (samples[0] - reached) * STEP / CATCH_UP_SECONDS
        steps /= np.maximum(np.abs(steps / (self._speed * STEP)).max(axis=1, keepdims=True), max(share, LEAST_SHARE))
        return np.cumsum([reached, *steps], axis=0)

    def _with_braking(self, motion: Trajectory) -> Trajectory:
        """All joints brake together, in a straight line, except one that has to stop sooner to stay in its range."""
        position, velocity = motion.positions[-1], motion.velocities[-1]
        speed, room = np.abs(velocity), np.where(velocity > 0, self._high - position, position - self._low)
        together = (math.floor((speed / self._acceleration).max() / SHORTEST_SEGMENT) + 1) * SHORTEST_SEGMENT
        # The last point lies half a step before a sample that is in range, so there is room for at least a step.
        in_range = np.divide(2 * room, speed, out=np.full(len(speed), together), where=2 * room < speed * together)
        seconds = np.maximum(np.floor(in_range / SHORTEST_SEGMENT + 1e-6), 1) * SHORTEST_SEGMENT
        times = np.unique(seconds)
        braked = np.minimum(times[:, None], seconds)
        return Trajectory(
            np.concatenate([motion.times, motion.times[-1] + times]),
            np.concatenate([motion.positions, position + velocity * braked * (1 - braked / seconds / 2)]),
            np.concatenate([motion.velocities, velocity * (1 - braked / seconds)]),
        )


def _smoothed(samples: Matrix) -> Trajectory:
    """Round the corners between samples with parabolas, which keep to any limits that the samples keep to."""
    velocities = np.diff(samples, axis=0) / STEP
    return Trajectory(
        np.concatenate([[0.0], SAMPLE_TIMES[1:] - STEP / 2]),
        np.concatenate([samples[:1], (samples[1:] + samples[:-1]) / 2]),
        np.concatenate([velocities[:1], velocities]),
    )
