"""The robot's state, assembled from joint readings by name."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import mujoco

from pmda_ros.control.clocks import Clock
from pmda_ros.errors import InputError
from pmda_ros.physics.names import is_scalar_joint, joint_names


def measured_joints(model: mujoco.MjModel) -> list[str]:
    """Return the joints' names, in the order of qpos and qvel."""
    names = joint_names(model)
    for joint, name in enumerate(names):
        if not is_scalar_joint(model, joint):
            raise InputError(f"joint {name!r} is free or a ball, and JointState carries only hinges and slides")
    return names


class JointReading(NamedTuple):
    position: float
    velocity: float
    time: float  # when it was measured, on the plans' clock
    arrived: float  # steady clock
    uptime: float  # of the plans' clock, on arrival
    resets: int  # of the plans' clock, on arrival


class RobotState:
    """The newest reading of each joint. One thread updates; readings are replaced whole, so any thread may read."""

    def __init__(self, model: mujoco.MjModel, clock: Clock, timeout: float) -> None:
        self.clock = clock
        self.timeout = timeout
        self._names = measured_joints(model)
        self._index = {name: index for index, name in enumerate(self._names)}
        self._readings = [JointReading(math.nan, math.nan, -math.inf, -math.inf, -math.inf, -1)] * len(self._names)

    def update(
        self, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float], stamp: float
    ) -> None:
        """Take one message. A joint that the model lacks, or without finite position and velocity, is skipped."""
        clock = self.clock
        times = clock.time_of(stamp, self.timeout), time.monotonic(), clock.uptime(), clock.resets
        readings = self._readings.copy()
        for name, position, velocity in zip(names, positions, velocities, strict=False):
            if name in self._index and math.isfinite(position) and math.isfinite(velocity):
                readings[self._index[name]] = JointReading(position, velocity, *times)
        self._readings = readings

    def missing(self) -> list[str]:
        """Return the joints that have had no reading since the clock last started."""
        resets = self.clock.resets
        return [name for name, reading in zip(self._names, self._readings, strict=True) if reading.resets != resets]

    def stale(self) -> list[str]:
        """Return the joints whose reading arrived longer ago than the timeout."""
        oldest = time.monotonic() - self.timeout
        return [name for name, reading in zip(self._names, self._readings, strict=True) if reading.arrived < oldest]

    def age(self) -> float:
        return time.monotonic() - min(reading.arrived for reading in self._readings)

    def paused(self) -> bool:
        """Tell a paused simulator, whose clock fell silent with its state, from a source that failed."""
        return self.clock.uptime() - min(reading.uptime for reading in self._readings) < self.timeout / 2

    def write(self, data: mujoco.MjData) -> None:
        """Fill in the time, positions and velocities. Older readings are carried on to the time of the newest."""
        readings = self._readings
        data.time = newest = max(reading.time for reading in readings)
        data.qpos[:] = [
            reading.position + reading.velocity * min(newest - reading.time, self.timeout) for reading in readings
        ]
        data.qvel[:] = [reading.velocity for reading in readings]
