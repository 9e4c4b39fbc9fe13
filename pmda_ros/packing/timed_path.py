"""A path as motion in time, within limits of speed and acceleration."""

import bisect
import math

import numpy as np

from pmda_ros.native.record import Matrix, Vector

SPEED = 1.0  # m/s
ACCELERATION = 1.0  # m/s²
CORNER_JUMP = 0.06  # m/s by which the velocity may change at a corner
SAME_POSE = 1e-6  # metres


class TimedPath:
    """A point that moves along poses (x, y, yaw). A turn counts as the metres that it makes at `radius`."""

    def __init__(self, path: Matrix, radius: float) -> None:
        scale = np.array([1.0, 1.0, radius])
        path = np.column_stack([path[:, :2], np.unwrap(path[:, 2])])
        self._path = path[np.append(True, np.linalg.norm(np.diff(path, axis=0) * scale, axis=1) > SAME_POSE)]
        moves = np.diff(self._path, axis=0)
        lengths = np.linalg.norm(moves * scale, axis=1)
        self._directions = moves / lengths[:, None]
        self._marks = [0.0, *np.cumsum(lengths).tolist()]
        bends = np.linalg.norm(np.diff(self._directions * scale, axis=0), axis=1) + 1e-12
        at_corners = np.minimum(CORNER_JUMP / bends, np.sqrt(ACCELERATION * lengths[1:] / bends))
        self._limits = [0.0, *np.minimum(at_corners, SPEED).tolist(), 0.0]
        for index in reversed(range(len(lengths))):
            self._limits[index] = min(self._limits[index], _speed_before(self._limits[index + 1], lengths[index]))
        self._covered = self.speed = 0.0
        self._piece = 0
        self.pose: Vector = self._path[0]
        self.velocity: Vector = np.zeros(3)
        self.acceleration: Vector = np.zeros(3)

    @property
    def finished(self) -> bool:
        return self._covered >= self._marks[-1]

    def behind(self) -> Matrix:
        """Return the poses from here back to the first."""
        return np.vstack([self.pose, self._path[self._piece :: -1]])

    def ahead(self) -> Matrix:
        return np.vstack([self.pose, self._path[self._piece + 1 :]])

    def advance(self, seconds: float, braking: bool) -> None:
        if self.finished:
            self.pose, self.speed, self.velocity, self.acceleration = self._path[-1], 0.0, np.zeros(3), np.zeros(3)
            return
        marks, before, change = self._marks, self.speed, ACCELERATION * seconds
        self._covered = min(self._covered + before * seconds, marks[-1])
        piece = self._piece = min(bisect.bisect_right(marks, self._covered), len(marks) - 1) - 1
        allowed = _speed_before(self._limits[piece + 1], marks[piece + 1] - self._covered)
        self.speed = min(max(before - change, 0.0) if braking else before + change, allowed, SPEED)
        direction = self._directions[piece]
        self.pose = self._path[piece] + (self._covered - marks[piece]) * direction
        self.velocity = self.speed * direction
        self.acceleration = max((self.speed - before) / seconds, -ACCELERATION) * direction


def _speed_before(speed: float, distance: float) -> float:
    return math.sqrt(speed**2 + 2 * ACCELERATION * distance)
