"""The epsilon-nets of PM-DA-MCTS: the refinement schedule, the level rules and the points."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from pmda_ros.native.record import Ints, Matrix, Vector

MOST_LEVELS = 4096
NEVER = 2**62


class Ladder(NamedTuple):
    """The levels of a net. A node at level k may use the first `sizes[k]` points."""

    epsilons: Vector
    last_visit: Ints  # a node leaves the level after this many visits
    sizes: Ints
    points: Matrix  # (points, action size), in the unit box


def epsilon(level: int, first: float, dimension: int, beta: float) -> float:
    """Return eq. 2; levels count from 1."""
    return first * math.pow(2.0, -(level - 1) / (dimension + 2 * beta))


def grid_divisions(epsilon: float) -> int:
    """Return m of eq. 1. The slack keeps 1 / 0.25000000000000006 and 1 / 0.24999999999999994 both at 4."""
    return math.ceil(1 / epsilon - 1e-9)


def sequence_strides(dimension: int) -> Vector:
    """Point i of Richtmyer's low-discrepancy sequence is the fractional part of shift + i * strides."""
    primes = (n for n in itertools.count(2) if all(n % factor for factor in range(2, math.isqrt(n) + 1)))
    return np.sqrt(list(itertools.islice(primes, dimension))) % 1.0


@functools.lru_cache(maxsize=16)
def global_ladder(dimension: int, first_epsilon: float, beta: float, cap: int, rule: str, seed: int) -> Ladder:
    """Return nets over the whole box: exact grids while they fit under the cap, then a low-discrepancy sequence.

    Grids are not nested, so each level adds its new points, shuffled, to those of the levels before.
    """
    random = np.random.default_rng(seed)
    points: dict[tuple[float, ...], None] = {}
    levels: list[tuple[float, int, int]] = []
    for level in range(1, MOST_LEVELS + 1):
        width = epsilon(level, first_epsilon, dimension, beta)
        divisions = grid_divisions(width)
        size = (divisions + 1) ** dimension
        if size <= cap:
            net = random.permutation(np.indices([divisions + 1] * dimension).reshape(dimension, -1).T / divisions)
        else:
            net = (random.random(dimension) + np.arange(cap)[:, None] * sequence_strides(dimension)) % 1.0
        points.update(dict.fromkeys(map(tuple, net.tolist())))
        last_visit = size**2 if rule == "squared" else len(net) if level == 1 else 2 * levels[-1][1]
        levels.append((width, min(last_visit, NEVER), len(points)))
        if size >= cap or rule == "fixed" or last_visit >= NEVER:
            break
    return _ladder(levels, np.array(list(points)))


def local_ladder(dimension: int, first_epsilon: float, beta: float, scale: float) -> Ladder:
    """Return the sizes of a warm net, which gains one level per doubling of visits and grows as eps ** -d.

    Its points lie around the best plan, so they are drawn when needed.
    """
    widths = [epsilon(level, first_epsilon, dimension, beta) for level in range(1, 41)]
    sizes = [1 + math.floor(scale * (first_epsilon / width) ** dimension) for width in widths]
    return _ladder(list(zip(widths, (2**k for k in range(40)), sizes, strict=True)), np.zeros((0, dimension)))


def _ladder(levels: list[tuple[float, int, int]], points: Matrix) -> Ladder:
    epsilons, last_visit, sizes = map(np.array, zip(*levels, strict=True))
    last_visit[-1] = NEVER
    return Ladder(epsilons, last_visit, sizes, points)
