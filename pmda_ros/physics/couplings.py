"""Joints that follow others, as a URDF's mimic joints do, and poses that respect them."""

import math
from collections.abc import Collection, Iterator

import mujoco
import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.physics.names import is_scalar_joint


def _couplings(model: mujoco.MjModel) -> list[int]:
    return np.flatnonzero((model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & model.eq_active0).tolist()  # type: ignore[no-any-return]


def followers(model: mujoco.MjModel) -> set[int]:
    return {int(model.eq_obj1id[equality]) for equality in _couplings(model)}


def leading_joints(model: mujoco.MjModel) -> list[int]:
    """Return the hinges and slides that follow no other joint."""
    tied = followers(model)
    return [joint for joint in range(model.njnt) if is_scalar_joint(model, joint) and joint not in tied]


def follow_leaders(model: mujoco.MjModel, qpos: Vector, keep: Collection[int] = ()) -> None:
    """Put each follower, other than the joints in `keep`, where its leader wants it."""
    couplings = [equality for equality in _couplings(model) if model.eq_obj1id[equality] not in keep]
    for equality in couplings * len(couplings):  # a leader may itself be a follower
        follower, leader = model.jnt_qposadr[[model.eq_obj1id[equality], model.eq_obj2id[equality]]]
        moved = qpos[leader] - model.qpos0[leader] if model.eq_obj2id[equality] >= 0 else 0.0
        qpos[follower] = model.qpos0[follower] + np.polyval(model.eq_data[equality, 4::-1], moved)


def joint_ends(model: mujoco.MjModel, joint: int) -> Vector:
    """Return the range of a hinge or slide; for an unlimited one, a turn or a metre."""
    half = math.pi if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE else 0.5
    return np.array(model.jnt_range[joint] if model.jnt_limited[joint] else [-half, half])


def random_poses(model: mujoco.MjModel, count: int) -> Iterator[Vector]:
    """Yield the same `count` values of qpos on every call, spread over the joints' ranges."""
    random, joints = np.random.default_rng(0), leading_joints(model)
    ends = np.reshape([joint_ends(model, joint) for joint in joints], (-1, 2))
    for _ in range(count):
        qpos = model.qpos0.copy()
        qpos[model.jnt_qposadr[joints]] = random.uniform(*ends.T)
        follow_leaders(model, qpos)
        yield qpos


def moving_joints(model: mujoco.MjModel, body: int) -> set[int]:
    """Return the joints between a body and the world."""
    joints: set[int] = set()
    while body:
        joints.update(range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body]))
        body = model.body_parentid[body]
    return joints


def start_pose(model: mujoco.MjModel) -> Vector:
    qpos = np.array(model.key_qpos[0] if model.nkey else model.qpos0)
    follow_leaders(model, qpos)
    return qpos
