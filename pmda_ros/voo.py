"""Maximise any Python function over a box, with the Voronoi draws that VOOT uses."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pmda_ros.errors import InputError
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.native.stream import Stream, new_stream, uniform
from pmda_ros.search.planners.voronoi import draw_in_cell
from pmda_ros.search.problem import Problem, action_distance, draw_uniform

__all__ = ["History", "Result", "maximize"]

# A draw is compared with every earlier point, so a run's own work grows as budget ** 2 * dimension.
MOST_EVALUATIONS = 100_000
MOST_COORDINATES = 2_000_000  # budget * dimension
NO_BEST = -1


class History(NamedTuple):
    """Every evaluation, in order."""

    points: Matrix  # (evaluations, d)
    values: Vector  # (evaluations,), as f returned them


class Result(NamedTuple):
    x: Vector
    value: float
    history: History


class _Sampler(Record):
    box: Problem  # only its bounds are used
    stream: Stream
    omega: float
    points: Matrix  # (budget, free axes)
    newest_first: Ints  # (budget,): recent points lie near the best one, so they reject a candidate soonest


@compiled
def _draw(sampler: _Sampler, count: int, best: int) -> None:
    """Fill `points[count]`."""
    box, points = sampler.box, sampler.points
    if best != NO_BEST and uniform(sampler.stream) >= sampler.omega:
        members = sampler.newest_first[len(points) - count :]
        draw_in_cell(box, sampler.stream, points, members, best, points[count], boxed=True)
        # A cell that has shrunk to its own point has nothing more to tell.
        if action_distance(box, points[count], points[best]) > 0.0:
            return
    draw_uniform(box, sampler.stream, points[count], 0)


def maximize(
    f: Callable[[Vector], float], bounds: ArrayLike, budget: int, seed: int = 0, *, omega: float = 0.1
) -> Result:
    """Return the best of `budget` evaluations of `f`, chosen by Voronoi optimistic optimisation.

    `bounds` has one (low, high) row per axis; equal ends fix that axis. `omega` is the share of uniform draws.
    `f` gets an array of its own. Where it returns NaN, the point counts as worse than any other.
    An exception from `f` passes through, with a note of the point and of the best one so far.
    """
    low, high = _checked_bounds(bounds)
    _check_settings(f, len(low), budget, seed, omega)
    free = np.flatnonzero(low < high)
    budget = int(budget) if len(free) else 1
    drawn = np.zeros((budget, len(free)))
    sampler = _Sampler(
        box=Problem(low=low[free], high=high[free]),
        stream=new_stream(seed),
        omega=float(omega),
        points=drawn,
        newest_first=np.arange(budget)[::-1],
    )
    points, values = np.tile(low, (budget, 1)), np.zeros(budget)
    best, best_value = NO_BEST, -math.inf
    for count, point in enumerate(points):
        _draw(sampler, count, best)
        point[free] = drawn[count]
        try:
            values[count] = value = _as_number(f(point.copy()))
        except BaseException as error:
            so_far = "" if best == NO_BEST else f"; the best so far was {best_value} at {points[best].tolist()}"
            error.add_note(f"in evaluation {count + 1} of f, at {point.tolist()}{so_far}")
            raise
        if value > best_value:
            best, best_value = count, value
    if best == NO_BEST:
        raise InputError(f"f: returned NaN or -inf at all {budget} points")
    return Result(points[best].copy(), best_value, History(points, values))


def _as_number(value: Any) -> float:
    if isinstance(value, float | Real):
        return float(value)
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise InputError(f"f: should return one real number, not {value!r:.60}")
    return float(array.item())


def _checked_bounds(bounds: ArrayLike) -> tuple[Vector, Vector]:
    wanted = "bounds: should be a (d, 2) array of real numbers, one (low, high) row per axis"
    try:
        box = np.asarray(bounds).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{wanted}, not {bounds!r:.60}") from None
    if box.ndim != 2 or box.shape[1] != 2 or not len(box):
        raise InputError(f"{wanted}, not of shape {box.shape}")
    for axis, (low, high) in enumerate(box.tolist()):
        if not math.isfinite(high - low):
            raise InputError(f"bounds[{axis}]: the ends and the width should be finite, not ({low}, {high})")
        if low > high:
            raise InputError(f"bounds[{axis}]: low {low} is above high {high}")
    return box[:, 0], box[:, 1]


def _check_settings(f: object, dimension: int, budget: object, seed: object, omega: object) -> None:
    if not callable(f):
        raise InputError(f"f: should be callable, not {f!r:.60}")
    most = min(MOST_EVALUATIONS, MOST_COORDINATES // dimension)
    if isinstance(budget, bool) or not isinstance(budget, Integral) or not 1 <= int(budget) <= most:
        raise InputError(f"budget: should be an integer from 1 to {most} for d = {dimension}, not {budget!r:.60}")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed: should be an integer, 0 or more, not {seed!r:.60}")
    if not isinstance(omega, Real) or not 0 <= float(omega) <= 1:
        raise InputError(f"omega: should be between 0 and 1, not {omega!r:.60}")
