"""A robot: its model, actuators, limits and observed bodies. It has no costs."""

from pathlib import Path

import mujoco
import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import InputError
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.couplings import follow_leaders
from pmda_ros.physics.loading.drives import Drives
from pmda_ros.physics.loading.model_file import load_model
from pmda_ros.physics.loading.packages import resolve_path
from pmda_ros.physics.names import find, is_scalar_joint, joint_span
from pmda_ros.physics.planning_model import STEPS_PER_HORIZON
from pmda_ros.robot.bodies import observed_bodies
from pmda_ros.robot.limits import Limits
from pmda_ros.robot.schema import RobotFile


class Robot:
    def __init__(self, file: RobotFile, document: Document) -> None:
        self._file, self._document, self.spec, self.path = file, document, file.robot, document.path
        with document.blame("model"):
            self.model = self.load_model(resolve_path(file.model, self.path.parent))
        self.actuators = Actuators(self.model)
        self.bodies = observed_bodies(self.spec, self.model, document)
        try:
            self.limits = Limits(file, self.model, self.actuators, self.start(None), document)
        except mujoco.FatalError as error:
            raise InputError(f"{document.locate(['model'])}: MuJoCo cannot simulate the start: {error}") from None

    def load_model(self, path: Path) -> mujoco.MjModel:
        """Load a model file, with the actuators that the `robot` section asks for."""
        spec, robot = self._file, self.spec
        step = spec.timestep or spec.horizon / STEPS_PER_HORIZON
        arguments = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in spec.xacro_args.items()
        }
        return load_model(path, Drives(robot.command, robot.joints, robot.gravity_compensated, step), arguments)

    def start(self, seed: int | None, model: mujoco.MjModel | None = None) -> mujoco.MjData:
        """Return the state in which a simulated run starts, holding still; without a seed, the nominal one."""
        model, start = model or self.model, self._file.start
        data = mujoco.MjData(model)
        if start.keyframe or model.nkey:
            with self._document.blame("start", "keyframe"):
                mujoco.mj_resetDataKeyframe(
                    model, data, find(model, start.keyframe, "keyframe")[1] if start.keyframe else 0
                )
            data.time = 0.0
        for name, position in start.qpos.items():
            with self._document.blame("start", "qpos", name):
                span = joint_span(model, find(model, name, "joint")[1], "qpos")
                if len(position) != len(span):
                    raise InputError(f"should have {len(span)} numbers, not {len(position)}")
            data.qpos[span] = position
        if seed is not None and start.spread:
            shifts = np.random.default_rng(seed).uniform(-start.spread, start.spread, model.njnt)
            for joint in (joint for joint in range(model.njnt) if is_scalar_joint(model, joint)):
                ends = model.jnt_range[joint] if model.jnt_limited[joint] else (-np.inf, np.inf)
                address = model.jnt_qposadr[joint]
                data.qpos[address] = np.clip(data.qpos[address] + shifts[joint], *ends)
        follow_leaders(model, data.qpos, keep=[find(model, name, "joint")[1] for name in start.qpos])
        mujoco.mj_normalizeQuat(model, data.qpos)
        data.ctrl[:] = self.actuators.hold(data, sag=True)
        if not data.act.any():  # else the keyframe says
            self.actuators.settle(data)
        mujoco.mj_forward(model, data)
        return data
