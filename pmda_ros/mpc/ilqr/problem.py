"""What a Problem carries for iLQR, and only if its planner uses iLQR."""

import mujoco
import numpy as np

from pmda_ros.mpc.ilqr.jacobians import Jacobians, new_jacobians
from pmda_ros.mpc.ilqr.riccati import Riccati, new_riccati
from pmda_ros.mpc.ilqr.schedule import IlqrSchedule, new_schedule
from pmda_ros.mpc.rollout.layout import Layout
from pmda_ros.mpc.rollout.problem import RobotProblem
from pmda_ros.native.record import Matrix, Record, Vector

MOST_SIZE = 128  # states and inputs; a backward pass's time grows with the cube, and physics' hardly does
MOST_ENTRIES = 2**22  # in all of a plan's Jacobians


class Ilqr(Record):
    schedule: IlqrSchedule
    jacobians: Jacobians
    riccati: Riccati
    rows: Matrix  # the nominal trajectory, led by the row before it; the Problem's `nominal` is a view of it
    gains: Matrix  # (steps * controls, columns): K and k, as in riccati.py
    gained_steps: int  # those that have gains
    regularised: Vector  # by dof: 0 for a wheel, whose angle is large and of no account, else 1
    deviation: Vector  # scratch: x' - x, and alpha
    roots: Vector  # scratch, by error: of W
    weighted: Matrix  # scratch (rows of a Jacobian, errors)


class IlqrProblem(RobotProblem):
    ilqr: Ilqr


def fits_ilqr(layout: Layout, steps: int, errors: int) -> bool:
    size = layout.tangent_size + layout.controls
    entries = steps * size * (layout.tangent_size + errors)
    return steps > 1 and size + len(layout.limited) <= MOST_SIZE and entries <= MOST_ENTRIES


def new_ilqr(model: mujoco.MjModel, data: mujoco.MjData, problem: RobotProblem, worker: int) -> Ilqr:
    inputs, layout, steps, errors = problem.inputs, problem.layout, len(problem.nominal), len(problem.costs.errors)
    steering, controls = np.zeros((model.nu, layout.tangent_size)), np.flatnonzero(inputs.steered)
    steering[controls, inputs.dof[controls]] = -inputs.stiffness[controls]
    steering[controls, model.nv + inputs.dof[controls]] = -inputs.damping[controls]
    wheels = (model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE) & ~model.jnt_limited
    riccati = new_riccati(steering, layout.limited)
    return Ilqr(
        schedule=new_schedule(worker),
        jacobians=new_jacobians(model, data, layout, steps, errors),
        riccati=riccati,
        rows=np.zeros((steps + 1, layout.row_size)),
        gains=np.zeros((steps * model.nu, len(riccati.value))),
        regularised=~wheels[model.dof_jntid],
        deviation=np.zeros(len(riccati.value)),
        roots=np.zeros(errors),
        weighted=np.zeros((layout.tangent_size + model.nu, errors)),
    )
