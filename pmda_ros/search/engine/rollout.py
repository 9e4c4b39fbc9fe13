"""Rollouts: carrying the path in flight on to the horizon, outside the tree."""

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
    call_step_with_feedback,
    displace,
    draw_feasible,
    out_of_time,
)

PRUNED = OUT_OF_TIME + 1  # a rollout's status when it was given up


@compiled
def begin_rollout(search: Search) -> None:
    rollout = search.rollout
    rollout.length = rollout.in_tree = 0
    rollout.status, rollout.value = OK, -math.inf
    copy(rollout.states[0], search.problem.start)


@compiled
def take_step(search: Search, state: Vector, successor: Vector) -> None:
    """Apply the rollout's next action, which the caller has written."""
    problem, rollout, perturbation = search.problem, search.rollout, search.perturbation
    depth = rollout.length
    action, alpha, gain = rollout.actions[depth], perturbation.alpha, perturbation.feedback
    if out_of_time(problem):
        status = OUT_OF_TIME
    elif perturbation.active and gain:
        status = call_step_with_feedback(
            problem.step_with_feedback, problem, state, action, depth, successor, alpha, gain
        )
    else:
        status = call_step(problem.step, problem, state, action, depth, successor)
    rollout.status = DIVERGED if status < DIVERGED and not math.isfinite(problem.reward) else status
    rollout.rewards[depth] = problem.reward
    rollout.length += 1


@compiled
def should_prune(search: Search) -> bool:
    """Has the rollout fallen further behind the best path than it is likely to make up?

    At most it can gain what the best path's remaining rewards lack of the bound; `drop_margin` is the share allowed.
    """
    problem, rollout, best = search.problem, search.rollout, search.best
    if not search.greedy or problem.reward_bound == math.inf or best.length < problem.depth or best.status != OK:
        return False
    behind, to_gain, weight = 0.0, 0.0, 1.0
    for depth in range(problem.depth):
        if depth < rollout.length:
            behind += weight * (best.rewards[depth] - rollout.rewards[depth])
        else:
            to_gain += weight * (max(problem.reward_bound, 0.0) - best.rewards[depth])
        weight *= problem.discount
    return behind > search.rules.drop_margin**search.perturbation.strictness * to_gain


@compiled
def roll_out(search: Search) -> None:
    """Continue the rollout along the nominal actions, with any perturbation, and at random beyond them."""
    problem, rollout, perturbation = search.problem, search.rollout, search.perturbation
    while rollout.status == OK and rollout.length < problem.depth:
        depth = rollout.length
        if perturbation.active and should_prune(search):
            rollout.status = PRUNED
            break
        if depth >= search.nominal_length:
            draw_feasible(problem, search.stream, rollout.states[depth], depth, rollout.actions[depth])
        elif perturbation.active:
            displace(problem, search.nominal[depth], perturbation.offset[depth], rollout.actions[depth])
        else:
            copy(rollout.actions[depth], search.nominal[depth])
        take_step(search, rollout.states[depth], rollout.states[depth + 1])
    if rollout.status <= INFEASIBLE:
        rollout.value = return_between(rollout, 0, rollout.length, problem.discount)


@compiled
def follow_best(search: Search) -> None:
    search.nominal_length = feasible_length(search.best)
    for depth in range(search.nominal_length):
        copy(search.nominal[depth], search.best.actions[depth])


@compiled
def keep_if_best(search: Search) -> None:
    if is_better(search.rollout, search.best):
        copy_path(search.best, search.rollout)
        if search.greedy:
            follow_best(search)
