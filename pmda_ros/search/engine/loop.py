"""The search loop: it keeps to the budget, merges workers and takes the final plan."""

import math

from pmda_ros.mpc.ilqr.line_search import follow_best, refine, wants_refining
from pmda_ros.mpc.ilqr.schedule import note_first_plan, renew_guide
from pmda_ros.native.basics import copy, exchange, fill, monotonic
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.search.engine.path import copy_path, is_better
from pmda_ros.search.engine.rollout import begin_trial, recentre, roll_out
from pmda_ros.search.engine.state import BEST_PATH, CENTRE, MOST_VISITED, Search, call_hook, call_iterate, call_select
from pmda_ros.search.problem import OK, OUT_OF_TIME
from pmda_ros.search.tree.descent import abandon_trial, replant
from pmda_ros.search.tree.nodes import NONE, ROOT, best_edge, child_by_visits, room_left

UNLIMITED = 2**62
REPLAY_TIME_MARGIN = 1.3


@compiled
def _start(search: Search) -> None:
    search.started, search.began = True, monotonic()
    if search.guide.enabled:
        rollouts = search.problem.steps / search.first_steps if search.first_steps else math.inf
        renew_guide(search.guide, search.best, rollouts)
    search.problem.steps = search.simulations = search.idle = search.longest_steps = 0
    search.longest_seconds = 0.0
    search.problem.noiseless = False
    search.best.value, search.best.length = -math.inf, 0
    fill(search.lowest, math.inf)
    fill(search.highest, -math.inf)
    replant(search)


@compiled
def _set_limits(search: Search, reserve: bool) -> None:
    """Tell the Problem when to cut a simulation off, leaving time to replay the chosen plan if asked to.

    Until there is one plan the limits do not apply, for a late plan is better than none.
    """
    problem = search.problem
    problem.deadline, problem.step_limit = search.deadline, search.step_limit - search.idle
    if search.simulations == 0:
        problem.deadline, problem.step_limit = math.inf, UNLIMITED
    elif reserve:
        problem.deadline -= REPLAY_TIME_MARGIN * search.longest_seconds
        problem.step_limit -= search.longest_steps


@compiled
def exchange_best(search: Search) -> None:
    """Post the worker's best path on the board, or take the board's if that is better."""
    board = search.board
    if board.path.value == search.best.value or exchange(board.lock, 1):
        return
    behind = is_better(board.path, search.best)
    if behind:
        copy_path(search.best, board.path)
    else:
        copy_path(board.path, search.best)
    exchange(board.lock, 0)
    if behind:
        recentre(search)
        replant(search)


@compiled
def _replay_choice(search: Search) -> None:
    """Make the plan that the statistics favour the best path, by simulating it without noise."""
    tree, trial = search.tree, search.trial
    node, depth = ROOT, 0
    while search.choice != CENTRE and depth < search.problem.depth:
        if search.recommend and search.choice == MOST_VISITED:
            edge = call_select(search.recommend, search, node, depth)
        else:
            edge = best_edge(tree, node, search.choice == MOST_VISITED)
        if edge == NONE:
            break
        copy(search.centre[depth], tree.action[edge])
        node, depth = child_by_visits(tree, edge, True), depth + 1
    if depth > search.centre_length:
        # With no earlier plan to go on with, hold the last choice.
        for later in range(depth, search.problem.depth):
            copy(search.centre[later], search.centre[depth - 1])
        search.centre_length = search.problem.depth
    search.problem.noiseless, search.moves.active = True, False
    begin_trial(search)
    roll_out(search)
    # A sampler's mean may lie between two good plans, and be worse than either.
    trusted = search.problem.stochastic or (trial.status == OK and search.choice != CENTRE)
    if trial.value > -math.inf and (trusted or not is_better(search.best, trial)):
        copy_path(search.best, trial)


@Callback
def run_search(search: Search) -> None:
    """Search until the budget or the round ends. If an error cut the last call short, call again to go on."""
    problem = search.problem
    if not search.started:
        _start(search)
    if search.in_flight:
        search.in_flight = False
        search.simulations += 1
        search.idle += 1
        abandon_trial(search)
    while not search.finished and search.simulations < search.simulation_limit:
        _set_limits(search, search.choice != BEST_PATH)
        steps, began = problem.steps, monotonic()
        if steps >= problem.step_limit or began >= problem.deadline:
            break
        if steps + search.idle >= search.pause_at:
            return
        if room_left(search.tree) <= problem.depth:
            if search.choice != BEST_PATH:
                break
            replant(search)
        search.in_flight = True
        if follow_best(search) and wants_refining(search):
            refine(search)
        else:
            call_iterate(search.iterate, search)
        search.in_flight = False
        if search.trial.status == OUT_OF_TIME:
            break
        if search.simulations == 0:
            search.first_steps = problem.steps
            note_first_plan(search.guide, search.trial)
        search.simulations += 1
        search.idle += problem.steps == steps
        if problem.steps - steps > search.longest_steps:
            search.longest_steps, search.longest_seconds = problem.steps - steps, monotonic() - began
        if search.shares:
            exchange_best(search)
    if not search.finished:
        search.finished = True
        if search.conclude:
            call_hook(search.conclude, search)
        if search.choice != BEST_PATH and search.best.value > -math.inf:
            _set_limits(search, False)
            _replay_choice(search)
