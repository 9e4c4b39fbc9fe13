"""VOOT: a Voronoi optimistic optimiser at every node, with a backup by maximum."""

import math
from typing import Any

import numpy as np

from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Ints, Vector
from pmda_ros.native.stream import normal, uniform
from pmda_ros.search.engine.state import Rules, Search
from pmda_ros.search.local.perturbation import WIDE_SHARE, begin_perturbation
from pmda_ros.search.planners.voronoi import draw_in_cell, in_cell
from pmda_ros.search.problem import FEASIBILITY_DRAWS, INFEASIBLE, OK, Problem, displace, draw_feasible, passing_part
from pmda_ros.search.settings import SearchSettings
from pmda_ros.search.tree.descent import simulate
from pmda_ros.search.tree.edges import add_perturbed_edge
from pmda_ros.search.tree.nodes import DEAD, NONE, add_edge, best_edge

WARM_GENERATORS = 16  # a warm cell is bounded by the newest actions only, so that a draw takes constant time
WARM_SHRINKS = 3
PATIENCE = 20  # visits per wanted action that a moved root gets before it counts as a dead end


class RepeatingSearch(Search):
    """VOOT apart from its optimiser: when a node takes an old action again, and when the root moves."""

    repeats: Vector  # (depth,): N_r * kappa ** depth
    first_quota: int
    quota: int  # feasible actions that the root tries before it moves to its best child
    root_depth: int
    root_visits: int


class VoronoiSearch(RepeatingSearch):
    omega: float
    members: Ints  # scratch: the edges of one node
    candidate: Vector


def repeating_rules(problem: Problem, settings: SearchSettings, select: Callback, **rules: Any) -> dict[str, Any]:
    """Return the fields of a RepeatingSearch."""
    warm = settings.variant == "warm"
    repeats = settings.repeats if settings.repeats is not None else 0.3 if warm and not problem.stochastic else 5
    rules |= {"iterate": simulate.address, "select": select.address, "restart": restart_root.address}
    return {
        "rules": Rules(keeps_rollouts=not warm, power=math.inf, **rules),
        "repeats": repeats * settings.kappa ** np.arange(problem.depth),
        "first_quota": 0 if warm else settings.root_quota,
    }


def new_voot(problem: Problem, settings: SearchSettings, _seed: int) -> Search:
    warm = settings.variant == "warm"
    usual_omega = WIDE_SHARE[bool(problem.refine)] if warm else 0.1
    return VoronoiSearch(
        omega=usual_omega if settings.omega is None else settings.omega,
        members=np.zeros(WARM_GENERATORS if warm else settings.tree_nodes or 2**20, np.int64),
        candidate=np.zeros(len(problem.low)),
        **repeating_rules(problem, settings, select_by_voo),
    )


@Callback
def restart_root(search: RepeatingSearch) -> None:
    search.quota, search.root_depth, search.root_visits = search.first_quota, 0, 0


@compiled
def _gather_members(search: VoronoiSearch, node: int) -> int:
    count, edge = 0, search.tree.newest_edge[node]
    while edge != NONE and count < len(search.members):
        search.members[count] = edge
        count, edge = count + 1, search.tree.older_edge[edge]
    return count


@compiled
def goes_on(search: RepeatingSearch, edge: int, depth: int) -> bool:
    """Could taking the edge again tell anything new?"""
    tree = search.tree
    if edge == NONE or tree.edge_value[edge] == DEAD or tree.status[tree.child[edge]] == INFEASIBLE:
        return False
    return search.problem.stochastic or (tree.status[tree.child[edge]] == OK and depth + 1 < search.problem.depth)


@compiled
def _draw_globally(search: VoronoiSearch, node: int, depth: int, best: int) -> int:
    problem, tree = search.problem, search.tree
    members = search.members[: _gather_members(search, node)]
    explore = best == NONE or tree.status[tree.child[best]] == INFEASIBLE or uniform(search.stream) < search.omega
    edge = add_edge(tree, node)
    action = tree.action[edge]
    if explore:
        draw_feasible(problem, search.stream, tree.state[node], depth, action)
    for _ in range(0 if explore else FEASIBILITY_DRAWS):
        draw_in_cell(problem, search.stream, tree.action, members, best, action)
        if passing_part(problem, tree.state[node], action, depth) == len(action):
            break
    return edge


@compiled
def _draw_locally(search: VoronoiSearch, node: int, depth: int, best: int) -> int:
    """Draw near the nominal action. Exploring draws are wide perturbations: uniform ones hardly ever beat a plan."""
    perturbation, members = search.perturbation, search.members[: _gather_members(search, node)]
    wide = best == NONE or uniform(search.stream) < search.omega
    radius = begin_perturbation(perturbation, search.stream, depth, wide)
    for attempt in range(WARM_SHRINKS):
        radius /= math.e if attempt else 1.0
        for axis in range(len(search.candidate)):
            search.point[axis] = normal(search.stream)
            perturbation.offset[depth, axis] = radius * search.point[axis]
        displace(search.problem, search.nominal[depth], perturbation.offset[depth], search.candidate)
        if wide or in_cell(search.problem, search.tree.action, members, best, search.candidate):
            break
    return add_perturbed_edge(search, node, depth, radius, False)


@compiled
def _move_root(search: RepeatingSearch, depth: int, feasible: int) -> None:
    """Move the root down once it has tried enough; after the last depth or a dead end, start over with more."""
    search.root_visits += 1
    if feasible >= search.quota and depth + 1 < search.problem.depth:
        search.root_depth, search.root_visits = depth + 1, 0
    elif feasible >= search.quota or search.root_visits > PATIENCE * search.quota:
        search.root_depth, search.root_visits = 0, 0
        search.quota *= 2


@compiled
def edge_to_repeat(search: RepeatingSearch, node: int, depth: int, best: int, feasible: int) -> int:
    """Return NONE if it is time for a new action. `feasible` counts the node's actions, and matters at the root."""
    if search.warm:
        # Warm nodes are short-lived, so the repeats hold on average rather than by count.
        repeats = uniform(search.stream) * (1.0 + search.repeats[depth]) > 1.0
        return best if repeats and goes_on(search, best, depth) else NONE
    if search.quota and depth == search.root_depth:
        _move_root(search, depth, feasible)
    if depth < search.root_depth:
        if goes_on(search, best, depth):
            return best
        search.root_depth, search.quota = 0, 2 * search.quota
    newest = search.tree.newest_edge[node]
    if goes_on(search, newest, depth) and search.tree.edge_visits[newest] < search.repeats[depth]:
        return int(newest)
    return NONE


@Callback
def select_by_voo(search: VoronoiSearch, node: int, depth: int) -> int:
    tree = search.tree
    best, feasible = best_edge(tree, node, False), 0
    if search.quota and depth == search.root_depth:
        for edge in search.members[: _gather_members(search, node)]:
            feasible += tree.status[tree.child[edge]] < INFEASIBLE
    repeated = edge_to_repeat(search, node, depth, best, feasible)
    if repeated != NONE:
        return repeated
    if search.warm and depth < search.nominal_length:
        return _draw_locally(search, node, depth, best)
    return _draw_globally(search, node, depth, best)
