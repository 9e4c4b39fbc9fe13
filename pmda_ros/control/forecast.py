"""What the model does under given commands, for the checks."""

import copy
import math
from collections.abc import Iterator

import mujoco
import numpy as np

from pmda_ros.control.plan import Plan, SentCommands, ctrls_in_effect
from pmda_ros.native.basics import copy as copy_vector
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import IntMatrix, Matrix, Record, Vector
from pmda_ros.physics.gaps import Gaps, margin_violation, new_gaps
from pmda_ros.physics.library import mj_step1, mj_step2
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.physics.workers import Workers
from pmda_ros.tasks.task import Task

TOUCH = 1e-4  # metres
NO_PAIRS = np.zeros((0, 2), np.int64)
USUAL_STEPS = 64


class Playback(Record):
    model: int
    data: int
    gaps: Gaps
    timestep: float
    ctrls: Matrix  # a row for each step since the start
    states: Matrix  # qpos and qvel at the start, and after each step
    done: int  # steps since the start
    due: int
    touching: bool
    mocap_velocity: Vector
    qpos: Vector
    qvel: Vector
    ctrl: Vector
    mocap_pos: Vector


@Callback
def _play(job: Playback) -> None:
    """Go on until all steps are done, or one ends with a forbidden pair in touch. With none due, look at the start."""
    while True:
        if job.done < job.due:
            copy_vector(job.ctrl, job.ctrls[job.done])
            mj_step2(job.model, job.data)
            for axis in range(len(job.mocap_pos)):
                job.mocap_pos[axis] += job.timestep * job.mocap_velocity[axis]
            job.done += 1
        mj_step1(job.model, job.data)
        copy_vector(job.states[job.done], job.qpos)
        copy_vector(job.states[job.done, len(job.qpos) :], job.qvel)
        job.touching = margin_violation(job.gaps) != 0.0
        if job.touching or job.done == job.due:
            return


class Forecast:
    def __init__(self, task: Task, forbidden: IntMatrix = NO_PAIRS) -> None:
        self.model = model = copy.copy(task.planning_model)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        self.data = data = mujoco.MjData(model)
        self.gaps = new_gaps(model, data, forbidden, np.full(len(forbidden), TOUCH))
        self._job = Playback(
            model=model._address,
            data=data._address,
            gaps=self.gaps,
            ctrls=np.zeros((USUAL_STEPS, model.nu)),
            states=np.zeros((USUAL_STEPS + 1, model.nq + model.nv)),
            mocap_velocity=np.zeros(3 * model.nmocap),
            mocap_pos=data.mocap_pos.reshape(-1),
            **{name: getattr(data, name) for name in ("qpos", "qvel", "ctrl")},
        )
        self._workers = Workers(_play, [self._job])

    @property
    def states(self) -> Matrix:
        """qpos and qvel, at the start and after each step since."""
        return self._job.states[: self._job.done + 1]

    def start(
        self, measured: mujoco.MjData, compensation: Vector | float, mocap_velocity: Matrix | None = None
    ) -> bool:
        """Return whether a forbidden pair is in touch. `compensation` is the force that the model is known to lack."""
        job = self._job
        copy_state(measured, self.model, self.data)
        self.data.qfrc_applied[:] = compensation
        if self.model.nmocap:
            job.mocap_velocity[:] = 0.0 if mocap_velocity is None else np.ravel(mocap_velocity)
        job.done = job.due = 0
        return self._run()

    def touches(
        self, until: float, longest_step: float, sent: SentCommands | None, plan: Plan | None = None
    ) -> Iterator[None]:
        """Play on, pausing after each step that ends with a forbidden pair in touch.

        Where `sent` gives None the plan acts, and without a plan the last ctrl holds.
        """
        job, began = self._job, self.data.time
        count = math.ceil((until - began) / longest_step - 1e-6)
        if count <= 0:
            return
        self.model.opt.timestep = job.timestep = step = (until - began) / count
        job.due = due = job.done + count
        if (lacking := due - len(job.ctrls)) > 0:
            job.ctrls, job.states = (np.pad(rows, ((0, lacking), (0, 0))) for rows in (job.ctrls, job.states))
        ctrls_in_effect(job.ctrls[job.done : due], began + step / 2, step, sent, job.ctrl if plan is None else plan)
        while job.done < due:
            if self._run():
                yield

    def _run(self) -> bool:
        if not self._workers.run():
            mujoco.mj_resetData(self.model, self.data)  # an error leaves its stack in use
            raise mujoco.FatalError(self._workers.last_error)
        return bool(self._job.touching)
