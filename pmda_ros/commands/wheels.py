"""The map between a base's twist and its wheels' ctrl, from the model's geometry."""

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.estimation.poses import Pose
from pmda_ros.native.record import Vector
from pmda_ros.physics.couplings import moving_joints
from pmda_ros.physics.rolling import find_wheels
from pmda_ros.robot.robot import Robot

MOST_TOE = 0.02  # rad between an axle and the base's y axis


class Wheels:
    """A differential or skid drive. The twist is in the base's frame, in m/s and rad/s; it has no sideways part."""

    def __init__(self, robot: Robot) -> None:
        model, actuators = robot.model, robot.actuators
        wheels, data = {wheel.joint: wheel for wheel in find_wheels(model)}, mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        rows, bases = [], set()
        controls = zip(actuators.names, actuators.joint, actuators.kind, actuators.unit, strict=True)
        for name, joint, kind, unit in controls:
            if (wheel := wheels.get(joint)) is None:
                raise _refusal(f"{name!r} does not drive a round, unlimited wheel that a free body stands on")
            if kind != "velocity":
                raise _refusal(f"the actuators take {kind}; the wheels need velocity servos")
            to_base = Pose.of_body(data, wheel.base).inverse()
            axis, centre = to_base.rotate(wheel.axis), to_base.position + to_base.rotate(wheel.centre)
            if abs(axis[0]) > MOST_TOE or len(moving_joints(model, wheel.body)) > 2:
                raise _refusal(f"{name!r} must be on a fixed axle along the y axis of its base")
            rows.append(np.array([1.0, -centre[1]]) * np.sign(axis[1]) / (wheel.radius * unit))
            bases.add(wheel.base)
        if len(bases) != 1 or np.linalg.matrix_rank(rows, 1e-6) < 2:
            raise _refusal("the model needs one base, with a driven wheel on either side")
        self._to_ctrl = np.array(rows)  # (controls, 2): per vx and wz
        self._to_twist = np.linalg.pinv(self._to_ctrl)

    def to_twist(self, ctrl: Vector) -> tuple[float, float, float]:
        """Return (vx, vy, wz). Wheels on one side that disagree are averaged."""
        forward, turn = (self._to_twist @ ctrl).tolist()
        return forward, 0.0, turn

    def to_ctrl(self, vx: float, vy: float, wz: float) -> Vector:
        """As on a real drive of this kind, `vy` has no effect."""
        return self._to_ctrl @ np.array([vx, wz])


def _refusal(reason: str) -> InputError:
    return InputError(f"a twist can command only a differential or skid drive: {reason}")
