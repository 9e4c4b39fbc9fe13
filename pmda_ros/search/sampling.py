"""Sampling MPC over the same knots as the trees."""

from pmda_ros.native.jit import Callback
from pmda_ros.native.stream import normal
from pmda_ros.search.path import copy_path, is_better
from pmda_ros.search.problem import Problem
from pmda_ros.search.rollout import begin_trial, roll_out
from pmda_ros.search.settings import PlannerSettings
from pmda_ros.search.state import Search


class Sampler(Search):
    sigma: float


def new_predictive_sampling(problem: Problem, settings: PlannerSettings, _seed: int) -> Search:
    return Sampler(iterate=sample_around_plan.address, sigma=settings.sigma)


@Callback
def sample_around_plan(search: Sampler) -> None:
    """Predictive sampling: the old plan, then Gaussian changes to all of it; the best wins."""
    moves = search.moves
    moves.active = search.simulations > 0
    for depth in range(search.problem.depth):
        for axis in range(moves.offset.shape[1]):
            moves.offset[depth, axis] = search.sigma * normal(search.stream)
    begin_trial(search)
    roll_out(search)
    if is_better(search.trial, search.best):
        copy_path(search.best, search.trial)
