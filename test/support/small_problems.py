"""Small compiled Problems, each with its optimum found by brute force in NumPy."""

import functools
import math

import hypothesis
import numpy as np

from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Vector
from pmda_ros.native.stream import normal
from pmda_ros.search.engine.parallel import ParallelSearch
from pmda_ros.search.problem import DIVERGED, INFEASIBLE, OK, TERMINAL, Problem
from pmda_ros.search.registry import PlannerSettings
from pmda_ros.search.tree.nodes import add_edge

QUICK = hypothesis.settings(max_examples=25, deadline=None, derandomize=True, database=None)
FEW_PLANNERS = ("pmda", "voot", "predictive_sampling")  # for what does not depend on a planner's own rule
TREE_NAMES = ("pmda", "voot", "uct", "pw", "hoot", "poly_hoot", "doot")
TREES = [(name, variant) for name in TREE_NAMES for variant in ("warm", "paper")]

# The far last waypoint makes the step-by-step greedy plan a poor one.
WAYPOINTS = np.array([-0.3, 0.1, 2.0])
EFFORT = 0.3
TEMPTATION = 100.0

EDGE, FALL, GUST = 0.6, -1.0, 0.2


def planner_for(new_problem, name, variant=None, seed=0, threads=1, **settings):
    problems = [new_problem() for _ in range(threads)]
    return ParallelSearch(problems, PlannerSettings(name=name, variant=variant, **settings), seed)


def actions_of(outcome):
    return outcome.path.actions[: outcome.path.length].copy()


def give_edges(tree, node, values, visits):
    for value, count in zip(values, visits, strict=True):
        edge = add_edge(tree, node)
        tree.edge_value[edge], tree.edge_visits[edge] = value, count
        tree.visits[node] += count


class Course(Problem):
    """A point on a line passes waypoints. Actions above `trap_above` give `trap_reward` and `trap_status`."""

    waypoints: Vector
    trap_above: float
    trap_reward: float
    trap_status: int


@Callback
def step_course(problem: Course, state: Vector, action: Vector, depth: int, successor: Vector) -> int:
    problem.steps += 1
    successor[0] = state[0] + action[0]
    if action[0] > problem.trap_above:
        problem.reward = problem.trap_reward
        return problem.trap_status
    problem.reward = -((successor[0] - problem.waypoints[depth]) ** 2) - EFFORT * action[0] ** 2
    return OK


def course(low=-1.0, high=1.0, trap_above=math.inf, trap_reward=0.0, trap_status=OK):
    return Course(
        start=[0.0],
        low=[low],
        high=[high],
        depth=len(WAYPOINTS),
        discount=1.0,
        reward_bound=0.0,
        step=step_course.address,
        waypoints=WAYPOINTS,
        trap_above=trap_above,
        trap_reward=trap_reward,
        trap_status=trap_status,
    )


TRAPS = {
    "diverged": {"trap_reward": TEMPTATION, "trap_status": DIVERGED},
    "infeasible": {"trap_reward": TEMPTATION, "trap_status": INFEASIBLE},
    "infinite": {"trap_reward": math.inf},
    "not_a_number": {"trap_reward": math.nan},
}


def course_return(actions):
    """`actions` is (..., depth)."""
    return -((np.cumsum(actions, axis=-1) - WAYPOINTS) ** 2 + EFFORT * actions**2).sum(axis=-1)


@functools.cache
def course_optimum(low=-1.0, high=1.0, points=81):
    axes = [np.linspace(low, high, points)] * len(WAYPOINTS)
    plans = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(WAYPOINTS))
    returns = course_return(plans)
    return plans[returns.argmax()], returns.max()


@Callback
def step_cliff(problem: Problem, state: Vector, action: Vector, _depth: int, successor: Vector) -> int:
    problem.steps += 1
    successor[0] = state[0] + action[0] + (0.0 if problem.noiseless else GUST * normal(problem.stream))
    problem.reward = FALL if successor[0] > EDGE else successor[0]
    return TERMINAL if successor[0] > EDGE else OK


def cliff():
    """The view improves towards the edge, but there are gusts: the best plan keeps a distance."""
    return Problem(
        low=[-1.0],
        high=[1.0],
        start=[0.0],
        depth=2,
        discount=1.0,
        stochastic=True,
        reward_bound=EDGE,
        step=step_cliff.address,
    )


@functools.cache
def cliff_values():
    """Return first actions and their expected returns, by dynamic programming on a grid."""
    places = np.linspace(-3, 3, 1201)
    chance = np.exp(-0.5 * ((places[:, None] - places) / GUST) ** 2)  # (aim, landing)
    chance /= chance.sum(axis=1, keepdims=True)
    last_by_aim = chance @ np.where(places > EDGE, FALL, places)
    last_value = np.where(np.abs(places[:, None] - places) <= 1, last_by_aim, -np.inf).max(axis=1)
    first_by_aim = chance @ np.where(places > EDGE, FALL, places + last_value)
    return places[np.abs(places) <= 1], first_by_aim[np.abs(places) <= 1]
