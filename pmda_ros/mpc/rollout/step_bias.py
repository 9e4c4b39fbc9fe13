"""The error of a coarse step in how far an arm goes while it brakes.

MuJoCo moves each joint at the speed that it has at a step's end. So an arm that brakes from the speed v stops short of
the real one by v × step / 2: at 3 m/s and 20 ms that is 30 mm, which is more than the usual margin.
"""

import mujoco
import numpy as np

from pmda_ros.native.record import Ints, Record
from pmda_ros.physics.couplings import followers
from pmda_ros.tasks.task import Task


class StepBias(Record):
    places: Ints  # in qpos
    dofs: Ints
    seconds: float  # see `bias_seconds`


def step_bias(task: Task) -> StepBias:
    """It is for the joints of arms that torques alone drive, if there is a contact to keep from.

    A servo makes up for the error by itself. What stands on passive joints would be moved into its floor.
    """
    model, actuators = task.model, task.actuators
    motors = actuators.joint[np.array(actuators.kind) == "effort"]
    servos = actuators.joint[np.array(actuators.kind) != "effort"]
    others = ~np.isin(model.dof_jntid, [*motors, *followers(model)]) | np.isin(model.dof_jntid, servos)
    dofs = np.flatnonzero(~np.isin(model.dof_treeid, model.dof_treeid[others]) & (len(task.limits.forbidden) > 0))
    seconds = bias_seconds(model, task.planning_model.opt.timestep)
    return StepBias(places=model.jnt_qposadr[model.dof_jntid[dofs]], dofs=dofs, seconds=seconds)


def bias_seconds(model: mujoco.MjModel, step: float) -> float:
    """Return the time for which a change of speed counts too early, at this step as against the model's own."""
    return float(max(step - model.opt.timestep, 0.0) / 2)
