"""Voronoi optimistic optimisation (VOO): drawing the next point to evaluate."""

import math

from pmda_ros.native.basics import clip, copy
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.native.stream import Stream, normal, uniform
from pmda_ros.search.problem import Problem, action_distance

MOST_SHRINKS = 40  # e ** -40 is below the resolution of a double


@compiled
def in_cell(problem: Problem, points: Matrix, members: Ints, best: int, candidate: Vector) -> bool:
    """Is no member nearer to the candidate than `points[best]` is?"""
    own = action_distance(problem, candidate, points[best])
    for member in members:
        if member != best and action_distance(problem, candidate, points[member]) < own:
            return False
    return True


@compiled
def draw_in_cell(
    problem: Problem, stream: Stream, points: Matrix, members: Ints, best: int, candidate: Vector, boxed: bool = False
) -> None:
    """Draw from the best point's cell. Plain rejection stalls in high dimension, so the proposal shrinks by e.

    VOO's authors propose from a Gaussian or from a box. Only the Gaussian, being clipped, lands on the bounds.
    """
    low, high = problem.low, problem.high
    spread = 1.0 if boxed else 0.5
    for _ in range(MOST_SHRINKS):
        for i in range(len(candidate)):
            centre, reach = points[best, i], spread * (high[i] - low[i])
            if boxed:
                first, last = max(low[i], centre - reach), min(high[i], centre + reach)
                candidate[i] = min(first + uniform(stream) * (last - first), last)
            else:
                candidate[i] = clip(centre + reach * normal(stream), low[i], high[i])
        if in_cell(problem, points, members, best, candidate):
            return
        spread /= math.e
    copy(candidate, points[best])
