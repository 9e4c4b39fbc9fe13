"""A simulated robot as its driver presents it: commands in, readings out, at the times they happen."""

import copy
import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from pydantic import Field

from pmda_ros.commands.command import CommandMap
from pmda_ros.errors import InputError
from pmda_ros.estimation.poses import Motion, Pose, Twist, update_motions
from pmda_ros.estimation.state import measured_joints
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.names import find, joint_names
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.physics.stability import step_stably
from pmda_ros.sim.episode import Recorder
from pmda_ros.sim.speed_slider import SpeedSlider
from pmda_ros.table import Numbers, Table
from pmda_ros.tasks.objective import Objective
from pmda_ros.tasks.task import Task

DEAF_AFTER_RESET = 0.1  # seconds; commands that were meant for the old state are still on their way


class PlantSettings(Table):
    seed: int = Field(0, ge=0, description="Seed of the start state and the noise")
    seconds: float = Field(0.0, ge=0, description="Seconds from the first command to the result; 0 runs for ever")
    plant_model: str = Field("", description="Model file to simulate in place of the task's, with the same joints")
    mass_scale: float = Field(1.0, gt=0, le=100, description="Factor on every body's mass and inertia")
    latency: float | None = Field(
        None, ge=0, le=10, description="Seconds from a command to its effect; by default the task's robot.lag"
    )
    position_noise: float = Field(0.0, ge=0, description="Standard deviation of measured positions, in rad or m")
    velocity_noise: float = Field(0.0, ge=0, description="Standard deviation of measured velocities, in rad/s or m/s")
    message_loss: float = Field(0.0, ge=0, le=1, description="Share of the state and command messages that are lost")
    execution_speed: float = Field(
        1.0, ge=0, le=1, description="Share of the speed at which position and velocity commands are carried out"
    )
    body_rate: float = Field(
        0.0, ge=0, description="Messages per second for mocap bodies and those on pose topics; 0 is the state's rate"
    )
    mover: str = Field("", description="A mocap body that moves at constant velocity from the first command on")
    mover_start: Numbers = Field([], description="Where it starts, as [x, y, z]; by default where the model has it")
    mover_velocity: Numbers = Field([0.0, 0.0, 0.0], description="Its velocity in the world, as [x, y, z] in m/s")


class Measurement(NamedTuple):
    time: float
    positions: np.ndarray  # of the hinges and slides
    velocities: np.ndarray
    bodies: list[Motion | None]  # of the task's observed bodies; None if the message is lost or not due
    joints_lost: bool


class Plant:
    """Time starts at 0. The robot is held still until the first command, and again once the episode is over."""

    def __init__(self, task: Task, settings: PlantSettings) -> None:
        self._task, self._settings, self.objective = task, settings, Objective(task)
        self._model = _plant_model(task, settings)
        self.joints = measured_joints(self._model)
        self._bodies = [find(self._model, body.name, "body")[1] for body in task.robot.bodies]
        self._noisy = mujoco.MjData(self._model)
        self.commands = CommandMap(Actuators(self._model), task.spec.robot.joints)
        self.latency = task.spec.robot.lag if settings.latency is None else settings.latency
        self._mover = _mover(self._model, settings)
        self.reset()
        self._deaf_until = 0.0

    def reset(self) -> None:
        self.time = 0.0
        self.data = self._task.start(self._settings.seed, self._model)
        self.recorder = Recorder(self._task, self.objective) if self._settings.seconds else None
        self._random = np.random.default_rng(self._settings.seed)
        self._losses = np.random.default_rng([self._settings.seed, 1])
        self._slider = SpeedSlider(self._task.robot, self._settings.execution_speed, self.data.ctrl)
        self._tracked_frame = -1
        if self._mover is not None and self._settings.mover_start:
            self.data.mocap_pos[self._model.body_mocapid[self._mover]] = self._settings.mover_start
            mujoco.mj_forward(self._model, self.data)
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
        self.take_ctrl(self.commands.to_ctrl(command))

    def take_ctrl(self, ctrl: np.ndarray) -> None:
        if self.time >= self._deaf_until and not self.finished and not self._is_lost():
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
                self._slider.take(*self._pending.popleft())
            self.data.ctrl[:] = self._slider.advance(self._model.opt.timestep)
            if self._mover is not None:
                shift = np.multiply(self._settings.mover_velocity, self._model.opt.timestep)
                self.data.mocap_pos[self._model.body_mocapid[self._mover]] += shift
            step_stably(self._model, self.data)
            if self.recorder:
                self.recorder.sample(self.data)

    def measure(self) -> Measurement:
        held = self._released is None or self.time < self._released
        model, noisy, joints = self._model, self._noisy, list(self.joints.values())
        copy_state(self.data, model, noisy)
        mujoco.mj_integratePos(model, noisy.qpos, self._random.normal(0, self._settings.position_noise, model.nv), 1)
        noisy.qvel += self._random.normal(0, self._settings.velocity_noise, model.nv)
        update_motions(noisy)
        frame = math.floor(self.time * self._settings.body_rate + 1e-6)
        tracker_due, self._tracked_frame = frame != self._tracked_frame or not self._settings.body_rate, frame
        due = [tracker_due or not (body.kind == "mocap" or body.source.pose) for body in self._task.robot.bodies]
        return Measurement(
            self.time if held else self.data.time + (self._released or 0.0),
            noisy.qpos[model.jnt_qposadr[joints]],
            noisy.qvel[model.jnt_dofadr[joints]],
            [
                self._motion(body, held) if is_due and not self._is_lost() else None
                for body, is_due in zip(self._bodies, due, strict=True)
            ],
            self._is_lost(),
        )

    def _motion(self, body: int, held: bool) -> Motion:
        pose, twist = Motion.of_body(self._noisy, body)
        if self._model.body_mocapid[body] >= 0:
            pose = Pose(pose.position + self._random.normal(0, self._settings.position_noise, 3), pose.quaternion)
        if body == self._mover and not held:
            twist = Twist(np.array(self._settings.mover_velocity), twist.angular)
        return Motion(pose, twist)

    def _is_lost(self) -> bool:
        return bool(self._losses.random() < self._settings.message_loss)


def _mover(model: mujoco.MjModel, settings: PlantSettings) -> int | None:
    if len(settings.mover_velocity) != 3 or len(settings.mover_start) not in (0, 3):
        raise InputError("mover_start and mover_velocity need three numbers each")
    if not settings.mover:
        if settings.mover_start or any(settings.mover_velocity):
            raise InputError("mover_start and mover_velocity need a mover: the name of a mocap body")
        return None
    body = find(model, settings.mover, "body")[1]
    if model.body_mocapid[body] < 0:
        raise InputError(f"mover: {settings.mover!r} is not a mocap body")
    return body


def _plant_model(task: Task, settings: PlantSettings) -> mujoco.MjModel:
    model = task.robot.load_model(Path(settings.plant_model)) if settings.plant_model else copy.copy(task.model)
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
