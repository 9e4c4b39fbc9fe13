"""A simulated robot as its driver presents it: commands in, readings out, at the times they happen."""

import copy
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from pydantic import Field

from pmda_ros.control.commands import CommandMap
from pmda_ros.control.episode import Recorder
from pmda_ros.control.poses import Motion, update_motions
from pmda_ros.control.state import measured_joints
from pmda_ros.errors import InputError
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.names import find, joint_names
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.table import Table
from pmda_ros.tasks.task import Task

DEAF_AFTER_RESET = 0.1  # seconds; commands that were meant for the old state are still on their way


class PlantSettings(Table):
    seed: int = Field(0, ge=0, description="Seed of the start state and the noise")
    seconds: float = Field(0.0, ge=0, description="Seconds from the first command to the verdict; 0 runs for ever")
    plant_model: str = Field("", description="Model file to simulate in place of the task's, with the same joints")
    mass_scale: float = Field(1.0, gt=0, le=100, description="Factor on every body's mass and inertia")
    latency: float | None = Field(
        None, ge=0, le=10, description="Seconds from a command to its effect; by default the task's robot.lag"
    )
    position_noise: float = Field(0.0, ge=0, description="Standard deviation of measured positions, in rad or m")
    velocity_noise: float = Field(0.0, ge=0, description="Standard deviation of measured velocities, in rad/s or m/s")


class Measurement(NamedTuple):
    time: float
    positions: np.ndarray  # of the hinges and slides
    velocities: np.ndarray
    bodies: list[Motion]  # of the task's observed bodies


class Plant:
    """Time starts at 0. The robot is held still until the first command, and again once the episode is over."""

    def __init__(self, task: Task, settings: PlantSettings) -> None:
        self._task, self._settings = task, settings
        self._model = _plant_model(task, settings)
        self.joints = measured_joints(self._model)
        self._bodies = [find(self._model, body.name, "body")[1] for body in task.bodies]
        self._noisy = mujoco.MjData(self._model)
        self._commands = CommandMap(Actuators(self._model), task.spec.robot.joints)
        self.latency = task.spec.robot.lag if settings.latency is None else settings.latency
        self.reset()
        self._deaf_until = 0.0

    def reset(self) -> None:
        self.time = 0.0
        self.data = self._task.start(self._settings.seed, self._model)
        self.recorder = Recorder(self._task) if self._settings.seconds else None
        self._random = np.random.default_rng(self._settings.seed)
        self._pending: deque[tuple[float, np.ndarray]] = deque()  # when each ctrl takes effect
        self._released: float | None = None  # the time at which data.time was 0
        self._deaf_until = DEAF_AFTER_RESET
        if self.recorder:
            self.recorder.sample(self.data)

    @property
    def moving(self) -> bool:
        return self._released is not None and not self.finished

    @property
    def finished(self) -> bool:
        return 0 < self._settings.seconds <= self.data.time + self._model.opt.timestep / 2

    def command(self, command: Sequence[float]) -> None:
        """Take a command that arrives at the present time."""
        ctrl = self._commands.to_ctrl(command)
        if self.time >= self._deaf_until and not self.finished:
            self._pending.append((self.time + self.latency, ctrl))
            if self._released is None:
                self._released = self.time + self.latency

    def advance(self, seconds: float) -> None:
        """Let time pass; the physics follows to the nearest step."""
        self.time += seconds
        if self._released is None:
            return
        to_midstep = self._released + self._model.opt.timestep / 2
        while (middle := self.data.time + to_midstep) <= self.time and not self.finished:
            while self._pending and self._pending[0][0] <= middle:
                self.data.ctrl[:] = self._pending.popleft()[1]
            before = self.data.time
            mujoco.mj_step(self._model, self.data)
            if self.data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
                raise InputError(f"the simulated robot became unstable after {before:.3f} s; try a smaller timestep")
            if self.recorder:
                self.recorder.sample(self.data)

    def measure(self) -> Measurement:
        held = self._released is None or self.time < self._released
        model, noisy, joints = self._model, self._noisy, list(self.joints.values())
        copy_state(self.data, model, noisy)
        mujoco.mj_integratePos(model, noisy.qpos, self._random.normal(0, self._settings.position_noise, model.nv), 1)
        noisy.qvel += self._random.normal(0, self._settings.velocity_noise, model.nv)
        update_motions(noisy)
        return Measurement(
            self.time if held else self.data.time + (self._released or 0.0),
            noisy.qpos[model.jnt_qposadr[joints]],
            noisy.qvel[model.jnt_dofadr[joints]],
            [Motion.of_body(noisy, body) for body in self._bodies],
        )


def _plant_model(task: Task, settings: PlantSettings) -> mujoco.MjModel:
    model = task.load_model(Path(settings.plant_model)) if settings.plant_model else copy.copy(task.model)
    layouts = [
        (joint_names(each), each.jnt_type.tolist(), Actuators(each).names, each.na, each.nmocap)
        for each in (model, task.model)
    ]
    if layouts[0] != layouts[1]:
        raise InputError(f"plant_model: {settings.plant_model} needs the joints and actuators of the task's model")
    if settings.mass_scale != 1:
        model.body_mass[:] *= settings.mass_scale
        model.body_inertia[:] *= settings.mass_scale
        mujoco.mj_setConst(model, mujoco.MjData(model))
    return model
