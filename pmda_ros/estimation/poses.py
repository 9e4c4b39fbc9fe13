"""Rigid poses and motions. Quaternions are MuJoCo's: w, x, y, z."""

from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Vector

UNIT_TOLERANCE = 0.1  # a quaternion whose length is further from 1 is a mistake, not rounding


class Pose(NamedTuple):
    position: Vector
    quaternion: Vector

    @classmethod
    def of_body(cls, data: mujoco.MjData, body: int) -> "Pose":
        return cls(data.xpos[body].copy(), data.xquat[body].copy())

    def checked(self) -> "Pose":
        """Return a pose from outside with its quaternion normalised, or refuse it."""
        require_finite(*self)
        length = np.linalg.norm(self.quaternion)
        if abs(length - 1) > UNIT_TOLERANCE:
            raise InputError(f"its quaternion has length {length:.3g}, not 1")
        return Pose(self.position, self.quaternion / length)

    def times(self, inner: "Pose") -> "Pose":
        """Take a pose that is given in this one's frame into the frame that this one is given in."""
        result = Pose(np.empty(3), np.empty(4))
        mujoco.mju_mulPose(*result, *self, *inner)
        return result

    def inverse(self) -> "Pose":
        result = Pose(np.empty(3), np.empty(4))
        mujoco.mju_negPose(*result, *self)
        return result

    def rotate(self, vector: Vector) -> Vector:
        result = np.empty(3)
        mujoco.mju_rotVecQuat(result, vector, self.quaternion)
        return result


IDENTITY = Pose(np.zeros(3), np.array([1.0, 0.0, 0.0, 0.0]))


class Twist(NamedTuple):
    linear: Vector
    angular: Vector


STILL = Twist(np.zeros(3), np.zeros(3))


class Motion(NamedTuple):
    """A body's pose and the velocity of its origin, all in the world's axes."""

    pose: Pose
    twist: Twist

    @classmethod
    def of_body(cls, data: mujoco.MjData, body: int) -> "Motion":
        """`data` must have been through `update_motions`."""
        velocity = np.empty(6)
        mujoco.mj_objectVelocity(data.model, data, mujoco.mjtObj.mjOBJ_XBODY, body, velocity, 0)
        return cls(Pose.of_body(data, body), Twist(velocity[3:], velocity[:3]))

    @classmethod
    def between(cls, earlier: Pose, later: Pose, seconds: float) -> "Motion":
        """Return the later pose with the steady velocity that leads there."""
        turn = np.empty(3)
        mujoco.mju_subQuat(turn, later.quaternion, earlier.quaternion)
        return cls(later, Twist((later.position - earlier.position) / seconds, earlier.rotate(turn) / seconds))

    def pose_after(self, seconds: float) -> Pose:
        quaternion = self.pose.quaternion.copy()
        mujoco.mju_quatIntegrate(quaternion, self.pose.inverse().rotate(self.twist.angular), seconds)
        return Pose(self.pose.position + seconds * self.twist.linear, quaternion)


def update_motions(data: mujoco.MjData) -> None:
    """Work out every body's pose and velocity from qpos and qvel."""
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
        stage(data.model, data)


def twist_axes(velocity_frame: str, body: Pose, header: Pose) -> tuple[Pose, Pose]:
    """Return the frames in whose axes an Odometry message has its linear and its angular velocity."""
    return {"body": (body, body), "world": (header, header), "mixed": (header, body)}[velocity_frame]


def require_finite(*vectors: Vector) -> None:
    if not np.isfinite(np.concatenate(vectors)).all():
        raise InputError("it has values that are not finite")
