"""Predictive sampling on raw controls, as a baseline that shares only the planning model and the costs."""

import math

import mujoco
import numpy as np

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.physics.capi import INTEGRATION, mj_step1, mj_step2
from pmda_ros.physics.collision.sweep import begin_sweep
from pmda_ros.physics.stability import has_blown_up, step_stably
from pmda_ros.physics.state_calls import mj_copyState
from pmda_ros.physics.workers import Workers
from pmda_ros.sim.episode import Recorder
from pmda_ros.tasks.costs.kernel import Costs, step_cost
from pmda_ros.tasks.task import Task, load_task

KNOTS = 5
RADII = 0.03, 1.5  # in half-ranges; each sample draws one, log-uniformly


class OpenLoop(Record):
    model: int
    data: int
    source: int  # the mjData to start from
    costs: Costs
    terminal_steps: float
    ctrl: Vector
    ctrls: Matrix  # (steps, nu)
    total: float


@Callback
def _roll_out(job: OpenLoop) -> None:
    mj_copyState(job.model, job.source, job.data, INTEGRATION)
    mj_step1(job.model, job.data)
    if len(job.costs.distances.forbidden):
        begin_sweep(job.costs.sweep)
    job.total = cost = 0.0
    for step in range(len(job.ctrls)):
        copy(job.ctrl, job.ctrls[step])
        mj_step2(job.model, job.data)
        mj_step1(job.model, job.data)
        cost, on_the_way = step_cost(job.costs, len(job.ctrls) + job.terminal_steps - step)
        job.total += cost + on_the_way
    job.total += job.terminal_steps * cost


class PlainSampler:
    """The plan is a linear spline. The last one competes with Gaussian changes to its knots, and the best wins."""

    def __init__(self, task: Task, seed: int) -> None:
        model, self._limits = task.planning_model, task.limits
        self._data, self._random = mujoco.MjData(model), np.random.default_rng(seed)
        self._times = np.linspace(0, task.spec.horizon, KNOTS)
        self._to_steps = self._weights((np.arange(horizon_steps(task)) + 0.5) * model.opt.timestep)
        self._knots, self._planned_at = np.tile(task.start(seed).ctrl, (KNOTS, 1)), 0.0
        self._job = OpenLoop(
            model=model._address,
            data=self._data._address,
            costs=task.costs.bind(model, self._data, task.limits),
            terminal_steps=task.spec.terminal / model.opt.timestep,
            ctrl=self._data.ctrl,
        )
        self._workers = Workers(_roll_out, [self._job])

    def plan(self, data: mujoco.MjData, rollouts: int) -> float:
        """Return the new plan's mean cost per step."""
        low, high, self._job.source = self._limits.low, self._limits.high, data._address
        last = self._weights(data.time - self._planned_at + self._times) @ self._knots
        radii = np.exp(self._random.uniform(math.log(RADII[0]), math.log(RADII[1]), (rollouts, 1, 1)))
        changes = radii * (high - low) / 2 * self._random.normal(size=(rollouts, *last.shape))
        changes[0] = 0.0
        samples = np.clip(last + changes, low, high)
        costs = [self._cost(sample) for sample in samples]
        self._knots, self._planned_at = samples[np.argmin(costs)], data.time
        return float(min(costs) / (len(self._to_steps) + self._job.terminal_steps))

    def action(self, time: float) -> Vector:
        return np.asarray(self._weights(np.array([time - self._planned_at]))[0] @ self._knots)

    def _weights(self, times: Vector) -> Matrix:
        return np.transpose([np.interp(times, self._times, knot) for knot in np.eye(KNOTS)])

    def _cost(self, knots: Matrix) -> float:
        self._job.ctrls = self._to_steps @ knots
        if self._workers.run() and not has_blown_up(self._data) and math.isfinite(self._job.total):
            return self._job.total
        mujoco.mj_resetData(self._data.model, self._data)
        return math.inf


def plain_cost(task: str, digest: str, rollouts: int, seconds: float, seed: int) -> Row:
    """One closed loop. The task's `digest` only tells stored rows apart."""
    loaded = load_task(task)
    sampler, data, recorder = PlainSampler(loaded, seed), loaded.start(seed), Recorder(loaded)
    half_step, due = loaded.model.opt.timestep / 2, 0.0
    recorder.sample(data)
    while data.time < seconds - half_step:
        if data.time > due - half_step:
            sampler.plan(data, rollouts)
            due += loaded.spec.period
        data.ctrl[:] = sampler.action(data.time + half_step)
        step_stably(loaded.model, data)
        recorder.sample(data)
    episode = recorder.finish("plain")
    return {"cost": episode.summary()["mean_cost"], "success": episode.success}
