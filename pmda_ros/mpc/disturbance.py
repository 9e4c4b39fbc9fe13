"""The disturbance observer: how the robot differs from its model, from what it did between two plans.

The force that would explain the difference is taken to last: a payload, friction, wrong masses. A servo that is far
behind its setpoint is more likely being slowed, as by a speed slider, so the plans slow down too.
"""

import copy
import math

import mujoco
import numpy as np

from pmda_ros.errors import PlanningError
from pmda_ros.mpc.plan import Plan, SentCommands, ctrls_in_effect
from pmda_ros.mpc.rollout.parameterisation import SETPOINT_RATE, Parameterisation
from pmda_ros.native.basics import clip
from pmda_ros.native.basics import copy as copy_vector
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import IntMatrix, Ints, Matrix, Record, Vector
from pmda_ros.physics.actuators import USUAL_ACCELERATION
from pmda_ros.physics.capi import INTEGRATION, mj_mulM
from pmda_ros.physics.state_calls import mj_copyState, mj_differentiatePos, mj_forward, mj_integratePos
from pmda_ros.physics.workers import Workers
from pmda_ros.tasks.task import Task

MEMORY_SECONDS = 0.2
LONGEST_INTERVAL = 0.25  # seconds; over more, the mean of two states says little about the motion between them
TOLERATED_LAG = 0.03  # seconds at full speed
PACE_RATE = 4.0  # 1/s, at twice the tolerated lag or at none
LEAST_PACE = 0.1
NO_CONTACTS = np.zeros((0, 2), np.int64)


class Comparison(Record):
    model: int
    data: int  # the state half way
    source: int  # the measured mjData
    interval: float  # since the last state; 0 if there is none to compare with
    ctrls: Matrix  # (2, nu): in each half of the interval
    last_qpos: Vector
    last_qvel: Vector
    acceleration: Vector  # scratch (nv,)
    change: Vector
    residual: Vector  # the force that would explain the last interval
    force: Vector
    bound: Vector
    lag_per_force: Vector  # in tolerated lags
    pace: float
    inputs: Parameterisation
    top_speeds: Vector  # (nu,)
    may_touch: bool  # then Python has to hand over the contacts
    no_contacts: IntMatrix
    geom_tree: Ints
    dof_tree: Ints
    qpos: Vector
    qvel: Vector
    qacc: Vector
    ctrl: Vector


@compiled
def _set_pace(job: Comparison, pace: float) -> None:
    job.pace, inputs = pace, job.inputs
    for control in range(len(job.top_speeds)):
        if inputs.mode[control] == SETPOINT_RATE:
            speed = pace * job.top_speeds[control]
            inputs.input_low[control], inputs.input_high[control] = -speed, speed


@compiled
def _learn(job: Comparison, contacts: IntMatrix) -> None:
    for residual in job.residual:
        if not math.isfinite(residual):
            return
    share, lag = min(job.interval / MEMORY_SECONDS, 1.0), 0.0
    for dof in range(len(job.force)):
        residual = job.residual[dof]
        for contact in range(len(contacts)):  # a contact's force is too sharp to be judged from a mean state
            if job.dof_tree[dof] in (job.geom_tree[contacts[contact, 0]], job.geom_tree[contacts[contact, 1]]):
                residual = 0.0
        job.force[dof] = clip(job.force[dof] + share * (residual - job.force[dof]), -job.bound[dof], job.bound[dof])
        lag = max(lag, abs(residual * job.lag_per_force[dof]))
    _set_pace(job, clip(job.pace * math.exp(PACE_RATE * job.interval * (1 - min(lag, 4.0))), LEAST_PACE, 1.0))


@Callback
def _compare(job: Comparison) -> None:
    mj_copyState(job.model, job.source, job.data, INTEGRATION)
    mj_differentiatePos(job.model, job.change.ctypes.data, 1.0, job.qpos.ctypes.data, job.last_qpos.ctypes.data)
    copy_vector(job.last_qpos, job.qpos)
    for dof in range(len(job.qvel)):
        last, job.last_qvel[dof] = job.last_qvel[dof], job.qvel[dof]
        job.acceleration[dof] = (job.qvel[dof] - last) / job.interval
        job.qvel[dof] = 0.5 * (job.qvel[dof] + last)
    if not job.interval:
        return
    mj_integratePos(job.model, job.qpos.ctypes.data, job.change.ctypes.data, 0.5)
    for control in range(len(job.ctrl)):
        job.ctrl[control] = 0.5 * (job.ctrls[0, control] + job.ctrls[1, control])
    mj_forward(job.model, job.data)
    for dof in range(len(job.qvel)):
        job.acceleration[dof] -= job.qacc[dof]
    mj_mulM(job.model, job.data, job.residual.ctypes.data, job.acceleration.ctypes.data)
    if not job.may_touch:
        _learn(job, job.no_contacts)


class DisturbanceObserver:
    """It keeps the inputs' speed limits at its pace."""

    def __init__(self, task: Task, inputs: Parameterisation) -> None:
        self._model = model = copy.copy(task.planning_model)
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST  # `discrete` gives no instant's acceleration
        bound, lag_per_force = task.spec.compensation * _strengths(task), np.zeros(model.nv)
        self.force = np.zeros(model.nv)  # to add to qfrc_applied
        for control in np.flatnonzero((inputs.mode == SETPOINT_RATE) & (task.actuators.joint >= 0)).tolist():
            # Without its force limit, the force of a servo tells its distance from the setpoint.
            model.jnt_actfrclimited[task.actuators.joint[control]] = False
            model.actuator_forcelimited[task.actuators.actuator[control]] = False
            speed = inputs.input_high[control] * abs(task.actuators.unit[control])
            if (stiffness := task.actuators.stiffness[control]) > 0:
                lag_per_force[inputs.dof[control]] = 1 / (stiffness * speed * TOLERATED_LAG)
        self.active = bool(bound.any() or lag_per_force.any())
        self._middle, self._ctrls, self._last_time = mujoco.MjData(model), np.zeros((2, model.nu)), math.inf
        self._job = Comparison(
            model=model._address,
            data=self._middle._address,
            ctrls=self._ctrls,
            last_qpos=model.qpos0.copy(),
            force=self.force,
            bound=bound,
            lag_per_force=lag_per_force,
            inputs=inputs,
            top_speeds=inputs.input_high.copy(),
            may_touch=not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT,
            no_contacts=NO_CONTACTS,
            geom_tree=model.body_treeid[model.geom_bodyid],
            dof_tree=model.dof_treeid,
            **{name: np.zeros(model.nv) for name in ("last_qvel", "acceleration", "change", "residual")},
            **{name: getattr(self._middle, name) for name in ("qpos", "qvel", "qacc", "ctrl")},
        )
        self._workers = Workers(_compare, [self._job])
        _learn(self._job, NO_CONTACTS)  # loads the compiled code
        self.reset()

    @property
    def pace(self) -> float:
        """The share of their speed limits that setpoints may use."""
        return self._job.pace

    def reset(self) -> None:
        self.force[:], self._last_time = 0.0, math.inf
        _set_pace(self._job, 1.0)
        mujoco.mj_resetData(self._model, self._middle)  # an error leaves its stack in use

    def observe(self, source: int, now: float, sent: SentCommands | None, last: Plan) -> None:
        """Compare the motion up to the mjData at `source` with the model's, at the state half way."""
        job, interval, self._last_time = self._job, now - self._last_time, now
        if not interval:
            return
        if 0 < interval <= LONGEST_INTERVAL:
            ctrls_in_effect(self._ctrls, now - 0.75 * interval, 0.5 * interval, sent, last)
        else:
            interval = 0.0
        job.source, job.interval = source, interval
        if not self._workers.run():
            raise PlanningError(f"MuJoCo failed on the state: {' '.join(self._workers.last_error.split())}")
        if interval and job.may_touch:
            _learn(job, self._middle.contact.geom.astype(np.int64, "C") if self._middle.ncon else NO_CONTACTS)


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
