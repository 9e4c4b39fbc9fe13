"""Rastrigin, Griewank and Shekel, as functions to maximise whose optimum is shifted at random."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from pmda_ros.native.record import Matrix, Vector

BOUNDS = {"rastrigin": 5.12, "griewank": 600.0, "shekel": 500.0}
MOST_SHIFT = 0.4  # of the bound; unshifted, the optimum is the first point that DOO and SOO try
SHEKEL_PEAKS = 10
INSTANCE_STREAM = 7  # keeps an instance's draws apart from those of an optimiser with the same seed


class Instance(NamedTuple):
    """`f` is defined on the unit box, so that every optimiser sees the same scale."""

    f: Callable[[Vector], float]
    maximum: float


def rastrigin(x: Vector) -> float:
    return float(x @ x + 10.0 * (1.0 - np.cos(2.0 * np.pi * x)).sum())


def griewank(x: Vector) -> float:
    return float(1.0 + x @ x / 4000.0 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))).prod())


def shekel(x: Vector, peaks: Matrix, widths: Vector) -> float:
    return float((1.0 / (widths + ((x - peaks) ** 2).sum(axis=1))).sum())


def shekel_maximum(peaks: Matrix, widths: Vector) -> float:
    """Climb from every peak: the others move its summit a little."""
    return max(-float(minimize(lambda x: -shekel(x, peaks, widths), peak).fun) for peak in peaks)


@functools.lru_cache(maxsize=256)
def instance(name: str, dimension: int, seed: int) -> Instance:
    random, bound = np.random.default_rng([seed, INSTANCE_STREAM]), BOUNDS[name]
    corner = -bound - random.uniform(-MOST_SHIFT, MOST_SHIFT, dimension) * bound
    if name == "shekel":
        peaks, widths = random.uniform(0, 10, (SHEKEL_PEAKS, dimension)), random.uniform(0.1, 1, SHEKEL_PEAKS)
        return Instance(lambda unit: shekel(corner + 2 * bound * unit, peaks, widths), shekel_maximum(peaks, widths))
    cost = {"rastrigin": rastrigin, "griewank": griewank}[name]
    return Instance(lambda unit: -cost(corner + 2 * bound * unit), 0.0)
