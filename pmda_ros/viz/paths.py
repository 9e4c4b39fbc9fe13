"""Drawing what the planner has in mind."""

import itertools
from collections.abc import Iterator

import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.sim.episode import Paths
from pmda_ros.viz.marks import BALL, LINE, MOST_MARKS, ROD, Mark

__all__ = ["Paths", "path_marks"]

BEST, EXPLORED, GOAL = (1.0, 0.25, 0.05, 1.0), (0.45, 0.2, 0.75, 0.55), (0.1, 0.75, 0.3, 0.45)
BEST_RADIUS, GOAL_RADIUS = 0.004, 0.035  # shares of the model's extent
EXPLORED_PIXELS = 1.5


def path_marks(paths: Paths, extent: float) -> list[Mark]:
    """Return the goal, the best path and as much of the explored ones as fits. `extent` is the scene's size."""
    marks = [Mark(ROD, BEST_RADIUS * extent, BEST, *ends) for ends in _segments(paths.best)]
    if paths.goal is not None:
        # Along an axis that the goal leaves free, it is drawn where the best path ends.
        centre = np.where(np.isnan(paths.goal), paths.best[-1] if len(paths.best) else 0.0, paths.goal)
        marks.insert(0, Mark(BALL, GOAL_RADIUS * extent, GOAL, centre))
    explored = (Mark(LINE, EXPLORED_PIXELS, EXPLORED, *ends) for path in paths.explored for ends in _segments(path))
    return list(itertools.islice(itertools.chain(marks, explored), MOST_MARKS))


def _segments(path: Matrix) -> Iterator[tuple[Vector, Vector]]:
    points = np.array(path, float).reshape(-1, 3)
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return ((points[i], points[i + 1]) for i in np.flatnonzero(np.isfinite(lengths) & (lengths > 0)))
