"""Filling in the parts of an mjData that no JointState carries."""

from collections.abc import Collection

import mujoco

from pmda_ros.estimation.poses import IDENTITY, Motion, Pose, Twist, update_motions
from pmda_ros.physics.couplings import follow_leaders, followers
from pmda_ros.physics.names import joint_span
from pmda_ros.robot.bodies import ObservedBody

NUDGE = 1e-6  # seconds over which a follower's velocity is found from its leader's


def write_followers(data: mujoco.MjData, measured: Collection[int]) -> None:
    model, later = data.model, data.qpos.copy()
    mujoco.mj_integratePos(model, later, data.qvel, NUDGE)
    for qpos in (data.qpos, later):
        follow_leaders(model, qpos, keep=measured)
    for joint in followers(model).difference(measured):
        data.qvel[model.jnt_dofadr[joint]] = (later - data.qpos)[model.jnt_qposadr[joint]] / NUDGE


def write_body(data: mujoco.MjData, body: ObservedBody, pose: Pose, twist: Twist) -> None:
    """Whatever carries the body must have been written already."""
    model = data.model
    if body.kind == "mocap":
        data.mocap_pos[model.body_mocapid[body.id]], data.mocap_quat[model.body_mocapid[body.id]] = pose
        return
    qpos, qvel = joint_span(model, body.joint, "qpos"), joint_span(model, body.joint, "qvel")
    # MuJoCo has a free joint's linear velocity in the world's axes, and any angular velocity in the body's.
    if body.kind == "free":
        data.qpos[qpos] = [*pose.position, *pose.quaternion]
        data.qvel[qvel] = [*twist.linear, *pose.inverse().rotate(twist.angular)]
        return
    # A ball joint accounts for what is left once the body has moved with everything that carries it.
    data.qpos[qpos], data.qvel[qvel] = IDENTITY.quaternion, 0.0
    update_motions(data)
    carried = Motion.of_body(data, body.id)
    data.qpos[qpos] = carried.pose.inverse().times(pose).quaternion
    data.qvel[qvel] = pose.inverse().rotate(twist.angular - carried.twist.angular)
