"""Turning the poses and odometry of an observed body into its motion in the model's world."""

from collections import deque

import mujoco
import numpy as np

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.poses import IDENTITY, STILL, Motion, Pose, Twist, require_finite, twist_axes
from pmda_ros.estimation.readings import Arrival
from pmda_ros.estimation.state import RobotState
from pmda_ros.physics.names import names_of
from pmda_ros.physics.rolling import standing_height
from pmda_ros.robot.bodies import ObservedBody
from pmda_ros.robot.robot import Robot

VELOCITY_BASELINE = 0.035  # seconds at least between two poses that give a velocity; less would amplify noise
OBSTACLE_BASELINE = 0.15  # likewise for a mocap body, whose velocity is carried over the whole horizon
MOST_POSES_KEPT = 256
PLANAR_HEIGHT = 0.001  # metres; odometry that is closer to zero than this has no height


class BodyObserver:
    def __init__(self, robot: Robot, body: ObservedBody, state: RobotState, frames: Frames) -> None:
        self._body, self._state, self._frames = body, state, frames
        self._timeout = state.timeout_of(body)
        self._mounts = _mounts(robot, body)
        self._baseline = OBSTACLE_BASELINE if body.kind == "mocap" else VELOCITY_BASELINE
        self._standing_height = standing_height(robot.model, body.id)
        self._recent: deque[tuple[Arrival, Pose]] = deque(maxlen=MOST_POSES_KEPT)

    def take(self, stamp: float, frame_id: str, pose: Pose, twist: Twist | None = None, child_frame: str = "") -> None:
        """Update the state from the fields of one message, or raise InputError and leave it."""
        frame, mount = self._frames.find(frame_id), self._mounts.get(self._frames.own_name(child_frame, self._mounts))
        if self._body.id in frame.carriers:
            raise InputError(f"its frame {frame_id!r} moves with the body itself")
        if mount is None:
            raise unknown_name("child frame", child_frame, self._mounts)
        if not np.isfinite(np.concatenate(pose)).all():
            self._state.invalidate_body(self._body)
        child = frame.pose.times(pose.checked())
        placed, arrival = child.times(mount.inverse()), self._state.arrival(stamp, self._timeout)
        if self._state.is_overtaken(self._body, arrival):
            return
        # A twist against a frame that moves is not the body's velocity in the world.
        if twist is None or frame.carriers:
            motion = self._estimated(placed, arrival)
        else:
            require_finite(*twist)
            linear_axes, angular_axes = twist_axes(self._body.source.velocity_frame, child, frame.pose)
            linear, angular = linear_axes.rotate(twist.linear), angular_axes.rotate(twist.angular)
            if mount is not IDENTITY:
                linear += np.cross(angular, placed.position - child.position)
            motion = Motion(placed, Twist(linear, angular))
        if self._standing_height is not None and not frame.carriers and abs(pose.position[2]) < PLANAR_HEIGHT:
            motion = Motion(
                Pose(np.append(placed.position[:2], self._standing_height), placed.quaternion), motion.twist
            )
        self._state.update_body(self._body, motion, arrival)

    def _estimated(self, pose: Pose, arrival: Arrival) -> Motion:
        recent = self._recent
        if recent and not arrival.follows(recent[-1][0], self._timeout):
            recent.clear()
        recent.append((arrival, pose))
        while len(recent) > 2 and arrival.since(recent[1][0]) >= self._baseline:
            recent.popleft()
        seconds = arrival.since(recent[0][0])
        return Motion.between(recent[0][1], pose, seconds) if seconds >= VELOCITY_BASELINE else Motion(pose, STILL)


def _mounts(robot: Robot, body: ObservedBody) -> dict[str, Pose]:
    """Return the child frames that odometry may name, each with its pose on the body."""
    model, data = robot.model, robot.start(None)
    from_world = Pose.of_body(data, body.id).inverse()
    fixed = {body.id}
    for other in range(body.id, model.nbody):
        if model.body_parentid[other] in fixed and not model.body_jntnum[other]:
            fixed.add(other)
    mounts = {}
    for site, name in enumerate(names_of(model, "site")):
        if model.site_bodyid[site] in fixed:
            pose = Pose(data.site_xpos[site], np.empty(4))
            mujoco.mju_mat2Quat(pose.quaternion, data.site_xmat[site])
            mounts[name] = from_world.times(pose)
    names = names_of(model, "body")
    mounts |= {names[other]: from_world.times(Pose.of_body(data, other)) for other in fixed}
    return mounts | dict.fromkeys(["", body.name, body.source.child_frame or ""], IDENTITY)
