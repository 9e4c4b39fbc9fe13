"""Sampling MPC over the same knots as the trees: predictive sampling, MPPI and the cross-entropy method."""

import math

import numpy as np

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.native.stream import normal
from pmda_ros.search.engine.path import copy_path, is_better, reach
from pmda_ros.search.engine.rollout import begin_rollout, roll_out
from pmda_ros.search.engine.state import NOMINAL, Rules, Search
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import SearchSettings

LEAST_SPREAD = 0.1  # of the first; elites that agree by chance would end the search


class Sampler(Search):
    spread: Matrix  # (depth, action size), in half-widths of the action box


class Averager(Sampler):
    """Moves the nominal actions to a weighted mean of each generation of samples."""

    first_spread: Matrix
    samples: Matrix  # (population * depth, action size)
    values: Vector  # (population,)
    reaches: Ints  # how far each got before an infeasible action
    ranking: Ints  # the samples so far, best first
    weights: Vector  # by rank
    count: int
    drawn: int  # in this generation, failed ones included
    temperature: float  # 0 for the cross-entropy method
    elite_share: float


def _spread(problem: Problem, settings: SearchSettings) -> Matrix:
    ramp = np.linspace(1, settings.noise_ramp, problem.depth)
    return np.outer(settings.sigma * ramp, np.ones(len(problem.low)))


def new_predictive_sampling(problem: Problem, settings: SearchSettings, _seed: int) -> Search:
    return Sampler(rules=Rules(iterate=sample_around_plan.address), spread=_spread(problem, settings))


def new_averager(problem: Problem, settings: SearchSettings, _seed: int) -> Search:
    hooks = {"iterate": sample_generation, "restart": restart_generations, "conclude": update_nominal}
    return Averager(
        rules=Rules(choice=NOMINAL, **{name: hook.address for name, hook in hooks.items()}),
        spread=_spread(problem, settings),
        first_spread=_spread(problem, settings),
        samples=np.zeros((settings.population * problem.depth, len(problem.low))),
        **{name: np.zeros(settings.population) for name in ("values", "reaches", "ranking", "weights")},
        temperature=settings.temperature if settings.name == "mppi" else 0.0,
        elite_share=settings.elites,
    )


@compiled
def _sample(search: Sampler, displaced: bool) -> None:
    perturbation = search.perturbation
    perturbation.active = displaced
    for depth in range(search.problem.depth):
        for axis in range(perturbation.offset.shape[1]):
            perturbation.offset[depth, axis] = search.spread[depth, axis] * normal(search.stream)
    begin_rollout(search)
    roll_out(search)
    if is_better(search.rollout, search.best):
        copy_path(search.best, search.rollout)


@Callback
def sample_around_plan(search: Sampler) -> None:
    """Predictive sampling: the old plan, then Gaussian changes to all of it; the best wins."""
    _sample(search, search.budget.simulations > 0)


@Callback
def restart_generations(search: Averager) -> None:
    search.count = search.drawn = 0
    for depth in range(search.problem.depth):
        copy(search.spread[depth], search.first_spread[depth])


@compiled
def _merit(search: Averager, sample: int) -> tuple[int, float]:
    return search.reaches[sample], search.values[sample]


@compiled
def _record(search: Averager) -> None:
    rollout, levels, place = search.rollout, search.problem.depth, search.count
    for depth in range(levels):
        taken = rollout.actions[depth] if depth < rollout.length else search.nominal[depth]
        copy(search.samples[search.count * levels + depth], taken)
    search.values[search.count], search.reaches[search.count] = rollout.value, reach(rollout)
    while place and _merit(search, search.ranking[place - 1]) < _merit(search, search.count):
        search.ranking[place] = search.ranking[place - 1]
        place -= 1
    search.ranking[place] = search.count
    search.count += 1


@compiled
def _weigh(search: Averager) -> int:
    """Fill in the weights, and return how many samples have one."""
    values, ranking, weights = search.values, search.ranking, search.weights
    kept = search.count if search.temperature else max(1, round(search.elite_share * search.count))
    rivals = search.count
    while search.reaches[ranking[rivals - 1]] < search.reaches[ranking[0]]:
        rivals -= 1
    kept = min(kept, rivals)
    # Relative to the median's lag, the temperature holds for any scale of cost, and penalties do not upset it.
    scale = search.temperature * (values[ranking[0]] - values[ranking[rivals // 2]])
    total = 0.0
    for rank in range(kept):
        behind = values[ranking[0]] - values[ranking[rank]]
        weights[rank] = math.exp(-behind / scale) if search.temperature and behind > 0.0 else 1.0
        total += weights[rank]
    for rank in range(kept):
        weights[rank] /= total
    return kept


@compiled
def _update_nominal(search: Averager) -> None:
    problem, levels = search.problem, search.problem.depth
    kept = _weigh(search) if search.count else 0
    for depth in range(levels if kept else 0):
        for axis in range(len(problem.low)):
            mean = square = 0.0
            for rank in range(kept):
                action = search.samples[search.ranking[rank] * levels + depth, axis]
                mean, square = mean + search.weights[rank] * action, square + search.weights[rank] * action**2
            search.nominal[depth, axis] = min(max(mean, problem.low[axis]), problem.high[axis])
            if not search.temperature:
                fitted = math.sqrt(max(square - mean**2, 0.0)) / (0.5 * (problem.high[axis] - problem.low[axis]))
                search.spread[depth, axis] = max(LEAST_SPREAD * search.first_spread[depth, axis], fitted)
        search.nominal_length = levels
    search.count = search.drawn = 0


@Callback
def update_nominal(search: Averager) -> None:
    _update_nominal(search)


@Callback
def sample_generation(search: Averager) -> None:
    """One sample. A generation begins with the nominal actions."""
    search.drawn += 1
    _sample(search, search.drawn > 1)
    if search.rollout.value > -math.inf:
        _record(search)
    if search.drawn >= len(search.values):
        _update_nominal(search)
