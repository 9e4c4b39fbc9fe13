"""The ways in which drivers get joint states wrong, for tests and benchmarks. This module imports without ROS."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pmda_ros.native.record import Vector

DELAY = 0.4  # seconds
MOST_KEPT = 2000  # readings, which span the delay at 1 kHz


class JointReading(NamedTuple):
    stamp: float
    positions: Vector
    velocities: Vector


ReadingFault = Callable[["Driver", JointReading], JointReading]


class Driver:
    """Turns true readings into those that it publishes: the same ones, until `fault` is set."""

    def __init__(self) -> None:
        self.fault: ReadingFault | None = None
        self.last_sound: JointReading | None = None
        self._recent: deque[JointReading] = deque(maxlen=MOST_KEPT)

    def report(self, true: JointReading) -> JointReading:
        self._recent.append(true)
        if self.fault:
            return self.fault(self, true)
        self.last_sound = true
        return true

    def repeated(self, true: JointReading) -> JointReading:
        return self.last_sound or true

    def restamped(self, true: JointReading) -> JointReading:
        return self.repeated(true)._replace(stamp=true.stamp)

    def late(self, true: JointReading) -> JointReading:
        return next((each for each in reversed(self._recent) if each.stamp <= true.stamp - DELAY), self._recent[0])

    def not_finite(self, true: JointReading) -> JointReading:
        return true._replace(positions=np.r_[math.nan, true.positions[1:]])

    def zeros(self, true: JointReading) -> JointReading:
        return JointReading(true.stamp, np.zeros(len(true.positions)), np.zeros(len(true.velocities)))

    def degrees(self, true: JointReading) -> JointReading:
        return JointReading(true.stamp, np.degrees(true.positions), np.degrees(true.velocities))

    def wrapped(self, true: JointReading) -> JointReading:
        return true._replace(positions=true.positions % math.tau)
