"""Packing as a Problem.

A state is the number of boxes placed and then every box's pose. An action is, for each of the next few boxes, its
place within its region in half-sizes of that region, and its yaw.
"""

import math

import numpy as np

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.floor.clearance import Floor, measured, new_floor, put
from pmda_ros.packing.floor.route import Lattice, find_route, new_lattice, survey
from pmda_ros.packing.task import PackingTask
from pmda_ros.search.problem import INFEASIBLE, OK, OUT_OF_TIME, TERMINAL, Problem, out_of_time

MOST_INVERSE_REWARD = 2.0
RECHECK_SHARE = 0.5  # of the margin: what is left for a plan once its boxes stand a little off


class PackingProblem(Problem):
    floor: Floor
    lattice: Lattice
    regions: Matrix  # by box: x, y, cos, sin, half depth, half width
    wanted: int  # the episode ends when this many boxes are placed
    exponential: bool
    r_min: float


def packing_problem(task: PackingTask, surveyed: PackingProblem | None = None) -> PackingProblem:
    """Return one worker's Problem, with no box placed. It may share the distances of another worker's."""
    spec, regions = task.spec, task.regions
    floor = new_floor(task.half_sizes, task.walls, task.bounds, task.carrier_half_size, task.hold_distance, spec.margin)
    lattice = new_lattice(floor, task.bounds, (task.start + task.held_at(task.start)) / 2, spec.resolution)
    if surveyed:
        lattice.from_home = surveyed.lattice.from_home
    else:
        # With the smallest load and margin, so that no path is ruled out.
        floor.load_depth, floor.load_width = task.half_sizes.min(0)
        floor.margin = RECHECK_SHARE * spec.margin
        survey(lattice)
        floor.margin = spec.margin
    high = np.tile([1.0, 1.0, math.pi], spec.boxes_per_action)
    return PackingProblem(
        start=np.concatenate([[0], task.first_poses.ravel()]),
        low=-high,
        high=high,
        depth=math.ceil(len(task.boxes) / spec.boxes_per_action),
        discount=spec.discount,
        reward_bound=math.inf,
        step=step_packing.address,
        feasible=may_fit.address,
        distance=places_apart.address,
        floor=floor,
        lattice=lattice,
        regions=np.column_stack([regions[:, :2], np.cos(regions[:, 2]), np.sin(regions[:, 2]), regions[:, 3:]]),
        wanted=len(task.boxes),
        exponential=spec.reward == "exponential",
        r_min=spec.r_min,
    )


@compiled
def arrange(problem: PackingProblem, state: Vector) -> None:
    for box in range(len(problem.regions)):
        put(problem.floor, box, state[1 + 3 * box], state[2 + 3 * box], state[3 + 3 * box])


@compiled
def place_of(problem: PackingProblem, box: int, choice: Vector) -> tuple[float, float, float]:
    """Return the pose that three numbers of an action stand for."""
    region, own = problem.regions[box], problem.floor.obstacles[box]
    inset = min(own[4], own[5])
    along, across = choice[0] * max(region[4] - inset, 0.0), choice[1] * max(region[5] - inset, 0.0)
    x, y = region[0] + along * region[2] - across * region[3], region[1] + along * region[3] + across * region[2]
    return x, y, choice[2]


@compiled
def pivot_for(problem: PackingProblem, box: int, x: float, y: float, yaw: float) -> tuple[float, float, float, float]:
    """Load a box, and return the pivot's pose and gap as it is set down. Outside its region there is no gap."""
    floor, region, cos, sin = problem.floor, problem.regions[box], math.cos(yaw), math.sin(yaw)
    floor.carried, floor.load_depth, floor.load_width = box, floor.obstacles[box, 4], floor.obstacles[box, 5]
    aligned, crossed = abs(cos * region[2] + sin * region[3]), abs(cos * region[3] - sin * region[2])
    along = abs((x - region[0]) * region[2] + (y - region[1]) * region[3])
    across = abs((y - region[1]) * region[2] - (x - region[0]) * region[3])
    if (
        along + aligned * floor.load_depth + crossed * floor.load_width > region[4]
        or across + crossed * floor.load_depth + aligned * floor.load_width > region[5]
    ):
        return x, y, yaw, 0.0
    put(floor, box, x, y, yaw)
    return measured(floor, x - floor.arm * cos, y - floor.arm * sin, yaw)


@compiled
def box_reward(problem: PackingProblem, length: float) -> float:
    return math.exp(-0.1 * length) if problem.exponential else 1.0 / max(length, 1.0 / MOST_INVERSE_REWARD)


@compiled
def _end_of_action(problem: PackingProblem, state: Vector) -> int:
    return min(int(state[0]) + len(problem.low) // 3, problem.wanted)


@compiled
def _fitting_part(problem: PackingProblem, state: Vector, action: Vector) -> int:
    arrange(problem, state)
    first = int(state[0])
    for box in range(first, _end_of_action(problem, state)):
        x, y, yaw = place_of(problem, box, action[3 * (box - first) :])
        if pivot_for(problem, box, x, y, yaw)[3] < problem.floor.margin:
            return 3 * (box - first)
    return len(action)


@Callback
def may_fit(problem: PackingProblem, state: Vector, action: Vector, _depth: int) -> int:
    return _fitting_part(problem, state, action)


@Callback
def places_apart(problem: PackingProblem, first: Vector, second: Vector) -> float:
    """Sum the boxes' distances on the floor, at the scale of the last box's region."""
    region, total = problem.regions[len(problem.regions) - 1], 0.0
    for at in range(0, len(first), 3):
        along, across = region[4] * (first[at] - second[at]), region[5] * (first[at + 1] - second[at + 1])
        total += math.sqrt(along * along + across * across)
    return total


@Callback
def step_packing(problem: PackingProblem, state: Vector, action: Vector, _depth: int, successor: Vector) -> int:
    copy(successor, state)
    problem.reward = problem.r_min
    problem.steps += 1
    if _fitting_part(problem, state, action) < len(action):
        return INFEASIBLE
    arrange(problem, state)
    first, end, reward = int(state[0]), _end_of_action(problem, state), 0.0
    for box in range(first, end):
        if box > first and out_of_time(problem):
            return OUT_OF_TIME
        x, y, yaw = place_of(problem, box, action[3 * (box - first) :])
        length = find_route(problem.lattice, pivot_for(problem, box, x, y, yaw))
        if length == math.inf:
            return INFEASIBLE
        successor[1 + 3 * box], successor[2 + 3 * box], successor[3 + 3 * box] = x, y, yaw
        reward += box_reward(problem, length)
    successor[0], problem.reward = end, reward
    return TERMINAL if end == problem.wanted else OK
