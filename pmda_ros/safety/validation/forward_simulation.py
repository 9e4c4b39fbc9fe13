"""What the model does under given commands, for the checks."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.mpc.plan import Plan, SentCommands, ctrls_in_effect
from pmda_ros.mpc.rollout.step_bias import StepBias, bias_seconds, step_bias
from pmda_ros.native.basics import copy as copy_vector
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import IntMatrix, Matrix, Record, Vector
from pmda_ros.physics.capi import mj_step1, mj_step2
from pmda_ros.physics.collision.distances import new_distances
from pmda_ros.physics.collision.sweep import TOUCH, Sweep, begin_sweep, least_distance, new_sweep, sweep_step
from pmda_ros.physics.moving_bodies import MovingBodies, extrapolate, moving_bodies
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.physics.workers import Workers
from pmda_ros.tasks.task import Task

NO_PAIRS = np.zeros((0, 2), np.int64)
USUAL_STEPS = 64


class Touch(NamedTuple):
    """A forbidden pair at the moment of a step when it is deepest in contact."""

    pair: tuple[int, int]  # geoms
    gap: float
    qpos: Vector
    mocap_pos: Matrix


class Playback(Record):
    model: int
    data: int
    sweep: Sweep
    timestep: float
    bias: StepBias
    ctrls: Matrix  # a row for each step since the start
    states: Matrix  # qpos and qvel at the start, and after each step
    done: int  # steps since the start
    due: int
    touching: bool
    bodies: MovingBodies
    qpos: Vector
    qvel: Vector
    ctrl: Vector


@Callback
def _play(job: Playback) -> None:
    """Go on until all steps are done, or a forbidden pair touches during one. With none due, look at the start."""
    stepping = job.done < job.due
    while True:
        if stepping:
            copy_vector(job.ctrl, job.ctrls[job.done])
            mj_step2(job.model, job.data)
            qvel_before = job.states[job.done, len(job.qpos) :]
            for joint in range(len(job.bias.dofs)):
                dof = job.bias.dofs[joint]
                job.qpos[job.bias.places[joint]] -= job.bias.seconds * (job.qvel[dof] - qvel_before[dof])
            extrapolate(job.bodies, job.timestep)
            job.done += 1
        mj_step1(job.model, job.data)
        copy_vector(job.states[job.done], job.qpos)
        copy_vector(job.states[job.done, len(job.qpos) :], job.qvel)
        if stepping:
            sweep_step(job.sweep)
        else:
            begin_sweep(job.sweep)
        job.touching = least_distance(job.sweep) < TOUCH
        if job.touching or job.done == job.due:
            return


class ForwardSimulation:
    def __init__(self, task: Task, forbidden: IntMatrix = NO_PAIRS) -> None:
        self.model = model = copy.copy(task.planning_model)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        self.data = data = mujoco.MjData(model)
        distances = new_distances(model, data, forbidden, np.full(len(forbidden), TOUCH))
        self._true_model = task.model
        self._job = Playback(
            model=model._address,
            data=data._address,
            sweep=new_sweep(model, data, distances),
            bias=step_bias(task),
            ctrls=np.zeros((USUAL_STEPS, model.nu)),
            states=np.zeros((USUAL_STEPS + 1, model.nq + model.nv)),
            bodies=moving_bodies(data, np.zeros((model.nmocap, 3))),
            **{name: getattr(data, name) for name in ("qpos", "qvel", "ctrl")},
        )
        self._workers = Workers(_play, [self._job])

    @property
    def states(self) -> Matrix:
        """qpos and qvel, at the start and after each step since."""
        return self._job.states[: self._job.done + 1]

    def start(
        self, measured: mujoco.MjData, compensation: Vector | float, mocap_velocity: Matrix | None = None
    ) -> list[Touch]:
        """Return the forbidden pairs that are in touch. `compensation` is the force that the model is known to lack."""
        job = self._job
        copy_state(measured, self.model, self.data)
        self.data.qfrc_applied[:] = compensation
        if self.model.nmocap:
            job.bodies.velocity[:] = 0.0 if mocap_velocity is None else np.ravel(mocap_velocity)
        job.done = job.due = 0
        return self._run()

    def touches(
        self, until: float, longest_step: float, sent: SentCommands | None, plan: Plan | None = None
    ) -> Iterator[list[Touch]]:
        """Play on, pausing after each step in which forbidden pairs touch, be it only on the way.

        Where `sent` gives None the plan acts, and without a plan the last ctrl holds.
        """
        job, began = self._job, self.data.time
        count = math.ceil((until - began) / longest_step - 1e-6)
        if count <= 0:
            return
        self.model.opt.timestep = job.timestep = step = (until - began) / count
        job.bias.seconds = bias_seconds(self._true_model, step)
        job.due = due = job.done + count
        if (lacking := due - len(job.ctrls)) > 0:
            job.ctrls, job.states = (np.pad(rows, ((0, lacking), (0, 0))) for rows in (job.ctrls, job.states))
        ctrls_in_effect(job.ctrls[job.done : due], began + step / 2, step, sent, job.ctrl if plan is None else plan)
        while job.done < due:
            if touches := self._run():
                yield touches

    def _run(self) -> list[Touch]:
        if not self._workers.run():
            mujoco.mj_resetData(self.model, self.data)  # an error leaves its stack in use
            raise mujoco.FatalError(self._workers.last_error)
        if not self._job.touching:
            return []
        sweep = self._job.sweep
        near = sweep.distances.near[: sweep.distances.near_count]
        return [self._touch(pair) for pair in near[sweep.closest[near] < TOUCH]]

    def _touch(self, pair: int) -> Touch:
        sweep, qpos, mocap_pos = self._job.sweep, self.data.qpos.copy(), self.data.mocap_pos.copy()
        if back := sweep.when[pair] - 1.0:
            mujoco.mj_integratePos(self.model, qpos, sweep.change, back)
            mocap_pos += back * sweep.shift.reshape(-1, 3)
        first, second = sweep.distances.forbidden[pair].tolist()
        return Touch((first, second), float(sweep.closest[pair]), qpos, mocap_pos)
