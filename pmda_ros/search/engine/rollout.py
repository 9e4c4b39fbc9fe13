"""Rollouts: carrying the trial path on to the horizon, outside the tree."""

import math

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Vector
from pmda_ros.search.engine.path import copy_path, feasible_length, is_better, return_between
from pmda_ros.search.engine.state import Search
from pmda_ros.search.problem import (
    DIVERGED,
    INFEASIBLE,
    OK,
    OUT_OF_TIME,
    call_step,
    displace,
    draw_feasible,
    out_of_time,
)

DROPPED = OUT_OF_TIME + 1  # a trial's status when it was given up as hopeless


@compiled
def begin_trial(search: Search) -> None:
    trial = search.trial
    trial.length = trial.in_tree = 0
    trial.status, trial.value = OK, -math.inf
    copy(trial.states[0], search.problem.start)


@compiled
def take_step(search: Search, state: Vector, successor: Vector) -> None:
    """Apply the trial's next action, which the caller has written."""
    problem, trial, moves = search.problem, search.trial, search.moves
    depth = trial.length
    status = OUT_OF_TIME
    problem.lead, problem.feedback = (moves.lead, moves.feedback) if moves.active else (0.0, 0.0)
    if not out_of_time(problem):
        status = call_step(problem.step, problem, state, trial.actions[depth], depth, successor)
    trial.status = DIVERGED if status < DIVERGED and not math.isfinite(problem.reward) else status
    trial.rewards[depth] = problem.reward
    trial.length += 1


@compiled
def is_hopeless(search: Search) -> bool:
    """Has the trial fallen further behind the best path than it is likely to make up?

    At most it can gain what the best path's remaining rewards lack of the bound; `drop_margin` is the share allowed.
    """
    problem, trial, best = search.problem, search.trial, search.best
    if not search.greedy or problem.reward_bound == math.inf or best.length < problem.depth or best.status != OK:
        return False
    behind, to_gain, weight = 0.0, 0.0, 1.0
    for depth in range(problem.depth):
        if depth < trial.length:
            behind += weight * (best.rewards[depth] - trial.rewards[depth])
        else:
            to_gain += weight * (max(problem.reward_bound, 0.0) - best.rewards[depth])
        weight *= problem.discount
    return behind > search.drop_margin**search.moves.strictness * to_gain


@compiled
def roll_out(search: Search) -> None:
    """Continue the trial along the centre, displaced by the move in flight, and at random beyond the centre."""
    problem, trial, moves = search.problem, search.trial, search.moves
    while trial.status == OK and trial.length < problem.depth:
        depth = trial.length
        if moves.active and is_hopeless(search):
            trial.status = DROPPED
            break
        if depth >= search.centre_length:
            draw_feasible(problem, search.stream, trial.states[depth], depth, trial.actions[depth])
        elif moves.active:
            displace(problem, search.centre[depth], moves.offset[depth], trial.actions[depth])
        else:
            copy(trial.actions[depth], search.centre[depth])
        take_step(search, trial.states[depth], trial.states[depth + 1])
    if trial.status <= INFEASIBLE:
        trial.value = return_between(trial, 0, trial.length, problem.discount)


@compiled
def recentre(search: Search) -> None:
    search.centre_length = feasible_length(search.best)
    for depth in range(search.centre_length):
        copy(search.centre[depth], search.best.actions[depth])


@compiled
def keep_if_best(search: Search) -> None:
    if is_better(search.trial, search.best):
        copy_path(search.best, search.trial)
        if search.greedy:
            recentre(search)
