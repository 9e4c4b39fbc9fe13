"""Have boxes moved, and into the way of a trip?"""

import math

import numpy as np

from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.packing.task import PackingTask

CLEARANCE_SHARE = 0.25  # of the task's margin: a box that comes nearer to a trip is in its way


def separation(first: Matrix, second: Matrix, radius: Vector | float) -> Vector:
    """Return how far any point within `radius` of a body's origin moves between two poses, at most; also for rows."""
    change = first - second
    turn = (change[..., 2] + math.pi) % math.tau - math.pi
    return np.array(np.hypot(change[..., 0], change[..., 1]) + radius * np.abs(turn))


def moved_boxes(task: PackingTask, before: Matrix, now: Matrix, tolerance: float) -> Ints:
    """Return the boxes that have moved, appeared or vanished."""
    far = separation(before, now, np.hypot(*task.half_sizes.T)) > tolerance
    return np.flatnonzero(far | (np.isnan(before[:, 0]) != np.isnan(now[:, 0])))


def box_in_the_way(task: PackingTask, poses: Matrix, suspects: Ints, path: Matrix, load: int | None) -> int | None:
    """Return one of the suspects that the carrier or its load would meet on a path. An unseen box may be anywhere."""
    if not len(suspects):
        return None
    path = _finely(path, task.hold_distance + task.half_sizes.max(), CLEARANCE_SHARE * task.spec.margin)
    movers = [(path, task.carrier_half_size)]
    if load is not None:
        movers.append((task.held_at(path), task.half_sizes[load]))
    for box in suspects.tolist():
        size = task.half_sizes[box] + CLEARANCE_SHARE * task.spec.margin
        if box != load and not all(_apart(*mover, poses[box], size).all() for mover in movers):
            return int(box)
    return None


def _finely(path: Matrix, radius: float, spacing: float) -> Matrix:
    marks = np.append(0.0, np.cumsum(separation(path[1:], path[:-1], radius)))
    along = np.linspace(0, marks[-1], math.ceil(marks[-1] / spacing) + 1)
    return np.column_stack([np.interp(along, marks, part) for part in path.T])


def _apart(poses: Matrix, size: Vector, other: Vector, other_size: Vector) -> Vector:
    """Return, for each pose of a rectangle, whether an edge's axis separates it from another rectangle."""
    x, y = (poses[:, :2] - other[:2]).T
    cos, sin = np.abs(np.cos(poses[:, 2] - other[2])), np.abs(np.sin(poses[:, 2] - other[2]))
    apart = np.zeros(len(poses), bool)
    for yaw, own, (depth, width) in ((poses[:, 2], size, other_size), (other[2], other_size, size)):
        apart |= np.abs(x * np.cos(yaw) + y * np.sin(yaw)) > own[0] + depth * cos + width * sin
        apart |= np.abs(y * np.cos(yaw) - x * np.sin(yaw)) > own[1] + depth * sin + width * cos
    return apart
