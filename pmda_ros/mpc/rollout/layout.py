"""Where each number lies in a state and in a trajectory. No other file knows an offset.

    state         MuJoCo's integration state | serial number | last action | last inputs | rows of the last segment
    row           inputs | ctrl | position and velocity of each steered joint | state vector | errors | drawn point
    state vector  qpos | qvel | act | ramped setpoints | last inputs that have a rate limit

A trajectory has a row for each planning step. The steered joints and the state vector are from before the step, and the
rest from after it. Only a linearised layout has the state vector, which is all that a step depends on, and the errors.
"""

import mujoco
import numpy as np

from pmda_ros.mpc.rollout.parameterisation import SETPOINT_RATE, Parameterisation
from pmda_ros.native.jit import view
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.physics.capi import INTEGRATION
from pmda_ros.tasks.task import Task

POINT_SIZE = 3
STATE_PARTS = ("time", "qpos", "qvel", "ctrl", "qfrc_applied")


class Layout(Record):
    controls: int
    linearised: bool

    time_at: int  # in a state
    qpos_at: int
    qvel_at: int
    ctrl_at: int
    qfrc_applied_at: int
    serial_at: int
    action_at: int
    inputs_at: int
    rows_at: int
    state_size: int

    steered_at: Ints  # in a row, by control; 0 for one that is not steered
    vector_at: int
    errors_at: int
    point_at: int
    row_size: int

    ramped: Ints  # in a state vector: the controls of mode SETPOINT_RATE,
    limited: Ints  # and those whose input has a rate limit
    tangent_size: int  # of the difference of two state vectors, without those last inputs


def new_layout(task: Task, inputs: Parameterisation, longest_segment: int, linearised: bool) -> Layout:
    model, controls = task.planning_model, task.model.nu
    ramped, limited = np.flatnonzero(inputs.mode == SETPOINT_RATE), np.flatnonzero(np.isfinite(inputs.input_rate))
    vector_at = 2 * (controls + inputs.steered.sum())
    errors_at = vector_at + linearised * (model.nq + model.nv + model.na + len(ramped) + len(limited))
    point_at, serial_at = errors_at + linearised * task.costs.error_count, mujoco.mj_stateSize(model, INTEGRATION)
    parts = {part: getattr(mujoco.mjtState, f"mjSTATE_{part.upper()}") for part in STATE_PARTS}
    return Layout(
        controls=controls,
        linearised=linearised,
        **{f"{part}_at": mujoco.mj_stateSize(model, INTEGRATION & (int(bit) - 1)) for part, bit in parts.items()},
        serial_at=serial_at,
        action_at=serial_at + 1,
        inputs_at=serial_at + 1 + controls,
        rows_at=serial_at + 1 + 2 * controls,
        state_size=serial_at + 1 + 2 * controls + longest_segment * (point_at + POINT_SIZE),
        steered_at=inputs.steered * 2 * (controls + np.cumsum(inputs.steered) - 1),
        vector_at=vector_at,
        errors_at=errors_at,
        point_at=point_at,
        row_size=point_at + POINT_SIZE,
        ramped=ramped,
        limited=limited,
        tangent_size=2 * model.nv + model.na + len(ramped),
    )


def constant_rows(
    layout: Layout, steps: int, before: Vector, inputs: Vector, ctrl: Vector, positions: Vector
) -> Matrix:
    """Return a trajectory that keeps these values, which are by control. `before` are the inputs that lead to it."""
    rows, steered = np.zeros((steps + 1, layout.row_size)), layout.steered_at > 0
    rows[:, : 2 * layout.controls], rows[:, layout.steered_at[steered]] = [*inputs, *ctrl], positions[steered]
    rows[0, : layout.controls] = before
    return rows


def copy_rows(layout: Layout, target: Matrix, source: Matrix) -> None:
    """After a swap of planners only one of the two may be linearised. Then only what a warm start needs is copied."""
    width = layout.row_size if source.shape == target.shape else layout.vector_at
    target[:, :width] = source[:, :width]


def drawn_points(rows: Matrix) -> Matrix:
    return rows[:, -POINT_SIZE:]


@view
def last_action(layout: Layout, state: Vector) -> Vector:
    return state[layout.action_at : layout.inputs_at]


@view
def last_inputs(layout: Layout, state: Vector) -> Vector:
    return state[layout.inputs_at : layout.rows_at]


@view
def segment_row(layout: Layout, state: Vector, step: int) -> Vector:
    return state[layout.rows_at + step * layout.row_size : layout.rows_at + (step + 1) * layout.row_size]


@view
def row_inputs(row: Vector, controls: int) -> Vector:
    return row[:controls]


@view
def row_ctrl(row: Vector, controls: int) -> Vector:
    return row[controls : 2 * controls]


@view
def row_steered(layout: Layout, row: Vector, control: int) -> Vector:
    return row[layout.steered_at[control] :]


@view
def row_vector(layout: Layout, row: Vector) -> Vector:
    return row[layout.vector_at : layout.errors_at]


@view
def row_errors(layout: Layout, row: Vector) -> Vector:
    return row[layout.errors_at : layout.point_at]


@view
def row_point(layout: Layout, row: Vector) -> Vector:
    return row[layout.point_at :]
