"""The Jacobians of a plan's steps, by finite differences.

One Jacobian takes a physics step for each number of the state and each input, so most steps borrow a neighbour's, and
all keep theirs from plan to plan. A survey renews those that explain their step worst.
"""

import math

import mujoco
import numpy as np

from pmda_ros.mpc.rollout.actuation import RobotProblem, apply_inputs, points_apart, read_point, write_point
from pmda_ros.mpc.rollout.parameterisation import Channels
from pmda_ros.native.algebra import add_scaled
from pmda_ros.native.basics import copy, fill, monotonic
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.physics.capi import INTEGRATION, mj_fwdVelocity, mj_sensorVel, mj_setState, mj_step1, mj_step2
from pmda_ros.physics.collision.distances import depth_in_margin, nearest_pair
from pmda_ros.physics.state_calls import mj_integratePos
from pmda_ros.search.problem import out_of_time
from pmda_ros.tasks.costs.kernel import planning_cost, steepness

NUDGE = 1e-5
TOLERATED_MISFIT = 1e-3  # of a plan's cost


class Jacobians(Record):
    """A Jacobian has a row for each number of the state and each input: the answers of the next state and the errors.

    The errors are those before the step, where MuJoCo has them for free. The last is the penalty's root, and
    outside all margins goes on below zero.
    """

    model: int
    matrices: Matrix  # (slots * rows, columns)
    anchors: Matrix  # by slot: the row of a trace where it was taken, but with the errors before the step,
    successors: Matrix  # and the point that this led to
    used: Ints
    slot: Ints  # by step, or -1
    misfit: Vector  # by step
    penalty: Vector  # by step: the last error, as its Jacobian has it
    importance: Vector  # by column: what a squared unit of misfit costs
    lag: float  # the part of a step by which `slot` is behind the plan

    row: Vector  # scratch
    point: Vector
    change: Vector
    miss: Vector
    solution: Vector
    qacc: Vector  # mjData's
    qacc_warmstart: Vector


def new_jacobians(model: mujoco.MjModel, data: mujoco.MjData, channels: Channels, steps: int, errors: int) -> Jacobians:
    rows, columns = channels.states + model.nu, channels.states + errors
    point_size = channels.errors_at - channels.point_at
    jacobians = Jacobians(
        model=model._address,
        matrices=np.zeros(((steps + 1) * rows, columns)),
        anchors=np.zeros((steps + 1, channels.row_size)),
        successors=np.zeros((steps + 1, point_size)),
        used=np.zeros(steps + 1),
        slot=np.full(steps, -1),
        misfit=np.zeros(steps),
        penalty=np.zeros(steps),
        importance=np.ones(columns),
        row=np.zeros(channels.row_size),
        point=np.zeros(point_size),
        change=np.zeros(rows),
        miss=np.zeros(columns),
        solution=np.zeros(model.nv),
        qacc=data.qacc,
        qacc_warmstart=data.qacc_warmstart,
    )
    jacobians.keep_alive(model)
    return jacobians


@compiled
def _nudge(jacobians: Jacobians, problem: RobotProblem, number: int) -> float:
    """Change one number of the state or one input, and return by how much. Only the stages that it reaches are rerun.

    That needs the positions to come after the velocities, and those after the rest.
    """
    costs, channels, model = problem.costs, problem.channels, jacobians.model
    dofs, control = len(costs.qvel), number - channels.states
    if control >= 0:
        low, high = channels.input_low[control], channels.input_high[control]
        nudge = math.copysign(NUDGE * 0.5 * (high - low), 0.5 * (low + high) - problem.inputs[control])
        problem.inputs[control] += nudge
        return nudge
    if number >= 2 * dofs + len(problem.act):
        costs.ctrl[channels.ramped[number - 2 * dofs - len(problem.act)]] += NUDGE
    elif number >= 2 * dofs:
        problem.act[number - 2 * dofs] += NUDGE
    elif number >= dofs:
        costs.qvel[number - dofs] += NUDGE
        mj_fwdVelocity(model, problem.data)
        mj_sensorVel(model, problem.data)
    else:
        fill(jacobians.change, 0.0)
        jacobians.change[number] = 1.0
        mj_integratePos(model, costs.qpos.ctypes.data, jacobians.change.ctypes.data, NUDGE)
        mj_step1(model, problem.data)
    return NUDGE


@compiled
def _step(jacobians: Jacobians, problem: RobotProblem, pair: int, point: Vector) -> None:
    """Leave the errors in the costs, and finish the step. The inputs are taken as they are, whatever their rate."""
    costs, controls = problem.costs, len(problem.inputs)
    copy(problem.wanted, problem.inputs)
    apply_inputs(problem, jacobians.row)
    cost = planning_cost(costs)
    if pair >= 0:
        costs.errors[-1] = math.sqrt(steepness(costs, cost)) * depth_in_margin(costs.distances, pair)
    copy(jacobians.qacc_warmstart, jacobians.solution)
    problem.steps += 1
    mj_step2(jacobians.model, problem.data)
    copy(costs.ctrl, jacobians.row[controls : 2 * controls])
    read_point(problem, point)


@compiled
def linearise(jacobians: Jacobians, problem: RobotProblem, step: int, slot: int) -> bool:
    """Take the Jacobian of one step of the reference. Return false if the time ran out, or it is not finite."""
    costs, channels, row = problem.costs, problem.channels, problem.reference[step]
    rows, states, anchor = len(jacobians.change), channels.states, jacobians.anchors[slot]
    problem.serial = math.nan
    mj_setState(jacobians.model, problem.data, problem.start.ctypes.data, INTEGRATION)
    add_scaled(problem.mocap_pos, step * problem.timestep, problem.mocap_velocity, len(problem.mocap_pos))
    copy(jacobians.solution, jacobians.qacc_warmstart)
    write_point(problem, row)
    mj_step1(jacobians.model, problem.data)
    planning_cost(costs)
    pair = nearest_pair(costs.distances) if costs.errors[-1] == 0.0 else -1
    _step(jacobians, problem, pair, jacobians.successors[slot])
    copy(jacobians.solution, jacobians.qacc)
    copy(anchor, row)
    copy(anchor[channels.errors_at :], costs.errors)
    total = 0.0
    for number in range(rows - 1, -1, -1):
        if out_of_time(problem):
            return False
        write_point(problem, row)
        nudge, answers = _nudge(jacobians, problem, number), jacobians.matrices[slot * rows + number]
        _step(jacobians, problem, pair, jacobians.point)
        points_apart(problem, jacobians.point, jacobians.successors[slot], answers, states)
        for i in range(len(costs.errors)):
            answers[states + i] = costs.errors[i] - anchor[channels.errors_at + i]
        for i in range(len(answers)):
            answers[i] /= nudge
            total += answers[i]
    return math.isfinite(total)


@compiled
def _offer(jacobians: Jacobians, problem: RobotProblem, step: int, slot: int) -> bool:
    """Give a step the slot's Jacobian, if that explains it better than its own."""
    channels, reference, anchor = problem.channels, problem.reference, jacobians.anchors[slot]
    change, miss, states, at = jacobians.change, jacobians.miss, channels.states, channels.point_at
    judged = min(step, len(reference) - 2)  # no row holds the point after the last step
    points_apart(problem, reference[judged, at:], anchor[at:], change, states)
    for control in range(len(problem.inputs)):
        change[states + control] = reference[judged, control] - anchor[control]
    points_apart(problem, reference[judged + 1, at:], jacobians.successors[slot], miss, states)
    errors = reference[max(judged - 1, 0), channels.errors_at : channels.errors_at + len(miss) - states]
    for i in range(len(errors)):
        miss[states + i] = errors[i] - anchor[channels.errors_at + i]
    for number in range(len(change)):
        add_scaled(miss, -change[number], jacobians.matrices[slot * len(change) + number], len(miss))
    penalty = errors[-1] - miss[-1]
    miss[-1] = errors[-1] - max(penalty, 0.0)
    misfit = 0.0
    for i in range(len(miss) if judged else states):  # nor one the errors before the first
        misfit += jacobians.importance[i] * miss[i] ** 2
    if not misfit < jacobians.misfit[step]:
        return False
    jacobians.slot[step], jacobians.misfit[step], jacobians.penalty[step] = slot, misfit, penalty
    return True


@compiled
def _neediest_step(jacobians: Jacobians, tolerated: float) -> int:
    """Early steps come first: they are carried out sooner, and their errors grow for longer."""
    neediest, most, steps = -1, tolerated, len(jacobians.slot)
    for step in range(steps):
        need = jacobians.misfit[step] * (1.0 - step / steps) ** 2
        if need > most:
            neediest, most = step, need
    return neediest


@compiled
def _free_slot(jacobians: Jacobians) -> int:
    for slot in range(len(jacobians.used)):
        jacobians.used[slot] = False
    for slot in jacobians.slot:
        if slot >= 0:
            jacobians.used[slot] = True
    slot = 0
    while jacobians.used[slot]:
        slot += 1
    return slot


@compiled
def survey(jacobians: Jacobians, problem: RobotProblem, cost: float) -> bool:
    """Renew Jacobians within the Problem's allowance. Return whether every step then has one."""
    steps, price = len(jacobians.slot), len(jacobians.change)
    for column in range(len(jacobians.importance)):
        if not math.isfinite(jacobians.importance[column]):  # after a sweep that overflowed
            jacobians.importance[column] = 1.0
    for step in range(steps):
        slot, jacobians.slot[step], jacobians.misfit[step] = jacobians.slot[step], -1, math.inf
        if slot >= 0:
            _offer(jacobians, problem, step, slot)
    while problem.steps + price // 2 <= problem.survey_steps and monotonic() < problem.survey_until:
        neediest, slot = _neediest_step(jacobians, TOLERATED_MISFIT * cost * steps), _free_slot(jacobians)
        if neediest < 0:
            break
        if not linearise(jacobians, problem, neediest, slot):
            return False
        jacobians.slot[neediest], jacobians.misfit[neediest] = slot, 0.0
        jacobians.penalty[neediest] = jacobians.anchors[
            slot, problem.channels.errors_at + len(problem.costs.errors) - 1
        ]
        for way in (-1, 1):
            step = neediest + way
            while 0 <= step < steps and _offer(jacobians, problem, step, slot):
                step += way
    for slot in jacobians.slot:  # compiled code has no generators
        if slot < 0:
            return False
    return True


@compiled
def shift_jacobians(jacobians: Jacobians, shift: float) -> int:
    """Move on by `shift` steps, and return the whole number that this came to."""
    slots, whole = jacobians.slot, int(jacobians.lag + shift + 0.5)
    jacobians.lag += shift - whole
    for step in range(len(slots)):
        slots[step] = slots[min(step + whole, len(slots) - 1)]
    return whole
