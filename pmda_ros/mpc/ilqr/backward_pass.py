"""The backward pass. The cost counts as half the weighted squared errors e: l_z = e_z' W e, l_zz = e_z' W e_z."""

import math

from pmda_ros.mpc.ilqr.problem import IlqrProblem
from pmda_ros.mpc.ilqr.riccati import clear_step, expand_q, solve_box_qp, take_value, update_value
from pmda_ros.mpc.rollout.layout import row_errors, row_inputs
from pmda_ros.native.algebra import add_products, add_scaled
from pmda_ros.native.basics import fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.search.problem import out_of_time
from pmda_ros.tasks.costs.kernel import weigh_errors

VELOCITY_WEIGHT = 0.01  # s²: how a change of velocity counts against one of position
WARINESS = 0.1  # using up the room to the nearest margin counts as this share of a step's cost


@compiled
def _weigh(problem: IlqrProblem, row: Vector, scale: float) -> None:
    roots = problem.ilqr.roots
    weigh_errors(problem.costs, row_errors(problem.layout, row), roots)
    add_scaled(problem.ilqr.jacobians.importance[problem.layout.tangent_size :], 1.0, roots, len(roots))
    for k in range(len(roots)):
        roots[k] = math.sqrt(scale * roots[k])


@compiled
def _add_cost(problem: IlqrProblem, jacobian: Matrix, first: int, last: int, row: Vector, wariness: float) -> None:
    """Add the cost of the row that was weighed last, by a range of the state's numbers or the inputs."""
    riccati, roots, weighted = problem.ilqr.riccati, problem.ilqr.roots, problem.ilqr.weighted[first:last]
    errors, states = row_errors(problem.layout, row), problem.layout.tangent_size
    root_of_wariness = math.sqrt(wariness) if errors[len(roots) - 1] == 0.0 else 1.0
    for i in range(len(weighted)):
        own, answers, slope = weighted[i], jacobian[first + i, states:], 0.0
        for k in range(len(roots)):
            own[k] = roots[k] * answers[k]
            slope += own[k] * roots[k] * errors[k]
        own[-1] *= root_of_wariness
        riccati.gradient[first + i] += slope
    add_products(riccati.hessian[first:last, first:last], weighted, weighted, len(roots), True)


@compiled
def _regularise_and_bound(problem: IlqrProblem, before: Vector, row: Vector, mu: float) -> None:
    inputs, layout, riccati, dofs = problem.inputs, problem.layout, problem.ilqr.riccati, len(problem.simulation.qvel)
    before, row = row_inputs(before, layout.controls), row_inputs(row, layout.controls)
    for dof in range(dofs):
        riccati.hessian[dof, dof] += mu * problem.ilqr.regularised[dof]
        riccati.hessian[dofs + dof, dofs + dof] += mu * problem.ilqr.regularised[dof] * VELOCITY_WEIGHT
    for control in range(layout.controls):
        low, high = inputs.input_low[control], inputs.input_high[control]
        riccati.low[control], riccati.high[control] = low - row[control], high - row[control]
        riccati.low_follows[control] = riccati.high_follows[control] = -1
        riccati.regularisation[control] = mu / (0.5 * (high - low) * inputs.reach[control]) ** 2
    for i in range(len(layout.limited)):
        control, number = layout.limited[i], layout.tangent_size + i
        most, last = inputs.input_rate[control] * problem.simulation.timestep, before[control] - row[control]
        if last - most > riccati.low[control]:
            riccati.low[control], riccati.low_follows[control] = last - most, number
        if last + most < riccati.high[control]:
            riccati.high[control], riccati.high_follows[control] = last + most, number


@compiled
def backward_pass(problem: IlqrProblem, cost: float, mu: float) -> float:
    """Work out the gains. Return the expected reduction of the cost, or 0 if that fails."""
    jacobians, riccati, rows = problem.ilqr.jacobians, problem.ilqr.riccati, problem.ilqr.rows
    states, size, controls, steps = problem.layout.tangent_size, len(riccati.gradient), len(riccati.low), len(rows) - 1
    fill(jacobians.importance, 0.0)
    riccati.expected_reduction = 0.0
    clear_step(riccati)
    _weigh(problem, rows[steps], 1.0 + problem.terminal_steps)
    _add_cost(problem, jacobians.matrices[jacobians.slot[-1] * size :], 0, states, rows[steps], 0.0)
    take_value(riccati)
    for step in range(steps - 1, -1, -1):
        if step & problem.simulation.clock_mask == 0 and out_of_time(problem):
            return 0.0
        for i in range(states):
            jacobians.importance[i] += riccati.value[i, i]
        jacobian = jacobians.matrices[jacobians.slot[step] * size : (jacobians.slot[step] + 1) * size]
        expand_q(riccati, jacobian)
        # Outside a margin its penalty has no slope, and a step would run straight into it.
        wariness = 1.0 / (1.0 + min(jacobians.penalty[step], 0.0) ** 2 / (WARINESS * cost))
        _add_cost(problem, jacobian, states, size, rows[step + 1], wariness)
        _weigh(problem, rows[step], 1.0)
        _add_cost(problem, jacobian, 0, states, rows[step], wariness)
        _regularise_and_bound(problem, rows[step], rows[step + 1], mu * cost)
        gains = problem.ilqr.gains[step * controls : (step + 1) * controls]
        if not solve_box_qp(riccati, gains):
            problem.ilqr.gained_steps = 0
            return 0.0
        update_value(riccati, gains)
    problem.ilqr.gained_steps = steps
    return riccati.expected_reduction / (steps + problem.terminal_steps)
