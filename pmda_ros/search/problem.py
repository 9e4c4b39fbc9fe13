"""The Problem interface: all that a planner knows of what it plans for.

A Problem subclasses this record with its own fields, and points `step` at a Callback that takes the subclass.
Each worker has its own instance.
"""

import math

from pmda_ros.native.basics import clip, monotonic
from pmda_ros.native.jit import by_address, compiled
from pmda_ros.native.record import Record, Vector
from pmda_ros.native.stream import Stream, uniform

# What a step returns.
OK = 0
TERMINAL = 1  # the episode ended by its own rules
INFEASIBLE = 2  # the action cannot be carried out; its reward counts and the episode ends
DIVERGED = 3  # the simulation failed; the result means nothing
OUT_OF_TIME = 4

FEASIBILITY_DRAWS = 50


class Problem(Record):
    start: Vector  # the state to plan from
    low: Vector  # the action box
    high: Vector
    depth: int  # actions in a whole plan
    discount: float
    stochastic: bool
    reward_bound: float  # no step earns more; inf if unknown

    step: int  # addresses of Callbacks, as in the prototypes below
    feasible: int  # optional
    distance: int  # optional; Euclidean in the unit box otherwise
    refine: int  # optional: a local optimiser, which runs each simulation of a warm tree or leaves it to the tree
    step_with_feedback: int  # needed with `refine`

    # Set by the search.
    stream: Stream  # for the Problem's noise, apart from the planner's own draws
    noiseless: bool  # asks for the nominal dynamics
    deadline: float  # on the monotonic clock
    step_limit: int

    # Set by a step.
    reward: float  # including any terminal value, at the last depth
    steps: int  # counts the Problem's unit of work, such as physics steps


@by_address
def call_step(address: int, problem: Problem, state: Vector, action: Vector, depth: int, successor: Vector) -> int:
    """Fill `successor`, set `problem.reward`, add to `problem.steps` and return a status."""
    raise NotImplementedError


@by_address
def call_step_with_feedback(
    address: int,
    problem: Problem,
    state: Vector,
    action: Vector,
    depth: int,
    successor: Vector,
    alpha: float,
    gain: float,
) -> int:
    """As `call_step`, adding `gain` times the local optimiser's policy at the line-search step `alpha`."""
    raise NotImplementedError


@by_address
def call_feasible(address: int, problem: Problem, state: Vector, action: Vector, depth: int) -> int:
    """A cheap test: return how many of the action's leading numbers pass. All do, if `step` would accept it."""
    raise NotImplementedError


@by_address
def call_distance(address: int, problem: Problem, first: Vector, second: Vector) -> float:
    """Any measure that grows with the distance between two actions."""
    raise NotImplementedError


@compiled
def out_of_time(problem: Problem) -> bool:
    return problem.steps >= problem.step_limit or (problem.deadline < math.inf and monotonic() >= problem.deadline)


@compiled
def passing_part(problem: Problem, state: Vector, action: Vector, depth: int) -> int:
    return call_feasible(problem.feasible, problem, state, action, depth) if problem.feasible else len(action)


@compiled
def action_distance(problem: Problem, first: Vector, second: Vector) -> float:
    if problem.distance:
        return call_distance(problem.distance, problem, first, second)
    low, high = problem.low, problem.high
    total = 0.0
    for i in range(len(first)):
        total += ((first[i] - second[i]) / (high[i] - low[i])) ** 2
    return total


@compiled
def draw_uniform(problem: Problem, stream: Stream, action: Vector, first: int) -> None:
    for i in range(first, len(action)):
        action[i] = problem.low[i] + uniform(stream) * (problem.high[i] - problem.low[i])


@compiled
def repair(problem: Problem, stream: Stream, state: Vector, depth: int, action: Vector) -> None:
    """Draw anew, from the first number that fails the cheap test, until it passes or the draws are spent."""
    for _ in range(FEASIBILITY_DRAWS - 1):
        passing = passing_part(problem, state, action, depth)
        if passing == len(action):
            return
        draw_uniform(problem, stream, action, passing)


@compiled
def draw_feasible(problem: Problem, stream: Stream, state: Vector, depth: int, action: Vector) -> None:
    draw_uniform(problem, stream, action, 0)
    repair(problem, stream, state, depth, action)


@compiled
def displace(problem: Problem, nominal: Vector, offset: Vector, action: Vector) -> None:
    """Set `action` to `nominal` plus an offset in half-widths of the box, kept inside it."""
    low, high = problem.low, problem.high
    for i in range(len(action)):
        action[i] = clip(nominal[i] + 0.5 * (high[i] - low[i]) * offset[i], low[i], high[i])
