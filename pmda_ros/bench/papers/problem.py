"""What the paper's control problems share: noise, discounting, and levels that hold one action for several steps."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from pmda_ros.native.basics import clip, copy
from pmda_ros.native.jit import Callback, by_address, compiled
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.native.stream import below
from pmda_ros.search.problem import OK, TERMINAL, Problem

EPISODE_STEPS = 150
DISCOUNT = 0.99
ACTION_NOISE = 0.05  # in half-widths of the action range
DYNAMICS_NOISE = 0.01
OBSERVATION_NOISE = 0.01
SCENARIOS = 8
NOISE_DRAWS = 4096  # drawing five normal numbers would cost more than a cart-pole's step


class ControlProblem(Problem):
    advance: int  # address: one step of the environment
    applied: Vector  # scratch: the action with its noise
    disturbances: Matrix  # a step adds one row, picked at random, to the action and to the head of the state
    weights: Vector  # the discount after each number of steps
    hold: int  # steps per level
    phase: int  # steps of the first level that have passed
    steps_left: int  # of the episode
    scenarios: int
    scenario_seed: int
    observation_noise: Vector


class Outlook(NamedTuple):
    """How a planner sees the environment."""

    hold: int  # steps per level of the tree
    lookahead: int  # steps, rounded up to whole levels
    # Drawn afresh at every step; left out; or a few runs of it, the same for all rollouts of a search.
    noise: Literal["sampled", "none", "scenarios"]


class Environment(NamedTuple):
    """`dynamics(cheap)` gives a Problem with its action box and `advance`; `cheap` allows a coarser model."""

    dynamics: Callable[[bool], ControlProblem]
    first_state: Callable[[int], Vector]  # of a seed
    dynamics_noise: Vector  # standard deviations, for the head of the state
    observation_noise: Vector


@by_address
def call_advance(address: int, problem: ControlProblem, state: Vector, action: Vector) -> int:
    """Step `state` in place, set `problem.reward` and return a status."""
    raise NotImplementedError


@compiled
def _disturb(problem: ControlProblem, state: Vector, action: Vector, sign: float) -> None:
    row = problem.disturbances[below(problem.stream, len(problem.disturbances))]
    for i in range(len(action)):
        problem.applied[i] = clip(action[i] + sign * row[i], problem.low[i], problem.high[i])
    for i in range(len(row) - len(action)):
        state[i] += sign * row[len(action) + i]


@compiled
def _hold(problem: ControlProblem, state: Vector, action: Vector, depth: int, noise_sign: float) -> int:
    """Hold the action for one level. Levels differ in length, so their rewards come discounted to the plan's start."""
    copy(problem.applied, action)
    end = (depth + 1) * problem.hold - problem.phase
    status, total = OK, 0.0
    for step in range(max(end - problem.hold, 0), min(end, problem.steps_left)):
        if noise_sign:
            _disturb(problem, state, action, noise_sign)
        problem.steps += 1
        status = call_advance(problem.advance, problem, state, problem.applied)
        total += problem.weights[step] * problem.reward
        if status != OK:
            break
    problem.reward = total
    return TERMINAL if status == OK and end >= problem.steps_left else status


@Callback
def step_level(problem: ControlProblem, state: Vector, action: Vector, depth: int, successor: Vector) -> int:
    copy(successor, state)
    return _hold(problem, successor, action, depth, 1.0 if problem.stochastic and not problem.noiseless else 0.0)


@Callback
def step_scenarios(problem: ControlProblem, state: Vector, action: Vector, depth: int, successor: Vector) -> int:
    """Earn the mean over copies of the state, each followed by its status. Pairs meet fixed and opposite noise."""
    copy(successor, state)
    width, total, running = len(state) // problem.scenarios, 0.0, False
    for scenario in range(problem.scenarios):
        last = (scenario + 1) * width - 1
        if successor[last] == OK:
            problem.stream.counter = problem.scenario_seed + scenario // 2 * problem.depth + depth
            status = _hold(problem, successor[last + 1 - width : last], action, depth, 1.0 - 2.0 * (scenario % 2))
            if status > TERMINAL:
                return status
            successor[last], total, running = status, total + problem.reward, running or status == OK
    problem.reward = total / problem.scenarios
    return OK if running else TERMINAL


def control_problem(
    environment: Environment, random: np.random.Generator, outlook: Outlook, cheap: bool
) -> ControlProblem:
    problem = environment.dynamics(cheap)
    deviations = np.concatenate([ACTION_NOISE * (problem.high - problem.low) / 2, environment.dynamics_noise])
    problem.disturbances = deviations * random.normal(size=(NOISE_DRAWS, len(deviations)))
    problem.applied = np.zeros(len(problem.low))
    problem.hold, problem.depth = outlook.hold, math.ceil(outlook.lookahead / outlook.hold)
    problem.weights = DISCOUNT ** np.arange(problem.depth * outlook.hold, dtype=np.float64)
    problem.step, problem.stochastic = step_level.address, outlook.noise == "sampled"
    problem.discount, problem.reward_bound, problem.steps_left = 1.0, math.inf, EPISODE_STEPS
    if outlook.noise == "scenarios":
        problem.step, problem.scenarios = step_scenarios.address, SCENARIOS
        problem.observation_noise = environment.observation_noise
        problem.start = np.zeros(SCENARIOS * (len(problem.start) + 1))
    return problem


def begin_search(problem: ControlProblem, seen: Vector, step: int, steps: int, random: np.random.Generator) -> None:
    """Plan from a state seen at `step` of an episode of `steps`."""
    starts = problem.start.reshape(problem.scenarios or 1, -1)
    starts[:, : len(seen)] = seen
    for first in range(0, problem.scenarios, 2):
        error = random.normal(scale=problem.observation_noise)
        starts[first : first + 2, : len(error)] += [error, -error]
    problem.phase, problem.steps_left = step % problem.hold, steps - step
    problem.scenario_seed = int(random.integers(2**62))
