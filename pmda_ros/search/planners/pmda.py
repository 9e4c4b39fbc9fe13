"""PM-DA-MCTS: adaptive nets, a polynomial bonus and a power-mean backup."""

import math

import numpy as np

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.native.stream import below
from pmda_ros.search.engine.state import Rules, Search
from pmda_ros.search.planners.nets import global_ladder, local_ladder, sequence_strides
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import SearchSettings
from pmda_ros.search.tree.descent import simulate
from pmda_ros.search.tree.edges import add_edge_at_point, add_perturbed_edge, draw_radius
from pmda_ros.search.tree.nodes import DEAD, NONE


class NetSearch(Search):
    last_visit: Ints  # the ladder, by level
    sizes: Ints
    level_bonus: Vector  # L * eps ** beta
    points: Matrix
    strides: Vector  # (action size,): the sequence that warm nets draw from
    position: Vector
    exploration: float
    visits_exponent: float
    count_exponent: float


def new_pmda(problem: Problem, settings: SearchSettings, seed: int) -> Search:
    size, warm = len(problem.low), settings.variant == "warm"
    greedy = warm and not problem.stochastic
    if warm:
        ladder = local_ladder(size, settings.epsilon, settings.beta, settings.net_scale or (3.0 if greedy else 1.0))
    else:
        ladder = global_ladder(size, settings.epsilon, settings.beta, settings.cap, settings.level_rule, seed)
    usual_exploration, power = 0.0 if greedy else 0.3, settings.power or (64.0 if greedy else 2.0)
    return NetSearch(
        rules=Rules(iterate=simulate.address, select=select_from_net.address, power=power, running_mean=not greedy),
        last_visit=ladder.last_visit,
        sizes=ladder.sizes,
        level_bonus=settings.lipschitz * ladder.epsilons**settings.beta,
        points=ladder.points,
        strides=sequence_strides(size),
        position=np.random.default_rng(seed).random(size),
        exploration=usual_exploration if settings.exploration is None else settings.exploration,
        visits_exponent=settings.visits_exponent,
        count_exponent=settings.count_exponent,
    )


@compiled
def net_level(last_visit: Ints, visits: int) -> int:
    """Return the coarsest level, counted from 0, that still serves a node with this many visits."""
    level = 0
    while visits > last_visit[level]:
        level += 1
    return level


@compiled
def polynomial_bonus(search: NetSearch, node_visits: int, edge_visits: int) -> float:
    """Return the last term of eq. 5, in units of the range of returns."""
    growth = math.pow(node_visits, search.visits_exponent)
    return search.exploration * growth / math.pow(edge_visits, search.count_exponent)


@compiled
def _add_local_point(search: NetSearch, node: int, depth: int) -> int:
    for axis in range(len(search.position)):
        search.point[axis] = search.position[axis] = (search.position[axis] + search.strides[axis]) % 1.0
    return add_perturbed_edge(search, node, depth, draw_radius(search, depth), True)


@compiled
def _add_global_point(search: NetSearch, node: int, depth: int) -> int:
    """Add the node's next untried point. Each node enters each level's shuffled points at its own place."""
    tree = search.tree
    rank, level = tree.edge_count[node], 0
    while rank >= search.sizes[level]:
        level += 1
    first = search.sizes[level - 1] if level else 0
    if rank == 0:
        tree.mark[node] = below(search.stream, len(search.points))
    copy(search.point, search.points[first + (rank + tree.mark[node]) % (search.sizes[level] - first)])
    return add_edge_at_point(search, node, depth)


@Callback
def select_from_net(search: NetSearch, node: int, depth: int) -> int:
    tree = search.tree
    level = net_level(search.last_visit, tree.visits[node])
    if tree.edge_count[node] < search.sizes[level] and not search.warm:
        return _add_global_point(search, node, depth)
    # A deterministic last step has nothing more to tell, so a warm search always tries a new one.
    exhausted = search.greedy and depth == search.problem.depth - 1
    if search.warm and (exhausted or tree.edge_count[node] < search.sizes[level]):
        return _add_local_point(search, node, depth)
    spread = search.highest[depth] - search.lowest[depth]
    best, best_score = NONE, DEAD
    edge = tree.newest_edge[node]
    while edge != NONE:
        if tree.edge_value[edge] > DEAD:
            bonus = search.level_bonus[level] + polynomial_bonus(search, tree.visits[node], tree.edge_visits[edge])
            score = tree.edge_value[edge] + (spread if spread > 0.0 else 1.0) * bonus
            if score >= best_score:
                best, best_score = edge, score
        edge = tree.older_edge[edge]
    return _add_local_point(search, node, depth) if best == NONE and search.warm else best
