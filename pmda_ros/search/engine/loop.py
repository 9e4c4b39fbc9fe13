"""The search loop: it keeps to the budget, merges workers and takes the final plan."""

import math

from pmda_ros.native.basics import copy, exchange, fill, monotonic
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.search.engine.path import copy_path, is_better
from pmda_ros.search.engine.rollout import begin_rollout, follow_best, roll_out
from pmda_ros.search.engine.state import BEST_PATH, MOST_VISITED, NOMINAL, Search, call_hook, call_refine, call_select
from pmda_ros.search.problem import OK, OUT_OF_TIME
from pmda_ros.search.tree.descent import abandon_rollout, reset_tree
from pmda_ros.search.tree.nodes import NONE, ROOT, best_edge, child_by_visits, room_left

UNLIMITED = 2**62
REPLAY_TIME_MARGIN = 1.3


@compiled
def _start(search: Search) -> None:
    search.budget.started, search.budget.began = True, monotonic()
    search.problem.steps = search.budget.simulations = search.budget.idle = search.budget.longest_steps = 0
    search.budget.longest_seconds = 0.0
    search.problem.noiseless = False
    search.best.value, search.best.length = -math.inf, 0
    fill(search.lowest, math.inf)
    fill(search.highest, -math.inf)
    reset_tree(search)


@compiled
def _set_limits(search: Search, reserve: bool) -> None:
    """Tell the Problem when to cut a simulation off, leaving time to replay the chosen plan if asked to.

    Until there is one plan the limits do not apply, for a late plan is better than none.
    """
    problem = search.problem
    problem.deadline, problem.step_limit = search.budget.deadline, search.budget.step_limit - search.budget.idle
    if search.budget.simulations == 0:
        problem.deadline, problem.step_limit = math.inf, UNLIMITED
    elif reserve:
        problem.deadline -= REPLAY_TIME_MARGIN * search.budget.longest_seconds
        problem.step_limit -= search.budget.longest_steps


@compiled
def exchange_best(search: Search) -> None:
    """Post the worker's best path as the shared incumbent, or take that if it is better."""
    incumbent = search.incumbent
    if incumbent.path.value == search.best.value or exchange(incumbent.lock, 1):
        return
    behind = is_better(incumbent.path, search.best)
    if behind:
        copy_path(search.best, incumbent.path)
    else:
        copy_path(incumbent.path, search.best)
    exchange(incumbent.lock, 0)
    if behind:
        follow_best(search)
        reset_tree(search)


@compiled
def _replay_choice(search: Search) -> None:
    """Make the plan that the statistics favour the best path, by simulating it without noise."""
    tree, rollout = search.tree, search.rollout
    node, depth = ROOT, 0
    while search.rules.choice != NOMINAL and depth < search.problem.depth:
        if search.rules.recommend and search.rules.choice == MOST_VISITED:
            edge = call_select(search.rules.recommend, search, node, depth)
        else:
            edge = best_edge(tree, node, search.rules.choice == MOST_VISITED)
        if edge == NONE:
            break
        copy(search.nominal[depth], tree.action[edge])
        node, depth = child_by_visits(tree, edge, True), depth + 1
    if depth > search.nominal_length:
        # With no earlier plan to go on with, hold the last choice.
        for later in range(depth, search.problem.depth):
            copy(search.nominal[later], search.nominal[depth - 1])
        search.nominal_length = search.problem.depth
    search.problem.noiseless, search.perturbation.active = True, False
    begin_rollout(search)
    roll_out(search)
    # A sampler's mean may lie between two good plans, and be worse than either.
    trusted = search.problem.stochastic or (rollout.status == OK and search.rules.choice != NOMINAL)
    if rollout.value > -math.inf and (trusted or not is_better(search.best, rollout)):
        copy_path(search.best, rollout)


@Callback
def run_search(search: Search) -> None:
    """Search until the budget or the round ends. If an error cut the last call short, call again to go on."""
    problem, rules, budget = search.problem, search.rules, search.budget
    if not budget.started:
        _start(search)
    if budget.in_flight:
        budget.in_flight = False
        budget.simulations += 1
        budget.idle += 1
        abandon_rollout(search)
    while not budget.finished and budget.simulations < budget.simulation_limit:
        _set_limits(search, rules.choice != BEST_PATH)
        steps, began = problem.steps, monotonic()
        if steps >= problem.step_limit or began >= problem.deadline:
            break
        if steps + budget.idle >= budget.pause_at:
            return
        if room_left(search.tree) <= problem.depth:
            if rules.choice != BEST_PATH:
                break
            reset_tree(search)
        budget.in_flight = True
        if problem.refine:
            call_refine(problem.refine, problem, search)
        else:
            call_hook(rules.iterate, search)
        budget.in_flight = False
        if search.rollout.status == OUT_OF_TIME:
            break
        if budget.simulations == 0:
            budget.first_steps = problem.steps
        budget.simulations += 1
        budget.idle += problem.steps == steps
        if problem.steps - steps > budget.longest_steps:
            budget.longest_steps, budget.longest_seconds = problem.steps - steps, monotonic() - began
        if budget.shares:
            exchange_best(search)
    if not budget.finished:
        budget.finished = True
        if rules.conclude:
            call_hook(rules.conclude, search)
        if rules.choice != BEST_PATH and search.best.value > -math.inf:
            _set_limits(search, False)
            _replay_choice(search)
