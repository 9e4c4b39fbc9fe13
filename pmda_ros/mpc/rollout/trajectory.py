"""A plan as the rows of its trace: gathering them from a path, and starting a search from them."""

import math

from pmda_ros.mpc.rollout.actuation import RobotProblem
from pmda_ros.native.basics import copy, fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.capi import INTEGRATION, mj_getState
from pmda_ros.search.engine.path import Path

QPOS_AT = 1  # a state begins with the time, qpos and qvel


@compiled
def gather_trace(problem: RobotProblem, path: Path, rows: Matrix) -> None:
    """Fill rows 1.. with a path's trace, and row 0 with what came before it."""
    controls, width = len(problem.inputs), rows.shape[1]
    trace_at = problem.physics_size + 1 + 2 * controls
    for depth in range(problem.depth):
        first = problem.boundaries[depth]
        for step in range(problem.boundaries[depth + 1] - first):
            copy(
                rows[1 + first + step], path.states[depth + 1, trace_at + step * width : trace_at + (step + 1) * width]
            )
    copy(rows[0], rows[1])
    copy(rows[0], problem.start[trace_at : trace_at + 2 * controls])


@compiled
def _row_at(rows: Matrix, place: float, row: Vector) -> None:
    before = min(int(place), len(rows) - 2)
    share = min(place - before, 1.0)
    for column in range(rows.shape[1]):
        row[column] = rows[before, column] + share * (rows[before + 1, column] - rows[before, column])


@compiled
def begin_plan(problem: RobotProblem, source: int, earlier: Matrix, shift: float, warm: bool) -> None:
    """Start from the mjData at `source`, and carry on the rows of an earlier plan from `shift` steps into it."""
    channels, start, controls = problem.channels, problem.start, len(problem.inputs)
    inputs_at = problem.physics_size + 1 + controls
    # The start's own trace holds what came before the plan.
    _row_at(earlier, shift, start[inputs_at + controls :])
    copy(start[inputs_at:], start[inputs_at + controls : inputs_at + 2 * controls])
    problem.steers = warm
    for step in range(len(problem.reference)):
        row = problem.reference[step]
        _row_at(earlier, shift + step + 1, row)
        for control in range(controls):
            if not warm:
                row[control] = 0.5 * (channels.input_low[control] + channels.input_high[control])
            elif channels.steered_at[control] and shift + step >= len(earlier) - 1:
                row[channels.steered_at[control] + 1] = 0.0  # past its end, the last plan holds its pose
    mj_getState(problem.model, source, start.ctypes.data, INTEGRATION)
    copy(start[problem.ctrl_at :], start[inputs_at + 2 * controls : inputs_at + 3 * controls])
    for dof in range(len(problem.extra_force)):
        start[problem.ctrl_at + controls + dof] += problem.extra_force[dof]
    # With positions half a step ahead of the velocities, as in leapfrog integration, a plan brakes in time.
    qpos, qvel = start[QPOS_AT:], start[QPOS_AT + len(problem.costs.qpos) :]
    for joint in range(len(problem.biased_dofs)):
        qpos[problem.biased_places[joint]] += problem.bias_seconds * qvel[problem.biased_dofs[joint]]
    fill(start[problem.physics_size : inputs_at], 0.0)
    problem.serial, problem.sketched = math.nan, 0
