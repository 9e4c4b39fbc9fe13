"""Single trips, outside any search: can this box be carried there, and by what path?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.floor.problem import PackingProblem, arrange, box_reward, pivot_for, place_of
from pmda_ros.packing.floor.route import find_route, trace_route

PATH_SPACING = 0.05  # metres that any point of the loaded carrier moves between two poses of a path, at most
DRAWS = 3000


class Placement(NamedTuple):
    box: int
    pose: Vector  # the box's (x, y, yaw)
    path: Matrix  # the carrier's poses from the start, with yaws that do not wrap; it returns the same way
    reward: float


class Trips:
    """Works on a Problem between its searches. `poses` are always those of all boxes."""

    def __init__(self, problem: PackingProblem) -> None:
        self._problem = problem

    def carry(self, poses: Matrix, box: int, pose: Vector) -> Placement | None:
        problem, lattice = self._problem, self._problem.lattice
        self._arrange(poses)
        goal = pivot_for(problem, box, *map(float, pose))
        if find_route(lattice, goal) == math.inf or not (count := trace_route(lattice, goal)):
            return None
        path = self._carrier_path(lattice.waypoints[:count, :3])
        length = np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1).sum()
        return Placement(box, np.array(pose), path, box_reward(problem, length))

    def reaches(self, box: int, pose: Vector) -> bool:
        """Is there a path to a place that `free_places` has just given?"""
        return bool(find_route(self._problem.lattice, pivot_for(self._problem, box, *pose)) < math.inf)

    def free_places(self, poses: Matrix, box: int, random: np.random.Generator) -> Iterator[Vector]:
        """Yield those of some random places where the box and the carrier both fit."""
        problem = self._problem
        self._arrange(poses)
        for choice in random.uniform(problem.low[:3], problem.high[:3], (DRAWS, 3)):
            pose = place_of(problem, box, choice)
            if pivot_for(problem, box, *pose)[3] >= problem.floor.margin:
                yield np.array(pose)
                self._arrange(poses)

    def _arrange(self, poses: Matrix) -> None:
        arrange(self._problem, np.append(0.0, poses))

    def _carrier_path(self, pivots: Matrix) -> Matrix:
        floor = self._problem.floor
        pieces = [pivots[:1]]
        for first, move in zip(pivots, np.diff(pivots, axis=0), strict=False):
            count = math.ceil((math.hypot(move[0], move[1]) + floor.radius * abs(move[2])) / PATH_SPACING)
            pieces.append(first + np.linspace(0, 1, count + 1)[1:, None] * move)
        path = np.concatenate(pieces)
        path[:, :2] -= floor.arm * np.column_stack([np.cos(path[:, 2]), np.sin(path[:, 2])])
        return path
