"""One simulation of a tree planner: descend, expand, roll out, back up. The planner supplies `select`."""

import math

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.search.engine.path import Path, is_better, return_between
from pmda_ros.search.engine.rollout import PRUNED, begin_rollout, keep_if_best, roll_out, take_step
from pmda_ros.search.engine.state import Search, call_appraise, call_hook, call_select
from pmda_ros.search.local.perturbation import adapt_radius, widen
from pmda_ros.search.problem import DIVERGED, OK, OUT_OF_TIME
from pmda_ros.search.tree.backup import expected_return, power_mean
from pmda_ros.search.tree.edges import add_nominal_edge, add_offset_edge
from pmda_ros.search.tree.nodes import DEAD, NONE, ROOT, add_edge, add_node, child_by_visits


@compiled
def _next_edge(search: Search, node: int, depth: int) -> int:
    perturbation = search.perturbation
    if perturbation.queued and depth < perturbation.depth:
        return int(search.best.edges[depth])
    if perturbation.queued:
        perturbation.queued, perturbation.active = False, True
        return add_offset_edge(search, node, depth)
    if depth < search.nominal_length and search.tree.edge_count[node] == 0:
        return add_nominal_edge(search, node, depth)
    return call_select(search.rules.select, search, node, depth)


@compiled
def _needs_successor(search: Search, edge: int) -> bool:
    tree = search.tree
    if not search.problem.stochastic:
        return bool(tree.child[edge] == NONE)
    allowed = search.rules.successor_scale * math.pow(tree.edge_visits[edge] + 1.0, search.rules.successor_exponent)
    return bool(tree.child_count[edge] < allowed)


@compiled
def _descend(search: Search) -> None:
    """Follow the planner's edges until a new node is made or the path ends."""
    tree, rollout = search.tree, search.rollout
    node = ROOT
    while rollout.status == OK and rollout.length < search.problem.depth:
        depth = rollout.length
        edge = _next_edge(search, node, depth)
        if edge == NONE:
            rollout.status = DIVERGED
            return
        fresh = _needs_successor(search, edge)
        child = add_node(tree, edge) if fresh else child_by_visits(tree, edge, False)
        rollout.edges[depth], rollout.nodes[depth + 1], rollout.in_tree = edge, child, depth + 1
        copy(rollout.actions[depth], tree.action[edge])
        if fresh:
            take_step(search, tree.state[node], tree.state[child])
            tree.status[child], tree.reward[child] = rollout.status, rollout.rewards[depth]
            copy(rollout.states[depth + 1], tree.state[child])
            return
        rollout.status, rollout.rewards[depth], rollout.length = tree.status[child], tree.reward[child], depth + 1
        node = child


@compiled
def _insert_path(search: Search, path: Path) -> None:
    """Add the part of the path that lies outside the tree."""
    tree = search.tree
    for depth in range(path.in_tree, path.length):
        edge = add_edge(tree, path.nodes[depth])
        child = add_node(tree, edge)
        copy(tree.action[edge], path.actions[depth])
        copy(tree.state[child], path.states[depth + 1])
        tree.reward[child] = path.rewards[depth]
        tree.status[child] = path.status if depth == path.length - 1 else OK
        path.edges[depth], path.nodes[depth + 1] = edge, child
    path.in_tree = path.length


@compiled
def _back_up(search: Search, path: Path, leaf_value: float) -> None:
    tree, discount = search.tree, search.problem.discount
    leaf = path.nodes[path.in_tree]
    tree.visits[leaf] += 1
    tree.value[leaf] = sampled = leaf_value
    for depth in range(path.in_tree - 1, -1, -1):
        node, edge, child = path.nodes[depth], path.edges[depth], path.nodes[depth + 1]
        sampled = path.rewards[depth] + discount * sampled
        search.lowest[depth] = min(search.lowest[depth], sampled)
        search.highest[depth] = max(search.highest[depth], sampled)
        tree.visits[node] += 1
        tree.edge_visits[edge] += 1
        if search.rules.running_mean:
            target = path.rewards[depth] + discount * tree.value[child]
            tree.edge_value[edge] += (target - tree.edge_value[edge]) / tree.edge_visits[edge]
        else:
            tree.edge_value[edge] = expected_return(tree, edge, discount)
        if search.rules.appraise:
            tree.value[node] = call_appraise(search.rules.appraise, search, node, depth)
        else:
            tree.value[node] = power_mean(tree, node, search.rules.power, search.lowest[depth])


@compiled
def abandon_rollout(search: Search) -> None:
    """Mark the rollout's last edge as failed. Only visits go up the tree, so that the nodes above still widen."""
    tree, rollout = search.tree, search.rollout
    search.perturbation.active = search.perturbation.queued = False
    if search.best.value == -math.inf:
        widen(search.perturbation)
    for depth in range(rollout.in_tree + 1):
        tree.visits[rollout.nodes[depth]] += 1
    if rollout.in_tree > 0:
        tree.edge_value[rollout.edges[rollout.in_tree - 1]] = DEAD


@compiled
def reset_tree(search: Search) -> None:
    """Empty the tree, keeping the best path if the Problem would repeat it."""
    tree, best = search.tree, search.best
    tree.nodes = tree.edges = 0
    add_node(tree, NONE)
    tree.status[ROOT] = OK
    copy(tree.state[ROOT], search.problem.start)
    search.perturbation.active = search.perturbation.queued = False
    if search.rules.restart:
        call_hook(search.rules.restart, search)
    if search.rules.select and best.value > -math.inf and not search.problem.stochastic:
        best.in_tree = 0
        _insert_path(search, best)
        _back_up(search, best, 0.0)


@Callback
def simulate(search: Search) -> None:
    problem, tree, rollout, best, perturbation = (
        search.problem,
        search.tree,
        search.rollout,
        search.best,
        search.perturbation,
    )
    begin_rollout(search)
    _descend(search)
    roll_out(search)
    if rollout.status == OUT_OF_TIME:
        return
    if rollout.status == DIVERGED:
        abandon_rollout(search)
        return
    branch = rollout.in_tree
    improved = not problem.stochastic and is_better(rollout, best)
    if perturbation.active:
        adapt_radius(perturbation, improved)
    if rollout.status == PRUNED:
        # The best path's remaining rewards stand in for those that were not simulated.
        for depth in range(rollout.length, problem.depth):
            rollout.rewards[depth] = best.rewards[depth]
        rollout.length = problem.depth
    elif improved or search.rules.keeps_rollouts:
        _insert_path(search, rollout)
    _back_up(search, rollout, return_between(rollout, rollout.in_tree, rollout.length, problem.discount))
    if is_better(rollout, best):
        for depth in range(1, branch):
            copy(rollout.states[depth], tree.state[rollout.nodes[depth]])
        keep_if_best(search)
    perturbation.queued = (
        perturbation.queued and search.greedy and perturbation.depth < min(best.in_tree, search.nominal_length)
    )
