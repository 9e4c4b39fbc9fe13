"""A one-step Problem whose mean reward is Hölder with a chosen exponent: -|action - peak| ** beta."""

import math

import numpy as np

from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Vector
from pmda_ros.native.stream import normal
from pmda_ros.search.problem import OK, Problem

PEAK_STREAM = 7  # keeps the peak's draw apart from the planner's


class Cusp(Problem):
    peak: Vector
    beta: float
    noise: float  # the reward's standard deviation


@Callback
def step_cusp(problem: Cusp, _state: Vector, action: Vector, _depth: int, successor: Vector) -> int:
    square = 0.0
    for axis in range(len(action)):
        square += (action[axis] - problem.peak[axis]) ** 2
    noise = 0.0 if problem.noiseless else problem.noise * normal(problem.stream)
    problem.reward = noise - math.pow(square, 0.5 * problem.beta)
    problem.steps += 1
    successor[0] = 0.0
    return OK


def cusp(dimension: int, beta: float, noise: float, seed: int) -> Cusp:
    """The best mean reward is 0, at a random place in the unit box, and the Hölder constant is 1."""
    return Cusp(
        start=[0.0],
        low=np.zeros(dimension),
        high=np.ones(dimension),
        depth=1,
        discount=1.0,
        stochastic=noise > 0,
        reward_bound=math.inf,
        step=step_cusp.address,
        peak=np.random.default_rng([seed, PEAK_STREAM]).random(dimension),
        beta=beta,
        noise=noise,
    )


def simple_regret(problem: Cusp, action: Vector) -> float:
    return float(np.linalg.norm(action - problem.peak) ** problem.beta)
