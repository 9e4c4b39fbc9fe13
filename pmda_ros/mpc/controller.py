"""The receding-horizon controller."""

import logging
import math
import threading
import time
from typing import Any, Self

import mujoco
import numpy as np

from pmda_ros.errors import InputError, PlanningError
from pmda_ros.mpc.disturbance import DisturbanceObserver
from pmda_ros.mpc.plan import Plan, Schedule, SentCommands
from pmda_ros.mpc.prediction import Predictor
from pmda_ros.mpc.robot_search import RobotSearch, usable_settings
from pmda_ros.mpc.rollout.layout import constant_rows
from pmda_ros.mpc.rollout.parameterisation import DIRECT, JOINT_VELOCITY, SETPOINT_RATE, horizon_steps, parameterise
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.capi import INTEGRATION
from pmda_ros.search.engine.loop import UNLIMITED
from pmda_ros.search.engine.parallel import thread_count
from pmda_ros.search.registry import PlannerSettings
from pmda_ros.tasks.objective import Objective
from pmda_ros.tasks.task import Task

__all__ = ["Controller", "PlanningError"]

DEADLINE_SHARE = 0.85  # of the period, by default
WRAP_UP_SECONDS = 40e-6  # kept back from the search, for building the Plan

logger = logging.getLogger("pmda_ros.controller")


def too_few_steps(task: Task, steps: int, threads: int) -> str:
    """Return why a budget of steps leaves no search, or nothing."""
    noise = task.spec.noise
    antithetic = (noise.ctrl > 0 or noise.qvel > 0) and task.spec.planner.variant != "paper"
    rollout = horizon_steps(task) * (3 if antithetic else 1)
    if steps >= (least := 2 * rollout * threads):
        return ""
    return (
        f"steps: {steps} is too few to search, so the robot may not move. A rollout takes {rollout} steps, and the "
        f"first on each of {threads} thread(s) only replays the last plan. Give at least {least}, better {10 * least}"
    )


def _require_finite(data: mujoco.MjData) -> None:
    for field in ("qpos", "qvel", "act", "mocap_pos", "mocap_quat", "qfrc_applied", "xfrc_applied"):
        if not np.isfinite(getattr(data, field)).all():
            raise PlanningError(f"the state is not finite, in data.{field}") from None


class Controller:
    """Plans for a task, each time starting from its last plan.

    One thread at a time calls `plan`. `set_planner`, `set_cost` and `reset` may come from any thread, and act on the
    next plan.
    """

    def __init__(
        self,
        task: Task,
        planner: str | None = None,
        seed: int = 0,
        threads: int | None = None,
        *,
        objective: Objective | None = None,
    ) -> None:
        if seed < 0:
            raise InputError(f"seed: should not be negative, not {seed}")
        self.task, self._seed, self._horizon = task, seed, task.spec.horizon
        self._settings = usable_settings(task, planner)
        model = task.planning_model
        self._inputs, self._threads = parameterise(task), thread_count(threads)
        self._ramped = self._inputs.mode == SETPOINT_RATE
        self._disturbance, self._mocap_velocity = DisturbanceObserver(task, self._inputs), np.zeros((model.nmocap, 3))
        self._planner = self._new_planner(self._settings)
        self.objective, self._planning = objective or Objective(task), threading.Lock()
        self._checked_steps: int | None = None
        self._predictor = Predictor(task, self._disturbance.force, self._mocap_velocity)
        self._last, self._retired_cpu_seconds = Plan((), 0.0, 0, 0, 0.0), 0.0
        self._planned_at, self._resetting, self._checked_model = 0.0, False, task.model
        # Compile now what would otherwise be compiled within the first deadline.
        rows = np.zeros((2, self._planner.layout.row_size))
        Plan((Schedule(0.0, 1.0, rows, self._ramped),), 0.0, 0, 0, 0.0).action(0.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._planner.close()

    @property
    def planner(self) -> str:
        return self._settings.name

    @property
    def compensation(self) -> Vector:
        """The force, by degree of freedom, that plans add to the model to match the robot."""
        return self._disturbance.force.copy()

    @property
    def pace(self) -> float:
        """The share of the speed limits that plans use; below 1 while the robot lags its setpoints."""
        return self._disturbance.pace

    @property
    def cpu_seconds(self) -> tuple[float, float]:
        """The CPU time so far inside the compiled search, on all threads, and in predicting across delays."""
        return self._retired_cpu_seconds + self._planner.cpu_seconds, self._predictor.workers.cpu_seconds

    def set_planner(self, name: str) -> None:
        """Swap the planner. It carries on from the present plan."""
        self._settings = usable_settings(self.task, name)

    def set_cost(self, name: str, weight: float | None = None, target: Any = None) -> None:
        self.objective.set_cost(name, weight, target)

    def reset(self) -> None:
        """Forget the last plan, so that the next starts from holding the pose."""
        self._resetting = True

    def plan(
        self,
        data: mujoco.MjData,
        deadline: float | None = None,
        steps: int | None = None,
        delay: float = 0.0,
        sent: SentCommands | None = None,
        mocap_velocity: Matrix | None = None,
    ) -> Plan:
        """Search for `deadline` seconds from now, or for `steps` physics steps; by default, most of the period.

        The plan takes over `delay` seconds after `data.time`. Until then the robot is taken to follow `sent`, the ctrl
        in effect at a time, or where that gives None, the last plan. One rollout is always finished, even if late.
        Mocap bodies move on at `mocap_velocity`, (nmocap, 3) in the world's axes.
        """
        began = time.monotonic()
        if self._planning.locked():
            raise RuntimeError("another thread is in Controller.plan; give each thread a Controller of its own")
        if deadline is None and steps is None:
            deadline = DEADLINE_SHARE * self.task.spec.period
        with self._planning:
            self._check(data, deadline, steps, delay)
            until = math.inf if deadline is None else began + deadline - WRAP_UP_SECONDS
            try:
                found = self._search(data, until, steps, delay, sent, mocap_velocity)
            except PlanningError:
                self.reset()  # the warm start may be the cause
                _require_finite(data)
                raise
            self._last = Plan(*found, time.monotonic() - began)
            return self._last

    def _search(
        self,
        data: mujoco.MjData,
        until: float,
        steps: int | None,
        delay: float,
        sent: SentCommands | None,
        mocap_velocity: Matrix | None,
    ) -> tuple[tuple[Schedule, ...], float, int, int]:
        """Return the fields of the Plan, but for the time taken."""
        self._apply_changes()
        now, source, last = data.time, data._address, self._last
        if self._resetting or not last.schedules or not self._planned_at <= now <= self._planned_at + self._horizon:
            self._resetting = False
            self._last = last = Plan((self._holding(data),), 0.0, 0, 0, 0.0)
            self._disturbance.reset()
            self._planner.forget_gains()
        if self._mocap_velocity.size:
            self._set_mocap_velocity(mocap_velocity)
        if self._disturbance.active:
            self._disturbance.observe(source, now, sent, last)
        self._planned_at, start = now, now + delay
        earlier = last.schedules
        if len(earlier) > 1:
            earlier = self._in_effect(now, start)
        if delay:
            source = self._predictor.predict(source, now, delay, sent, last)
        since, timestep, rows, ramped = earlier[0]
        shift = (start - since) / timestep if start > since else 0.0
        rows, (path, simulations, spent) = self._planner.improve(source, rows, shift, until, steps or 0)
        newest = Schedule(start, timestep, rows, ramped)
        return (newest, *earlier) if delay else (newest,), -path.value, simulations, spent

    def explored(self, most: int = 24) -> list[Matrix]:
        """Return pieces (points, 3) of the goal point's path in about the last `most` rollouts. Call between plans."""
        return self._planner.explored(most)

    def _check(self, data: mujoco.MjData, deadline: float | None, steps: int | None, delay: float) -> None:
        if deadline is not None and not 0 <= deadline < math.inf:
            raise InputError(f"deadline: should be a number of seconds from now, not {deadline}")
        if steps is not None and steps != self._checked_steps:
            if not 1 <= steps < UNLIMITED:
                raise InputError(f"steps: should be at least 1 and below 2**62, not {steps}")
            if shortfall := too_few_steps(self.task, steps, self._threads):
                logger.warning(shortfall)
            self._checked_steps = steps
        if not math.isfinite(data.time):
            raise InputError(f"data.time: should be a number of seconds, not {data.time}")
        if not 0 <= delay <= 60:
            raise InputError(f"delay: should be from 0 to 60 seconds, not {delay}")
        if data.model is not self._checked_model:
            # Compiled code reads the state with the task's sizes, unchecked.
            parts = [1 << bit for bit in range(INTEGRATION.bit_length())]
            if any(mujoco.mj_stateSize(data.model, p) != mujoco.mj_stateSize(self.task.model, p) for p in parts):
                raise InputError(f"data is not of the model {self.task.spec.model}; use mujoco.MjData(task.model)")
            self._checked_model = data.model

    def _new_planner(self, settings: PlannerSettings) -> RobotSearch:
        shared = self._inputs, self._disturbance.force, self._mocap_velocity
        return RobotSearch(self.task, settings, self._seed, self._threads, *shared)

    def _apply_changes(self) -> None:
        if (settings := self._settings) is not self._planner.settings:
            retired, self._planner = self._planner, self._new_planner(settings)
            self._retired_cpu_seconds += retired.cpu_seconds
            retired.close()
        if (terms := self.objective.terms) is not self._planner.terms:
            self._planner.bind(terms)

    def _set_mocap_velocity(self, velocity: Matrix | None) -> None:
        if velocity is not None and (
            np.shape(velocity) != self._mocap_velocity.shape or not np.isfinite(velocity).all()
        ):
            raise InputError(f"mocap_velocity: should be finite, and of shape {self._mocap_velocity.shape}")
        self._mocap_velocity[:] = 0.0 if velocity is None else velocity

    def _holding(self, data: mujoco.MjData) -> Schedule:
        _require_finite(data)
        inputs, planner = self._inputs, self._planner
        try:
            ctrl = np.clip(self.task.actuators.hold(data, sag=True), inputs.ctrl_low, inputs.ctrl_high)
        except mujoco.FatalError as error:
            raise PlanningError(f"MuJoCo failed on the state: {' '.join(str(error).split())}") from None
        held = np.where(inputs.mode == DIRECT, ctrl, 0.0)
        before = held + np.where(inputs.mode == JOINT_VELOCITY, data.qvel[inputs.dof], 0.0)
        rows = constant_rows(planner.layout, planner.steps, before, held, ctrl, data.qpos[inputs.place])
        return Schedule(data.time, self.task.planning_model.opt.timestep, rows, self._ramped)

    def _in_effect(self, first: float, last: float) -> tuple[Schedule, ...]:
        """Return the schedules that act between two times, newest first."""
        kept = []
        for schedule in self._last.schedules:
            if schedule.start <= last + 1e-9:
                kept.append(schedule)
            if schedule.start <= first + 1e-9:
                break
        return tuple(kept) or self._last.schedules[-1:]
