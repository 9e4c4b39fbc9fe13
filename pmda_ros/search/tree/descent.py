"""One simulation of a tree planner: descend, expand, roll out, back up. The planner supplies `select`."""

import math

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.search.engine.path import Path, is_better, return_between
from pmda_ros.search.engine.rollout import DROPPED, begin_trial, keep_if_best, roll_out, take_step
from pmda_ros.search.engine.state import Search, call_appraise, call_hook, call_select
from pmda_ros.search.local.perturbation import judge_move, widen
from pmda_ros.search.problem import DIVERGED, OK, OUT_OF_TIME, displace
from pmda_ros.search.tree.backup import expected_return, power_mean
from pmda_ros.search.tree.nodes import DEAD, NONE, ROOT, add_edge, add_node, child_by_visits


@compiled
def add_centre_edge(search: Search, node: int, depth: int) -> int:
    edge = add_edge(search.tree, node)
    copy(search.tree.action[edge], search.centre[depth])
    return edge


@compiled
def add_move_edge(search: Search, node: int, depth: int) -> int:
    edge = add_edge(search.tree, node)
    displace(search.problem, search.centre[depth], search.moves.offset[depth], search.tree.action[edge])
    return edge


@compiled
def _next_edge(search: Search, node: int, depth: int) -> int:
    moves = search.moves
    if moves.queued and depth < moves.depth:
        return int(search.best.edges[depth])
    if moves.queued:
        moves.queued, moves.active = False, True
        return add_move_edge(search, node, depth)
    if depth < search.centre_length and search.tree.edge_count[node] == 0:
        return add_centre_edge(search, node, depth)
    return call_select(search.select, search, node, depth)


@compiled
def _needs_successor(search: Search, edge: int) -> bool:
    tree = search.tree
    if not search.problem.stochastic:
        return bool(tree.child[edge] == NONE)
    allowed = search.successor_scale * math.pow(tree.edge_visits[edge] + 1.0, search.successor_exponent)
    return bool(tree.child_count[edge] < allowed)


@compiled
def _descend(search: Search) -> None:
    """Follow the planner's edges until a new node is made or the path ends."""
    tree, trial = search.tree, search.trial
    node = ROOT
    while trial.status == OK and trial.length < search.problem.depth:
        depth = trial.length
        edge = _next_edge(search, node, depth)
        if edge == NONE:
            trial.status = DIVERGED
            return
        fresh = _needs_successor(search, edge)
        child = add_node(tree, edge) if fresh else child_by_visits(tree, edge, False)
        trial.edges[depth], trial.nodes[depth + 1], trial.in_tree = edge, child, depth + 1
        copy(trial.actions[depth], tree.action[edge])
        if fresh:
            take_step(search, tree.state[node], tree.state[child])
            tree.status[child], tree.reward[child] = trial.status, trial.rewards[depth]
            copy(trial.states[depth + 1], tree.state[child])
            return
        trial.status, trial.rewards[depth], trial.length = tree.status[child], tree.reward[child], depth + 1
        node = child


@compiled
def _graft(search: Search, path: Path) -> None:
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
        if search.running_mean:
            target = path.rewards[depth] + discount * tree.value[child]
            tree.edge_value[edge] += (target - tree.edge_value[edge]) / tree.edge_visits[edge]
        else:
            tree.edge_value[edge] = expected_return(tree, edge, discount)
        if search.appraise:
            tree.value[node] = call_appraise(search.appraise, search, node, depth)
        else:
            tree.value[node] = power_mean(tree, node, search.power, search.lowest[depth])


@compiled
def abandon_trial(search: Search) -> None:
    """Mark the trial's last edge as failed. Only visits go up the tree, so that the nodes above still widen."""
    tree, trial = search.tree, search.trial
    search.moves.active = search.moves.queued = False
    if search.best.value == -math.inf:
        widen(search.moves)
    for depth in range(trial.in_tree + 1):
        tree.visits[trial.nodes[depth]] += 1
    if trial.in_tree > 0:
        tree.edge_value[trial.edges[trial.in_tree - 1]] = DEAD


@compiled
def replant(search: Search) -> None:
    """Empty the tree, keeping the best path if the Problem would repeat it."""
    tree, best = search.tree, search.best
    tree.nodes = tree.edges = 0
    add_node(tree, NONE)
    tree.status[ROOT] = OK
    copy(tree.state[ROOT], search.problem.start)
    search.moves.active = search.moves.queued = False
    if search.restart:
        call_hook(search.restart, search)
    if search.select and best.value > -math.inf and not search.problem.stochastic:
        best.in_tree = 0
        _graft(search, best)
        _back_up(search, best, 0.0)


@Callback
def simulate(search: Search) -> None:
    problem, tree, trial, best, moves = search.problem, search.tree, search.trial, search.best, search.moves
    begin_trial(search)
    _descend(search)
    roll_out(search)
    if trial.status == OUT_OF_TIME:
        return
    if trial.status == DIVERGED:
        abandon_trial(search)
        return
    branch = trial.in_tree
    improved = not problem.stochastic and is_better(trial, best)
    if moves.active:
        judge_move(moves, improved)
    if trial.status == DROPPED:
        # The best path's remaining rewards stand in for those that were not simulated.
        for depth in range(trial.length, problem.depth):
            trial.rewards[depth] = best.rewards[depth]
        trial.length = problem.depth
    elif improved or search.keeps_rollouts:
        _graft(search, trial)
    _back_up(search, trial, return_between(trial, trial.in_tree, trial.length, problem.discount))
    if is_better(trial, best):
        for depth in range(1, branch):
            copy(trial.states[depth], tree.state[trial.nodes[depth]])
        keep_if_best(search)
    moves.queued = moves.queued and search.greedy and moves.depth < min(best.in_tree, search.centre_length)
