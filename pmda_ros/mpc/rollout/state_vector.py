"""A state vector, as in `layout.py`: reading it from the mjData, going to it, and the difference of two."""

from pmda_ros.mpc.rollout.layout import row_ctrl, row_inputs, row_vector
from pmda_ros.mpc.rollout.problem import RobotProblem, Simulation
from pmda_ros.native.basics import copy
from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import Vector
from pmda_ros.physics.state_calls import mj_differentiatePos


@inlined
def read_state_vector(problem: RobotProblem, vector: Vector) -> None:
    simulation, layout, at = problem.simulation, problem.layout, 0
    for part in (simulation.qpos, simulation.qvel, simulation.act):
        for i in range(len(part)):
            vector[at + i] = part[i]
        at += len(part)
    for i in range(len(layout.ramped)):
        vector[at + i] = simulation.ctrl[layout.ramped[i]]
    for i in range(len(layout.limited)):
        vector[at + len(layout.ramped) + i] = problem.actuation.applied[layout.limited[i]]


@compiled
def go_to_row(problem: RobotProblem, row: Vector) -> None:
    """Go to a row's state vector, with the inputs and ctrl that its step had already set."""
    simulation, layout, vector, at = problem.simulation, problem.layout, row_vector(problem.layout, row), 0
    copy(problem.actuation.applied, row_inputs(row, layout.controls))
    copy(simulation.ctrl, row_ctrl(row, layout.controls))
    for part in (simulation.qpos, simulation.qvel, simulation.act):
        copy(part, vector[at : at + len(part)])
        at += len(part)
    for i in range(len(layout.ramped)):
        simulation.ctrl[layout.ramped[i]] = vector[at + i]


@inlined
def subtract_vectors(simulation: Simulation, vector: Vector, origin: Vector, change: Vector, count: int) -> None:
    """Write the first `count` numbers of the difference, with positions in the tangent space."""
    positions, dofs = len(simulation.qpos), len(simulation.qvel)
    mj_differentiatePos(simulation.model, change.ctypes.data, 1.0, origin.ctypes.data, vector.ctypes.data)
    for i in range(count - dofs):
        change[dofs + i] = vector[positions + i] - origin[positions + i]
