"""A robot's guide: the change of inputs and the feedback that are best for the Jacobians of its plan, as in iLQR."""

import math

import mujoco
import numpy as np

from pmda_ros.mpc.ilqr.jacobians import Jacobians, new_jacobians, shift_jacobians, survey
from pmda_ros.mpc.ilqr.riccati import Riccati, choose_gains, clear_step, close_loop, look_back, new_riccati, take_value
from pmda_ros.mpc.rollout.actuation import RobotProblem
from pmda_ros.mpc.rollout.parameterisation import Channels
from pmda_ros.mpc.rollout.trajectory import gather_trace
from pmda_ros.native.algebra import add_products, add_scaled
from pmda_ros.native.basics import copy, fill
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.search.engine.path import Path
from pmda_ros.search.problem import out_of_time
from pmda_ros.tasks.costs.kernel import weigh_errors

VELOCITY_DAMPING = 0.01  # s²: how a change of velocity counts against one of position
WARINESS = 0.1  # using up the room to the nearest margin counts as this share of a step's cost


class LinearModel(Record):
    jacobians: Jacobians
    riccati: Riccati
    rows: Matrix  # the adopted plan, as `gather_trace` gives it; the Problem's reference is a view of it
    damped: Vector  # by dof: 0 for a wheel, whose angle is large and of no account, else 1
    roots: Vector  # scratch, by error: of the weights with which half their squares stand for the cost
    weighted: Matrix  # scratch (rows of a Jacobian, errors)


class GuidedProblem(RobotProblem):
    linear: LinearModel


def new_linear_model(
    model: mujoco.MjModel, data: mujoco.MjData, channels: Channels, steps: int, errors: int
) -> LinearModel:
    steering, controls = np.zeros((model.nu, channels.states)), np.flatnonzero(channels.steered_at)
    steering[controls, channels.dof[controls]] = -channels.stiffness[controls]
    steering[controls, model.nv + channels.dof[controls]] = -channels.damping[controls]
    wheels = (model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE) & ~model.jnt_limited
    return LinearModel(
        jacobians=new_jacobians(model, data, channels, steps, errors),
        riccati=new_riccati(steering, channels.limited),
        rows=np.zeros((steps + 1, channels.row_size)),
        damped=~wheels[model.dof_jntid],
        roots=np.zeros(errors),
        weighted=np.zeros((channels.states + model.nu, errors)),
    )


@Callback
def adopt(problem: GuidedProblem, path: Path) -> None:
    action_at = problem.physics_size + 1
    gather_trace(problem, path, problem.linear.rows)
    for depth in range(problem.depth):
        fill(path.actions[depth], 0.0)
        copy(path.states[depth + 1, action_at:], path.actions[depth])
    problem.steers = True


@compiled
def carry_gains(problem: GuidedProblem, shift: float) -> None:
    """Keep the linear model in step with a plan that is carried on from `shift` steps into it."""
    controls, whole = len(problem.inputs), shift_jacobians(problem.linear.jacobians, shift)
    problem.gained_steps = max(problem.gained_steps - whole, 0)
    for row in range(problem.gained_steps * controls):
        copy(problem.gains[row], problem.gains[row + whole * controls])


@compiled
def _weigh(problem: GuidedProblem, row: Vector, scale: float) -> None:
    roots = problem.linear.roots
    weigh_errors(problem.costs, row[problem.channels.errors_at :], roots)
    add_scaled(problem.linear.jacobians.importance[problem.channels.states :], 1.0, roots, len(roots))
    for k in range(len(roots)):
        roots[k] = math.sqrt(scale * roots[k])


@compiled
def _add_cost(problem: GuidedProblem, jacobian: Matrix, first: int, last: int, row: Vector, wariness: float) -> None:
    """Add the cost of the row that was weighed last, by a range of the state's numbers or the inputs."""
    riccati, roots, weighted = problem.linear.riccati, problem.linear.roots, problem.linear.weighted[first:last]
    errors, states = row[problem.channels.errors_at :], problem.channels.states
    root_of_wariness = math.sqrt(wariness) if errors[len(roots) - 1] == 0.0 else 1.0
    for i in range(len(weighted)):
        own, answers, slope = weighted[i], jacobian[first + i, states:], 0.0
        for k in range(len(roots)):
            own[k] = roots[k] * answers[k]
            slope += own[k] * roots[k] * errors[k]
        own[-1] *= root_of_wariness
        riccati.slope[first + i] += slope
    add_products(riccati.curvature[first:last, first:last], weighted, weighted, len(roots), True)


@compiled
def _limit_changes(problem: GuidedProblem, before: Vector, row: Vector, damping: float) -> None:
    channels, riccati, dofs = problem.channels, problem.linear.riccati, len(problem.costs.qvel)
    for dof in range(dofs):
        riccati.curvature[dof, dof] += damping * problem.linear.damped[dof]
        riccati.curvature[dofs + dof, dofs + dof] += damping * problem.linear.damped[dof] * VELOCITY_DAMPING
    for control in range(len(problem.inputs)):
        low, high = channels.input_low[control], channels.input_high[control]
        riccati.low[control], riccati.high[control] = low - row[control], high - row[control]
        riccati.low_follows[control] = riccati.high_follows[control] = -1
        riccati.damping[control] = damping / (0.5 * (high - low) * channels.reach[control]) ** 2
    for i in range(len(channels.limited)):
        control, number = channels.limited[i], channels.states + i
        most, last = channels.input_rate[control] * problem.timestep, before[control] - row[control]
        if last - most > riccati.low[control]:
            riccati.low[control], riccati.low_follows[control] = last - most, number
        if last + most < riccati.high[control]:
            riccati.high[control], riccati.high_follows[control] = last + most, number


@compiled
def _sweep_back(problem: GuidedProblem, cost: float, damping: float) -> bool:
    jacobians, riccati, rows = problem.linear.jacobians, problem.linear.riccati, problem.linear.rows
    states, size, controls, steps = problem.channels.states, len(riccati.slope), len(riccati.low), len(rows) - 1
    fill(jacobians.importance, 0.0)
    clear_step(riccati)
    _weigh(problem, rows[steps], 1.0 + problem.terminal_steps)
    _add_cost(problem, jacobians.matrices[jacobians.slot[-1] * size :], 0, states, rows[steps], 0.0)
    take_value(riccati)
    for step in range(steps - 1, -1, -1):
        if step & problem.clock_mask == 0 and out_of_time(problem):
            return False
        for i in range(states):
            jacobians.importance[i] += riccati.value[i, i]
        jacobian = jacobians.matrices[jacobians.slot[step] * size : (jacobians.slot[step] + 1) * size]
        look_back(riccati, jacobian)
        # Outside a margin its penalty has no slope, and a step would run straight into it.
        wariness = 1.0 / (1.0 + min(jacobians.penalty[step], 0.0) ** 2 / (WARINESS * cost))
        _add_cost(problem, jacobian, states, size, rows[step + 1], wariness)
        _weigh(problem, rows[step], 1.0)
        _add_cost(problem, jacobian, 0, states, rows[step], wariness)
        _limit_changes(problem, rows[step], rows[step + 1], damping * cost)
        gains = problem.gains[step * controls : (step + 1) * controls]
        if not choose_gains(riccati, gains):
            problem.gained_steps = 0
            return False
        close_loop(riccati, gains)
    return True


@Callback
def suggest(problem: GuidedProblem, cost: float, damping: float) -> float:
    riccati, steps = problem.linear.riccati, len(problem.reference)
    if problem.stepping or not cost > 0.0:
        return 0.0
    problem.stepping = True
    surveyed = survey(problem.linear.jacobians, problem, cost)
    problem.stepping, riccati.saving = False, 0.0
    if not (surveyed and _sweep_back(problem, cost, damping)):
        return 0.0
    problem.gained_steps = steps
    return riccati.saving / (steps + problem.terminal_steps)
