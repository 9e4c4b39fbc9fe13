"""A linear model of how a plan's residuals answer to its actions, and the move that it expects to be best.

Where a Problem's cost is a sum of squares, a rollout tells far more than one number. Every trial, kept or not,
updates a regression of each level's residuals on the actions up to that level. The regression outlives the search,
since a robot answers much as it did one period ago. It only proposes: a rollout decides, as for any other move.
"""

import math

import numpy as np

from pmda_ros.native.basics import clip, fill
from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.search.path import Path
from pmda_ros.search.problem import Problem

MOST_UNKNOWNS = 256  # depth x action size; beyond it a solve would cost more than the rollouts that it saves
FORGETTING = 0.1  # per search
NOISE = 0.05  # the share of a short trial's effect that no linear model explains
CAUTION = 0.3  # how much a proposal avoids directions that are in doubt
TRIALS_BETWEEN = 3
LONGEST_PAUSE = 200
WORTHWHILE_GAIN = 1e-3  # a proposal that saves this share of the cost is followed by another at once


class Guide(Record):
    enabled: bool
    slopes: Matrix  # (depth * residuals, unknowns): level k's rows use the first (k + 1) * action size columns
    doubt: Vector  # each level's covariance of its slopes, at most the identity; row by row
    doubt_at: Ints  # (depth,): where each level's begins
    wait: int  # trials until the next proposal
    pause: int  # the wait after a failure; it grows while proposals keep failing
    damping: float  # relative to the mean curvature
    change: Vector  # scratch (unknowns,)
    gain: Vector
    system: Matrix  # scratch (unknowns, unknowns)


def new_guide(problem: Problem, wanted: bool) -> Guide:
    enabled = wanted and problem.residual_size > 0 and problem.depth * len(problem.low) <= MOST_UNKNOWNS
    unknowns = problem.depth * len(problem.low) * enabled
    doubts = [np.eye((depth + 1) * len(problem.low) * enabled).ravel() for depth in range(problem.depth)]
    return Guide(
        enabled=enabled,
        slopes=np.zeros((problem.depth * problem.residual_size, unknowns)),
        doubt=np.concatenate(doubts),
        doubt_at=np.cumsum([0, *map(len, doubts[:-1])]),
        damping=0.1,
        change=np.zeros(unknowns),
        gain=np.zeros(unknowns),
        system=np.zeros((unknowns, unknowns)),
    )


@compiled
def _dot(first: Vector, second: Vector, count: int) -> float:
    # Four sums, so that the additions overlap.
    a = b = c = d = 0.0
    for i in range(0, count - 3, 4):
        a, b = a + first[i] * second[i], b + first[i + 1] * second[i + 1]
        c, d = c + first[i + 2] * second[i + 2], d + first[i + 3] * second[i + 3]
    for i in range(count - count % 4, count):
        a += first[i] * second[i]
    return a + b + c + d


@compiled
def _add_scaled(target: Vector, scale: float, source: Vector, count: int) -> None:
    for i in range(count):
        target[i] += scale * source[i]


@inlined
def _row_at(guide: Guide, depth: int, used: int, row: int) -> int:
    return int(guide.doubt_at[depth] + row * used)


@compiled
def age_guide(guide: Guide) -> None:
    """Trust the slopes a little less: the state has moved on."""
    guide.wait, guide.pause = 0, TRIALS_BETWEEN - 1
    doubt, levels = guide.doubt, len(guide.doubt_at)
    for i in range(len(doubt)):
        doubt[i] *= 1.0 - FORGETTING
    for depth in range(levels):
        used = (depth + 1) * len(guide.change) // levels
        for row in range(used):
            doubt[_row_at(guide, depth, used, row) + row] += FORGETTING


@compiled
def learn(guide: Guide, problem: Problem, trial: Path, best: Path, first: int) -> None:
    """Update the slopes, by recursive least squares, from a trial that left the best path at depth `first`."""
    size, residuals, at = len(problem.low), problem.residual_size, problem.residual_at
    change, gain = guide.change, guide.gain
    fill(change, 0.0)
    for depth in range(first, trial.length):
        used = (depth + 1) * size
        for axis in range(size):
            change[depth * size + axis] = trial.actions[depth, axis] - best.actions[depth, axis]
        square = _dot(change, change, used)
        if square < 1e-20:
            continue
        fill(gain, 0.0)
        for i in range(first * size, used):
            if change[i] != 0.0:
                _add_scaled(gain, change[i], guide.doubt[_row_at(guide, depth, used, i) :], used)
        # A long move says less about the slopes here.
        spread = _dot(gain, change, used) + square * (NOISE + square)
        for i in range(used):
            _add_scaled(guide.doubt[_row_at(guide, depth, used, i) :], -gain[i] / spread, gain, used)
        for i in range(residuals):
            slopes = guide.slopes[depth * residuals + i]
            surprise = trial.states[depth + 1, at + i] - best.states[depth + 1, at + i] - _dot(slopes, change, used)
            _add_scaled(slopes, surprise / spread, gain, used)


@compiled
def _solve(system: Matrix, vector: Vector) -> bool:
    """Solve in place by Cholesky, from the lower triangle."""
    for row in range(len(vector)):
        for column in range(row + 1):
            rest = system[row, column] - _dot(system[row], system[column], column)
            if column == row and not rest > 0.0:
                return False
            system[row, column] = math.sqrt(rest) if column == row else rest / system[column, column]
        vector[row] = (vector[row] - _dot(system[row], vector, row)) / system[row, row]
    for row in range(len(vector) - 1, -1, -1):
        vector[row] /= system[row, row]
        _add_scaled(vector, -vector[row], system[row], row)
    return True


@compiled
def propose(guide: Guide, problem: Problem, best: Path, offset: Matrix) -> bool:
    """Write the damped Gauss-Newton step from the best path into `offset`, in half-widths; false if there is none."""
    size, residuals, system, step = len(problem.low), problem.residual_size, guide.system, guide.change
    unknowns = len(step)
    fill(step, 0.0)
    for row in range(unknowns):
        fill(system[row], 0.0)
    for depth in range(problem.depth):
        used, energy = (depth + 1) * size, 0.0
        for i in range(residuals):
            slopes = guide.slopes[depth * residuals + i]
            _add_scaled(step, -best.states[depth + 1, problem.residual_at + i], slopes, used)
            for row in range(used):
                if slopes[row] != 0.0:
                    _add_scaled(system[row], slopes[row], slopes, row + 1)
            energy += _dot(slopes, slopes, used)
        for row in range(used):
            doubt = guide.doubt[_row_at(guide, depth, used, row) :]
            _add_scaled(system[row], CAUTION * energy / used, doubt, row + 1)
    curvature = 0.0
    for row in range(unknowns):
        curvature += system[row, row] / unknowns
    for row in range(unknowns):
        system[row, row] += guide.damping * 0.5 * (curvature + system[row, row])
    if not _solve(system, step):
        return False
    longest = 0.0
    for depth in range(problem.depth):
        for axis in range(size):
            offset[depth, axis] = step[depth * size + axis] / (0.5 * (problem.high[axis] - problem.low[axis]))
            longest = max(longest, abs(offset[depth, axis]))
    for depth in range(problem.depth if longest > 1.0 else 0):
        for axis in range(size):
            offset[depth, axis] /= longest
    return longest > 1e-9


@compiled
def judge_proposal(guide: Guide, gain: float) -> None:
    """Adapt to how a proposal did; `gain` is the share of the cost that it saved."""
    guide.damping = clip(guide.damping * (0.4 if gain > 0.0 else 2.0), 1e-5, 10.0)
    guide.pause = TRIALS_BETWEEN if gain > WORTHWHILE_GAIN else min(guide.pause + 1 + guide.pause // 4, LONGEST_PAUSE)
    guide.wait = 0 if gain > WORTHWHILE_GAIN else guide.pause
