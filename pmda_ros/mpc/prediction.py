"""The state in which a plan will take over, from the commands that act until then."""

import copy
import math

import mujoco
import numpy as np

from pmda_ros.errors import PlanningError
from pmda_ros.mpc.plan import Plan, SentCommands, ctrls_in_effect
from pmda_ros.native.basics import copy as copy_vector
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.physics.capi import INTEGRATION, mj_step
from pmda_ros.physics.moving_bodies import MovingBodies, extrapolate, moving_bodies
from pmda_ros.physics.state_calls import mj_copyState
from pmda_ros.physics.workers import Workers
from pmda_ros.tasks.task import Task

REFINEMENT = 4  # prediction steps per planning step, at most


class Prediction(Record):
    model: int
    data: int
    source: int  # the measured mjData
    delay: float
    ctrls: Matrix  # (steps, nu)
    extra_force: Vector
    bodies: MovingBodies
    applied: Vector  # scratch (nv,)
    ctrl: Vector
    qfrc_applied: Vector


@Callback
def _predict(job: Prediction) -> None:
    mj_copyState(job.model, job.source, job.data, INTEGRATION)
    copy_vector(job.applied, job.qfrc_applied)
    for dof in range(len(job.applied)):
        job.qfrc_applied[dof] += job.extra_force[dof]
    for step in range(len(job.ctrls)):
        copy_vector(job.ctrl, job.ctrls[step])
        mj_step(job.model, job.data)
    copy_vector(job.qfrc_applied, job.applied)  # the search adds the extra force itself
    extrapolate(job.bodies, job.delay)


class Predictor:
    """The caller keeps `extra_force` and `mocap_velocity` current, in place."""

    def __init__(self, task: Task, extra_force: Vector, mocap_velocity: Matrix) -> None:
        self._model = model = copy.copy(task.planning_model)
        self._options = model.opt
        self._finest = max(task.model.opt.timestep, model.opt.timestep / REFINEMENT)
        self.data = data = mujoco.MjData(model)
        self._ctrls = np.zeros((0, model.nu))
        self._job = Prediction(
            model=model._address,
            data=data._address,
            extra_force=extra_force,
            bodies=moving_bodies(data, mocap_velocity),
            applied=np.zeros(model.nv),
            ctrl=data.ctrl,
            qfrc_applied=data.qfrc_applied,
        )
        self.workers = Workers(_predict, [self._job], timed=True)

    def predict(self, source: int, now: float, delay: float, sent: SentCommands | None, last: Plan) -> int:
        """Take the address of the measured mjData, and return that of the predicted one."""
        job, count = self._job, math.ceil(delay / self._finest - 1e-6) or 1
        if count != len(self._ctrls):
            job.ctrls = self._ctrls = np.empty((count, self._model.nu))
        self._options.timestep = step = delay / count
        job.source, job.delay = source, delay
        ctrls_in_effect(self._ctrls, now + step / 2, step, sent, last)
        if not self.workers.run():
            mujoco.mj_resetData(self._model, self.data)
            raise PlanningError(f"MuJoCo failed while predicting across the delay: {self.workers.last_error}")
        return job.data
