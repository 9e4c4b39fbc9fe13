"""From the last plan's trajectory into a worker's search, and from that search to the next trajectory."""

import math

from pmda_ros.mpc.rollout.layout import last_action, last_inputs, row_ctrl, row_inputs, row_steered, segment_row
from pmda_ros.mpc.rollout.problem import RobotProblem
from pmda_ros.mpc.rollout.step_bias import StepBias
from pmda_ros.native.basics import copy, fill
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.physics.capi import INTEGRATION, mj_getState
from pmda_ros.search.engine.path import Path
from pmda_ros.search.engine.state import Search

SEED_STRIDE = 64  # a seed for each segment


class Origin(Record):
    """Where all workers start from."""

    source: int  # the mjData
    extra_force: Vector  # (nv,): what the model lacks
    bias: StepBias
    earlier: Matrix  # the trajectory to carry on
    shift: float  # steps into it


class WarmStart(Record):
    origin: Origin
    problem: RobotProblem
    rows: Matrix  # the trajectory of the worker's best path


@compiled
def gather_trajectory(problem: RobotProblem, path: Path, rows: Matrix) -> None:
    """Fill rows 1.. with a path's steps, and row 0 with what came before it."""
    layout, before = problem.layout, segment_row(problem.layout, problem.start, 0)
    for depth in range(problem.depth):
        first = problem.boundaries[depth]
        for step in range(problem.boundaries[depth + 1] - first):
            copy(rows[1 + first + step], segment_row(layout, path.states[depth + 1], step))
    copy(rows[0], rows[1])
    copy(row_inputs(rows[0], layout.controls), row_inputs(before, layout.controls))
    copy(row_ctrl(rows[0], layout.controls), row_ctrl(before, layout.controls))


@compiled
def _interpolate(rows: Matrix, place: float, row: Vector) -> None:
    before = min(int(place), len(rows) - 2)
    share = min(place - before, 1.0)
    for column in range(rows.shape[1]):
        row[column] = rows[before, column] + share * (rows[before + 1, column] - rows[before, column])


@compiled
def _shift_nominal(problem: RobotProblem, earlier: Matrix, shift: float, warm: bool) -> None:
    inputs, layout = problem.inputs, problem.layout
    for step in range(len(problem.nominal)):
        row = problem.nominal[step]
        _interpolate(earlier, shift + step + 1, row)
        for control in range(layout.controls):
            if not warm:
                row_inputs(row, layout.controls)[control] = 0.5 * (
                    inputs.input_low[control] + inputs.input_high[control]
                )
            elif inputs.steered[control] and shift + step >= len(earlier) - 1:
                row_steered(layout, row, control)[1] = 0.0  # past its end, the last plan holds its pose


@compiled
def begin_plan(problem: RobotProblem, origin: Origin, warm: bool) -> None:
    layout, start, bias = problem.layout, problem.start, origin.bias
    _shift_nominal(problem, origin.earlier, origin.shift, warm)
    before = segment_row(layout, start, 0)  # the start's own row holds what came before the plan
    _interpolate(origin.earlier, origin.shift, before)
    mj_getState(problem.simulation.model, origin.source, start.ctypes.data, INTEGRATION)
    copy(last_inputs(layout, start), row_inputs(before, layout.controls))
    copy(start[layout.ctrl_at :], row_ctrl(before, layout.controls))
    for dof in range(len(origin.extra_force)):
        start[layout.qfrc_applied_at + dof] += origin.extra_force[dof]
    # With positions half a step ahead of the velocities, as in leapfrog integration, a plan brakes in time.
    for joint in range(len(bias.dofs)):
        start[layout.qpos_at + bias.places[joint]] += bias.seconds * start[layout.qvel_at + bias.dofs[joint]]
    fill(last_action(layout, start), 0.0)
    start[layout.serial_at], problem.simulation.serial, problem.sketches.count = 0.0, math.nan, 0
    problem.actuation.steers = warm
    problem.noise.common_seed += SEED_STRIDE


@compiled
def begin_or_end(job: WarmStart, search: Search) -> None:
    if not search.budget.finished:
        begin_plan(job.problem, job.origin, search.warm)
    elif search.best.value > -math.inf:
        gather_trajectory(job.problem, search.best, job.rows)


@Callback
def warm_start(job: WarmStart, search: Search) -> None:
    begin_or_end(job, search)
