"""How the robot differs from its model, from what it did between two plans.

The force that would explain the difference is taken to last: a payload, friction, wrong masses. A servo that is far
behind its setpoint is more likely being slowed, as by a speed slider, so the plans slow down too.
"""

import copy
import math
from collections.abc import Callable

import mujoco
import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import USUAL_ACCELERATION
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.tasks.channels import SETPOINT_RATE, Channels, servo_stiffness
from pmda_ros.tasks.task import Task

MEMORY_SECONDS = 0.2
LONGEST_INTERVAL = 0.25  # seconds; over more, the mean of two states says little about the motion between them
TOLERATED_LAG = 0.03  # seconds at full speed
PACE_RATE = 4.0  # 1/s, at twice the tolerated lag or at none
LEAST_PACE = 0.1


class Mismatch:
    def __init__(self, task: Task, channels: Channels) -> None:
        self._model = model = copy.copy(task.planning_model)
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST  # `discrete` gives no instant's acceleration
        self._bound = task.spec.compensation * _strengths(task)
        self.force = np.zeros(model.nv)  # to add to qfrc_applied
        self.pace = 1.0  # the share of their speed limits that setpoints may use
        self._lag_per_force = np.zeros(model.nv)  # in tolerated lags
        for control in np.flatnonzero((channels.mode == SETPOINT_RATE) & (task.actuators.joint >= 0)).tolist():
            # Without its force limit, the force of a servo tells its distance from the setpoint.
            model.jnt_actfrclimited[task.actuators.joint[control]] = False
            model.actuator_forcelimited[task.actuators.actuator[control]] = False
            speed = channels.input_high[control] * abs(task.actuators.unit[control])
            if (stiffness := servo_stiffness(task, control)) > 0:
                self._lag_per_force[channels.dof[control]] = 1 / (stiffness * speed * TOLERATED_LAG)
        self.active = bool(self._bound.any() or self._lag_per_force.any())
        self._middle, self._change, self._residual = mujoco.MjData(model), np.zeros(model.nv), np.zeros(model.nv)
        self._geom_tree = model.body_treeid[model.geom_bodyid]
        self._last: tuple[float, Vector, Vector] | None = None

    def reset(self) -> None:
        self.force[:], self.pace, self._last = 0.0, 1.0, None
        mujoco.mj_resetData(self._model, self._middle)  # an error leaves its stack in use

    def observe(self, data: mujoco.MjData, ctrl_at: Callable[[float], Vector]) -> None:
        """Compare the motion since the last call with the model's, at the state half way."""
        last, now = self._last, data.time
        if last and now == last[0]:
            return
        self._last = (now, data.qpos.copy(), data.qvel.copy())
        if not last or not 0 < now - last[0] <= LONGEST_INTERVAL:
            return
        model, middle, residual, interval = self._model, self._middle, self._residual, now - last[0]
        copy_state(data, model, middle)
        mujoco.mj_differentiatePos(model, self._change, 1.0, data.qpos, last[1])
        mujoco.mj_integratePos(model, middle.qpos, self._change, 0.5)
        middle.qvel = 0.5 * (data.qvel + last[2])
        middle.ctrl = 0.5 * (ctrl_at(now - 0.25 * interval) + ctrl_at(now - 0.75 * interval))
        mujoco.mj_forward(model, middle)
        mujoco.mj_mulM(model, middle, residual, (data.qvel - last[2]) / interval - middle.qacc)
        if not math.isfinite(residual.sum()):
            return
        if middle.ncon:  # a contact's force is too sharp to be judged from a mean state
            touching = np.zeros(model.ntree + 1, bool)
            touching[self._geom_tree[middle.contact.geom]] = True
            residual[touching[model.dof_treeid]] = 0.0
        self.force += min(interval / MEMORY_SECONDS, 1.0) * (residual - self.force)
        np.clip(self.force, -self._bound, self._bound, out=self.force)
        lag = min(np.abs(residual * self._lag_per_force).max(), 4.0)
        self.pace = min(max(self.pace * math.exp(PACE_RATE * interval * (1 - lag)), LEAST_PACE), 1.0)


def _strengths(task: Task) -> Vector:
    """Return by degree of freedom the force that the robot has, or 0 where a steady error cannot be told apart.

    That leaves robots whose every joint is driven, and single driven bodies, such as a drone.
    """
    model, actuators, strength = task.model, task.actuators, np.zeros(task.model.nv)
    for control, joint in enumerate(actuators.joint):
        if joint < 0:
            continue
        dof, actuator = model.jnt_dofadr[joint], actuators.actuator[control]
        if actuators.kind[control] == "effort":
            strength[dof] = max(-task.limits.low[control], task.limits.high[control]) * abs(actuators.unit[control])
        elif model.jnt_actfrclimited[joint]:
            strength[dof] = np.abs(model.jnt_actfrcrange[joint]).max()
        elif model.actuator_forcelimited[actuator]:
            gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
            strength[dof] = np.abs(model.actuator_forcerange[actuator] * gear).max()
        else:
            strength[dof] = model.dof_M0[dof] * USUAL_ACCELERATION
    tied = np.isin(model.dof_jntid, model.eq_obj1id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT])
    strength[np.isin(model.dof_treeid, model.dof_treeid[(strength == 0) & ~tied])] = 0.0
    thrusters = model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_SITE, 0]
    for body in model.body_weldid[model.site_bodyid[thrusters]]:
        dofs = model.dof_treeid == model.body_treeid[body]
        if model.body_dofnum[body] == dofs.sum() == 6:
            strength[dofs] = model.dof_M0[dofs] * USUAL_ACCELERATION
    return strength
