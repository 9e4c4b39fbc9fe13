"""UCT on a fixed grid, and progressive widening: a mean backup and a logarithmic bonus over a list of actions."""

import math
from typing import Any

import numpy as np

from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Matrix
from pmda_ros.native.stream import below, uniform
from pmda_ros.search.engine.state import Rules
from pmda_ros.search.planners.nets import global_ladder
from pmda_ros.search.planners.voot import RepeatingSearch, edge_to_repeat, goes_on, repeating_rules
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import SearchSettings
from pmda_ros.search.tree.descent import simulate
from pmda_ros.search.tree.edges import add_edge_at_point, add_perturbed_edge, draw_radius
from pmda_ros.search.tree.nodes import DEAD, NONE

USUAL_EXPLORATION = 0.5


class UcbSearch(RepeatingSearch):
    grid: Matrix  # (points, action size), in the unit box; without points, actions are drawn uniformly
    action_scale: float  # a node has at most scale * visits ** exponent actions
    action_exponent: float
    exploration: float


def new_uct(problem: Problem, settings: SearchSettings, seed: int) -> UcbSearch:
    size = len(problem.low)
    fitting = (count for count in range(settings.divisions, 1, -1) if (count + 1) ** size <= settings.cap)
    divisions = next(fitting, min(settings.divisions, 2))
    grid = global_ladder(size, 1 / divisions, 1.0, settings.cap, "fixed", seed).points
    return UcbSearch(grid=grid, action_scale=len(grid), **_rules(problem, settings))


def new_pw(problem: Problem, settings: SearchSettings, _seed: int) -> UcbSearch:
    greedy = settings.variant == "warm" and not problem.stochastic
    return UcbSearch(
        grid=np.zeros((0, len(problem.low))),
        action_scale=settings.action_scale or (3.0 if greedy else 1.0),
        action_exponent=settings.action_exponent,
        **_rules(problem, settings),
    )


def _rules(problem: Problem, settings: SearchSettings) -> dict[str, Any]:
    greedy = settings.variant == "warm" and not problem.stochastic
    usual_exploration = 0.0 if greedy else USUAL_EXPLORATION
    plain = {"rules": Rules(iterate=simulate.address, select=select_by_ucb.address, power=1.0)}
    exploration = usual_exploration if settings.exploration is None else settings.exploration
    return (repeating_rules(problem, settings, select_by_ucb) if greedy else plain) | {"exploration": exploration}


@compiled
def _add_action(search: UcbSearch, node: int, depth: int) -> int:
    """Add the next point: a place in the box, or the direction of a perturbation. Nodes enter the grid at random."""
    tree, grid, near = search.tree, search.grid, depth < search.nominal_length
    if tree.mark[node] == 0:
        tree.mark[node] = 1 + below(search.stream, len(grid))
    tree.mark[node] += 1
    radius = draw_radius(search, depth) if near else 0.0
    for axis in range(len(search.point)):
        search.point[axis] = grid[tree.mark[node] % len(grid), axis] if len(grid) else uniform(search.stream)
    return add_perturbed_edge(search, node, depth, radius, True) if near else add_edge_at_point(search, node, depth)


@compiled
def _highest_bound(search: UcbSearch, node: int, depth: int) -> int:
    tree = search.tree
    spread = search.highest[depth] - search.lowest[depth]
    scale = (spread if spread > 0.0 else 1.0) * search.exploration * math.sqrt(math.log(max(tree.visits[node], 1)))
    best, best_score = NONE, DEAD
    edge = tree.newest_edge[node]
    while edge != NONE:
        if tree.edge_value[edge] > DEAD:
            score = tree.edge_value[edge] + scale / math.sqrt(tree.edge_visits[edge])
            if score >= best_score:
                best, best_score = edge, score
        edge = tree.older_edge[edge]
    return best


@Callback
def select_by_ucb(search: UcbSearch, node: int, depth: int) -> int:
    tree, has_grid = search.tree, len(search.grid) > 0
    edge = NONE
    if search.greedy and has_grid:
        # The grid moves with the best path and the radius, so it is never used up.
        edge = edge_to_repeat(search, node, depth, _highest_bound(search, node, depth), 0)
    elif tree.edge_count[node] >= search.action_scale * math.pow(tree.visits[node] + 1.0, search.action_exponent):
        edge = _highest_bound(search, node, depth)
        if has_grid and not search.warm:
            return edge
        if search.greedy and not goes_on(search, edge, depth):
            edge = NONE
    return _add_action(search, node, depth) if edge == NONE else edge
