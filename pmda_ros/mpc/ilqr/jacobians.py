"""The Jacobians of a plan's steps, by finite differences.

One Jacobian takes a physics step for each number of the state and each input, so most steps borrow a neighbour's, and
all keep theirs from plan to plan. Relinearising renews those that explain their step worst.
"""

import math

import mujoco
import numpy as np

from pmda_ros.mpc.rollout.actuation import apply_inputs
from pmda_ros.mpc.rollout.layout import Layout, row_ctrl, row_errors, row_inputs, row_vector
from pmda_ros.mpc.rollout.problem import RobotProblem
from pmda_ros.mpc.rollout.state_vector import go_to_row, read_state_vector, subtract_vectors
from pmda_ros.native.algebra import add_scaled
from pmda_ros.native.basics import copy, fill, monotonic
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.physics.capi import INTEGRATION, mj_fwdVelocity, mj_sensorVel, mj_setState, mj_step1, mj_step2
from pmda_ros.physics.collision.distances import depth_in_margin, nearest_pair
from pmda_ros.physics.moving_bodies import extrapolate
from pmda_ros.physics.state_calls import mj_integratePos
from pmda_ros.search.problem import out_of_time
from pmda_ros.tasks.costs.kernel import planning_cost, steepness

NUDGE = 1e-5
TIME = int(mujoco.mjtState.mjSTATE_TIME)
TOLERATED_MISFIT = 1e-3  # of a plan's cost


class Jacobians(Record):
    """A Jacobian has a row for each number of the state and each input: the answers of the next state and the errors.

    The errors are those before the step, where MuJoCo has them for free. The last is the penalty's root, and
    outside all margins goes on below zero.
    """

    model: int
    matrices: Matrix  # (slots * rows, columns)
    anchors: Matrix  # by slot: the row where it was taken, but with the errors before the step,
    successors: Matrix  # and the state vector that this led to
    used: Ints
    slot: Ints  # by step, or -1
    misfit: Vector  # by step
    penalty: Vector  # by step: the last error, as its Jacobian has it
    importance: Vector  # by column: what a squared unit of misfit costs
    remainder: float  # the part of a step by which `slot` is behind the plan

    time: Vector  # scratch (1,): of the step
    row: Vector
    vector: Vector
    change: Vector
    miss: Vector
    solution: Vector
    qacc: Vector  # mjData's
    qacc_warmstart: Vector


def new_jacobians(model: mujoco.MjModel, data: mujoco.MjData, layout: Layout, steps: int, errors: int) -> Jacobians:
    rows, columns = layout.tangent_size + model.nu, layout.tangent_size + errors
    vector_size = layout.errors_at - layout.vector_at
    jacobians = Jacobians(
        model=model._address,
        matrices=np.zeros(((steps + 1) * rows, columns)),
        anchors=np.zeros((steps + 1, layout.row_size)),
        successors=np.zeros((steps + 1, vector_size)),
        used=np.zeros(steps + 1),
        slot=np.full(steps, -1),
        misfit=np.zeros(steps),
        penalty=np.zeros(steps),
        importance=np.ones(columns),
        time=np.zeros(1),
        row=np.zeros(layout.row_size),
        vector=np.zeros(vector_size),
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
    simulation, layout, inputs, model = problem.simulation, problem.layout, problem.inputs, jacobians.model
    dofs, control = len(simulation.qvel), number - layout.tangent_size
    if control >= 0:
        low, high = inputs.input_low[control], inputs.input_high[control]
        nudge = math.copysign(NUDGE * 0.5 * (high - low), 0.5 * (low + high) - problem.actuation.applied[control])
        problem.actuation.applied[control] += nudge
        return nudge
    if number >= 2 * dofs + len(simulation.act):
        simulation.ctrl[layout.ramped[number - 2 * dofs - len(simulation.act)]] += NUDGE
    elif number >= 2 * dofs:
        simulation.act[number - 2 * dofs] += NUDGE
    elif number >= dofs:
        simulation.qvel[number - dofs] += NUDGE
        mj_fwdVelocity(model, simulation.data)
        mj_sensorVel(model, simulation.data)
    else:
        fill(jacobians.change, 0.0)
        jacobians.change[number] = 1.0
        mj_integratePos(model, simulation.qpos.ctypes.data, jacobians.change.ctypes.data, NUDGE)
        mj_step1(model, simulation.data)
    return NUDGE


@compiled
def _step(jacobians: Jacobians, problem: RobotProblem, pair: int, vector: Vector) -> None:
    """Leave the errors in the costs, and finish the step. The inputs are taken as they are, whatever their rate."""
    costs, simulation = problem.costs, problem.simulation
    copy(problem.actuation.wanted, problem.actuation.applied)
    apply_inputs(problem, jacobians.row)
    cost = planning_cost(costs)
    if pair >= 0:
        costs.errors[-1] = math.sqrt(steepness(costs, cost)) * depth_in_margin(costs.distances, pair)
    copy(jacobians.qacc_warmstart, jacobians.solution)
    problem.steps += 1
    mj_step2(jacobians.model, simulation.data)
    copy(simulation.ctrl, row_ctrl(jacobians.row, problem.layout.controls))
    read_state_vector(problem, vector)


@compiled
def _rewind(jacobians: Jacobians, problem: RobotProblem, row: Vector) -> None:
    """Each difference takes a step, and a cost may read the clock."""
    go_to_row(problem, row)
    mj_setState(jacobians.model, problem.simulation.data, jacobians.time.ctypes.data, TIME)


@compiled
def linearise(jacobians: Jacobians, problem: RobotProblem, step: int, slot: int) -> bool:
    """Take the Jacobian of one nominal step. Return false if the time ran out, or it is not finite."""
    costs, simulation, layout, row = problem.costs, problem.simulation, problem.layout, problem.nominal[step]
    rows, states, anchor = len(jacobians.change), layout.tangent_size, jacobians.anchors[slot]
    simulation.serial = math.nan
    mj_setState(jacobians.model, simulation.data, problem.start.ctypes.data, INTEGRATION)
    extrapolate(simulation.bodies, step * simulation.timestep)
    copy(jacobians.solution, jacobians.qacc_warmstart)
    jacobians.time[0] = problem.start[layout.time_at] + step * simulation.timestep
    _rewind(jacobians, problem, row)
    mj_step1(jacobians.model, simulation.data)
    planning_cost(costs)
    pair = nearest_pair(costs.distances) if costs.errors[-1] == 0.0 else -1
    _step(jacobians, problem, pair, jacobians.successors[slot])
    copy(jacobians.solution, jacobians.qacc)
    copy(anchor, row)
    anchor_errors = row_errors(layout, anchor)
    copy(anchor_errors, costs.errors)
    total = 0.0
    for number in range(rows - 1, -1, -1):
        if out_of_time(problem):
            return False
        _rewind(jacobians, problem, row)
        nudge, answers = _nudge(jacobians, problem, number), jacobians.matrices[slot * rows + number]
        _step(jacobians, problem, pair, jacobians.vector)
        subtract_vectors(problem.simulation, jacobians.vector, jacobians.successors[slot], answers, states)
        for i in range(len(costs.errors)):
            answers[states + i] = costs.errors[i] - anchor_errors[i]
        for i in range(len(answers)):
            answers[i] /= nudge
            total += answers[i]
    return math.isfinite(total)


@compiled
def _offer(jacobians: Jacobians, problem: RobotProblem, step: int, slot: int) -> bool:
    """Give a step the slot's Jacobian, if that explains it better than its own."""
    layout, nominal, anchor = problem.layout, problem.nominal, jacobians.anchors[slot]
    change, miss, states = jacobians.change, jacobians.miss, layout.tangent_size
    judged = min(step, len(nominal) - 2)  # no row holds the state after the last step
    subtract_vectors(
        problem.simulation, row_vector(layout, nominal[judged]), row_vector(layout, anchor), change, states
    )
    own_inputs, anchor_inputs = row_inputs(nominal[judged], layout.controls), row_inputs(anchor, layout.controls)
    for control in range(layout.controls):
        change[states + control] = own_inputs[control] - anchor_inputs[control]
    subtract_vectors(
        problem.simulation, row_vector(layout, nominal[judged + 1]), jacobians.successors[slot], miss, states
    )
    errors, anchor_errors = row_errors(layout, nominal[max(judged - 1, 0)]), row_errors(layout, anchor)
    for i in range(len(errors)):
        miss[states + i] = errors[i] - anchor_errors[i]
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
def relinearise(jacobians: Jacobians, problem: RobotProblem, cost: float, step_limit: int, deadline: float) -> bool:
    """Renew Jacobians up to a count of steps and a time. Return whether every step then has one."""
    steps, price = len(jacobians.slot), len(jacobians.change)
    for column in range(len(jacobians.importance)):
        if not math.isfinite(jacobians.importance[column]):  # after a backward pass that overflowed
            jacobians.importance[column] = 1.0
    for step in range(steps):
        slot, jacobians.slot[step], jacobians.misfit[step] = jacobians.slot[step], -1, math.inf
        if slot >= 0:
            _offer(jacobians, problem, step, slot)
    while problem.steps + price // 2 <= step_limit and monotonic() < deadline:
        neediest, slot = _neediest_step(jacobians, TOLERATED_MISFIT * cost * steps), _free_slot(jacobians)
        if neediest < 0:
            break
        if not linearise(jacobians, problem, neediest, slot):
            return False
        jacobians.slot[neediest], jacobians.misfit[neediest] = slot, 0.0
        jacobians.penalty[neediest] = row_errors(problem.layout, jacobians.anchors[slot])[-1]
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
    slots, whole = jacobians.slot, int(jacobians.remainder + shift + 0.5)
    jacobians.remainder += shift - whole
    for step in range(len(slots)):
        slots[step] = slots[min(step + whole, len(slots) - 1)]
    return whole
