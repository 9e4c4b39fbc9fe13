"""A robot's guide: the change of inputs and the feedback that are best for the Jacobians of its plan, as in iLQR."""

import mujoco
import numpy as np

from pmda_ros.native.algebra import add_scaled, dot
from pmda_ros.native.basics import copy, fill
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.search.path import Path
from pmda_ros.search.problem import out_of_time
from pmda_ros.search.riccati import Riccati, choose_gains, close_loop, look_back, new_riccati
from pmda_ros.tasks.channels import Channels
from pmda_ros.tasks.cost_kernel import weigh_errors
from pmda_ros.tasks.driving import RobotProblem
from pmda_ros.tasks.jacobians import Jacobians, new_jacobians, shift_jacobians, survey
from pmda_ros.tasks.trace import gather_trace

VELOCITY_DAMPING = 0.01  # s²: how a change of velocity counts against one of position
WARINESS = 0.1  # using up the room to the nearest margin counts as this share of a step's cost


class LinearModel(Record):
    jacobians: Jacobians
    riccati: Riccati
    rows: Matrix  # the adopted plan, as `gather_trace` gives it
    damped: Vector  # by dof: 0 for a wheel, whose angle is large and of no account, else 1
    weights: Vector  # scratch, by error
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
        riccati=new_riccati(channels.states, steering),
        rows=np.zeros((steps + 1, channels.row_size)),
        damped=~wheels[model.dof_jntid],
        weights=np.zeros(errors),
        weighted=np.zeros((channels.states + model.nu, errors)),
    )


@Callback
def adopt(problem: GuidedProblem, path: Path) -> None:
    rows, action_at = problem.linear.rows, problem.physics_size + 1
    gather_trace(problem, path, rows)
    for step in range(len(problem.reference)):
        copy(problem.reference[step], rows[step + 1])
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
def _add_cost(
    problem: GuidedProblem, jacobian: Matrix, numbers: tuple[int, int], row: Vector, scale: float, wariness: float
) -> None:
    """Add the cost of a row's errors, by a range of the state's numbers or the inputs."""
    linear, riccati, states = problem.linear, problem.linear.riccati, problem.channels.states
    weights, errors, (first, last) = linear.weights, row[problem.channels.errors_at :], numbers
    weigh_errors(problem.costs, errors, weights)
    add_scaled(linear.jacobians.importance[states:], 1.0 if first == 0 else 0.0, weights, len(weights))
    if errors[len(weights) - 1] == 0.0:
        weights[-1] *= wariness
    for i in range(first, last):
        weighted, answers = linear.weighted[i], jacobian[i, states:]
        for k in range(len(weights)):
            weighted[k] = scale * weights[k] * answers[k]
        riccati.slope[i] += dot(weighted, errors, len(weights))
        for j in range(first, i + 1):
            riccati.curvature[i, j] += dot(weighted, jacobian[j, states:], len(weights))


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
        riccati.damping[control] = damping / (0.5 * (high - low)) ** 2
    for i in range(len(channels.limited)):
        control, number = channels.limited[i], channels.states - len(channels.limited) + i
        most, last = channels.input_rate[control] * problem.timestep, before[control] - row[control]
        if last - most > riccati.low[control]:
            riccati.low[control], riccati.low_follows[control] = last - most, number
        if last + most < riccati.high[control]:
            riccati.high[control], riccati.high_follows[control] = last + most, number


@compiled
def _sweep_back(problem: GuidedProblem, cost: float, damping: float) -> bool:
    jacobians, riccati, rows = problem.linear.jacobians, problem.linear.riccati, problem.linear.rows
    states, size, controls, steps = problem.channels.states, len(riccati.slope), len(riccati.low), len(rows) - 1
    fill(riccati.slope, 0.0)
    for i in range(size):
        fill(riccati.curvature[i], 0.0)
    last = jacobians.matrices[jacobians.slot[-1] * size :]
    _add_cost(problem, last, (0, states), rows[steps], 1.0 + problem.terminal_steps, 0.0)
    for i in range(states):
        riccati.value_slope[i] = riccati.slope[i]
        for j in range(i + 1):
            riccati.value_curvature[i, j] = riccati.value_curvature[j, i] = riccati.curvature[i, j]
    fill(jacobians.importance, 0.0)
    for step in range(steps - 1, -1, -1):
        if step & problem.clock_mask == 0 and out_of_time(problem):
            return False
        for i in range(states):
            jacobians.importance[i] += riccati.value_curvature[i, i]
        jacobian = jacobians.matrices[jacobians.slot[step] * size : (jacobians.slot[step] + 1) * size]
        look_back(riccati, jacobian)
        # Outside a margin its penalty has no slope, and a step would run straight into it.
        wariness = 1.0 / (1.0 + min(jacobians.penalty[step], 0.0) ** 2 / (WARINESS * cost))
        _add_cost(problem, jacobian, (states, size), rows[step + 1], 1.0, wariness)
        _add_cost(problem, jacobian, (0, states), rows[step], 1.0, wariness)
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
