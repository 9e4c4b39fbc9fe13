"""VOO and its rivals behind one call. Each searches the unit box until its Objective runs out of evaluations."""

import contextlib
import functools
import itertools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pmda_ros.errors import require_extra
from pmda_ros.native.record import Vector
from pmda_ros.voo import maximize

require_extra("bench", "cma", "PyXAB", "sklearn")
# ruff: noqa: E402

import cma
from PyXAB.algos.DOO import DOO
from PyXAB.algos.SOO import SOO
from PyXAB.partition.Partition import Partition
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

CMA_SIGMA = 0.2
GP_FIRST_POINTS = 10
GP_REFIT_GROWTH = 1.25  # the kernel's parameters are fitted anew when the data have grown by this factor
GP_CANDIDATES = 200  # in each round of the search for the highest bound
GP_RADII = (0.1, 0.02, 0.004)


class BudgetSpentError(Exception):
    pass


class Objective:
    """Counts for every optimiser alike, and ends its run."""

    def __init__(self, f: Callable[[Vector], float], dimension: int, budget: int) -> None:
        self._f, self.dimension, self.budget = f, dimension, budget
        self.values: list[float] = []

    def __call__(self, point: Any) -> float:
        if len(self.values) == self.budget:
            raise BudgetSpentError
        self.values.append(self._f(np.asarray(point)))
        return self.values[-1]


class Thirds(Partition):
    """Cuts a cell's longest side in three and evaluates the new centres; the middle one is known already.

    PyXAB's own partitions cut a random side. Its `pull` returns at the first cell that is not marked as visited.
    DOO needs that after each cut, to forget its last choice. SOO must not pause: it would begin its sweep anew each
    time, which makes it a breadth-first search.
    """

    def __init__(self, objective: Objective, pauses: bool, domain: list[list[float]], node: Any) -> None:
        super().__init__(domain=domain, node=node)
        self._objective, self._pauses = objective, pauses
        self._evaluate(self.root)

    def _evaluate(self, cell: Any, known: float | None = None) -> None:
        cell.update_reward(self._objective(cell.get_cpoint()) if known is None else known)
        cell.visited = known is None or not self._pauses

    def make_children(self, parent: Any, newlayer: bool = False) -> None:
        depth, box = parent.get_depth(), parent.get_domain()
        axis = depth % len(box)
        if depth == self.depth:
            self.node_list.append([])
            self.depth += 1
        for third, side in enumerate(itertools.pairwise(np.linspace(box[axis][0], box[axis][1], 4).tolist())):
            child = self.node(depth + 1, third, parent, [*box[:axis], list(side), *box[axis + 1 :]])
            self._evaluate(child, parent.get_reward() if third == 1 else None)
            self.node_list[depth + 1].append(child)
        self.node_list[depth].remove(parent)  # both optimisers look at leaves only


def _on_thirds(optimiser: Any, f: Objective, **options: int) -> Any:
    partition = functools.partial(Thirds, f, optimiser is DOO)
    return optimiser(n=f.budget, domain=[[0.0, 1.0]] * f.dimension, partition=partition, **options)


def voo(f: Objective, seed: int, omega: float) -> None:
    maximize(f, [[0, 1]] * f.dimension, f.budget, seed, omega=omega)


def doo(f: Objective, _seed: int, slope: float) -> None:
    """A cell's bonus is `slope` times its diameter."""

    def bonus(depth: int) -> float:
        rounds, cut = divmod(depth, f.dimension)
        return slope * 3.0**-rounds * math.sqrt(f.dimension - cut + cut / 9)

    optimiser = _on_thirds(DOO, f)
    optimiser.delta = functools.cache(bonus)  # the constructor drops a `delta` that it is given
    while True:
        optimiser.pull(0)


def soo(f: Objective, _seed: int, cuts_per_axis: float) -> None:
    deepest = max(cuts_per_axis * f.dimension, math.log(f.budget, 3))  # a full tree would be swept for ever
    _on_thirds(SOO, f, h_max=math.ceil(deepest)).pull(0)


def cma_es(f: Objective, seed: int, population: float) -> None:
    """Start at the centre, as DOO and SOO do, and restart at random on convergence."""
    random = np.random.default_rng(seed)
    options = {"bounds": [0, 1], "popsize": int(population), "verbose": -9, "tolfun": 0, "tolfunhist": 1e-12}
    options |= {"seed": math.nan, "randn": lambda *shape: random.standard_normal(shape), "signals_filename": ""}
    start = np.full(f.dimension, 0.5)
    while True:
        strategy = cma.CMAEvolutionStrategy(start, CMA_SIGMA, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [-f(point) for point in points])
        start = random.random(f.dimension)


def gp_ucb(f: Objective, seed: int, deviations: float) -> None:
    """Evaluate where a Gaussian process's mean plus so many deviations is highest."""
    random = np.random.default_rng(seed)
    points = list(random.random((GP_FIRST_POINTS, f.dimension)))
    values = [f(point) for point in points]
    prior = ConstantKernel(1.0, (1e-2, 1e4)) * Matern(0.5, (2e-2, 1e2), nu=2.5) + WhiteKernel(1e-2, (1e-8, 1.0))
    kernel, fitted_at = prior, 0
    while True:
        process = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True)
        if len(points) >= GP_REFIT_GROWTH * fitted_at:
            process, fitted_at = GaussianProcessRegressor(prior, normalize_y=True), len(points)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            process.fit(points, values)
        kernel = process.kernel_
        chosen = points[np.argmax(values)]
        candidates = random.random((GP_CANDIDATES, f.dimension))
        for radius in GP_RADII:
            near = np.clip(random.normal(chosen, radius, (GP_CANDIDATES, f.dimension)), 0, 1)
            candidates = np.vstack([candidates, near])
            mean, deviation = process.predict(candidates, return_std=True)
            chosen = candidates[np.argmax(mean + deviations * deviation)].copy()
            candidates = chosen[None]
        points.append(chosen)
        values.append(f(chosen))


def random_search(f: Objective, seed: int, _setting: float) -> None:
    for point in np.random.default_rng(seed).random((f.budget, f.dimension)):
        f(point)


OPTIMISERS: dict[str, Callable[[Objective, int, float], None]] = {
    "VOO": voo,
    "DOO": doo,
    "SOO": soo,
    "CMA-ES": cma_es,
    "GP-UCB": gp_ucb,
    "random": random_search,
}


def values_seen(
    name: str, setting: float, f: Callable[[Vector], float], dimension: int, budget: int, seed: int
) -> Vector:
    """Return the values of the optimiser's `budget` evaluations, in order."""
    objective = Objective(f, dimension, budget)
    with contextlib.suppress(BudgetSpentError):
        OPTIMISERS[name](objective, seed, setting)
    return np.array(objective.values)
