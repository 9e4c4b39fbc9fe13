"""What a URDF does not say: a pose to start from, and which links overlap by design."""

import logging

import mujoco
import numpy as np

from pmda_ros.native.record import IntMatrix, Vector
from pmda_ros.physics.collision.geom_pairs import are_neighbours, colliding_pairs, touching
from pmda_ros.physics.couplings import follow_leaders, leading_joints, moving_joints, random_poses

POSES_TRIED = 64
NEAR_AN_END = 0.05  # of a joint's range

logger = logging.getLogger(__name__)


def settle_contacts(spec: mujoco.MjSpec) -> None:
    """Exclude the links that overlap by design, and add the keyframe `rest`, in which no others touch."""
    model = spec.compile()
    rest, pairs = _rest_pose(model), colliding_pairs(model)
    # What a floating base touches, such as the floor, it stands on.
    roots = model.body_rootid[model.geom_bodyid[pairs]]
    pairs = pairs[(roots[:, 0] == roots[:, 1]) | (model.body_dofnum[roots] < 6).all(axis=1)]
    poses = sorted(random_poses(model, POSES_TRIED), key=lambda pose: np.linalg.norm(pose - rest))
    # MuJoCo spares a link and its parent, but not if that parent is fixed to the world.
    mounts = model.body_parentid[model.body_weldid].tolist()
    excluded = {(mount, body) for body, mount in enumerate(mounts) if mount and not model.body_weldid[mount]}
    always = at_rest = touching(model, rest, pairs)
    for pose in poses:
        always = touching(model, pose, always)
    excluded |= set(_bodies(model, always)) | {pair for pair in _bodies(model, at_rest) if are_neighbours(model, *pair)}
    pairs = pairs[np.array([pair not in excluded for pair in _bodies(model, pairs)], bool)]
    rest = _move_apart(model, rest, pairs, poses)
    for pair in sorted(set(_bodies(model, touching(model, rest, pairs)))):
        logger.warning("links %s and %s touch at the start, in every pose tried", *(model.body(b).name for b in pair))
    for first, second in sorted(excluded):
        spec.add_exclude(bodyname1=model.body(first).name, bodyname2=model.body(second).name)
    spec.add_key(name="rest", qpos=rest)


def _move_apart(model: mujoco.MjModel, rest: Vector, pairs: IntMatrix, poses: list[Vector]) -> Vector:
    """Part each two links that touch, by taking the joints between them from the first pose that helps."""
    for links in sorted(set(_bodies(model, touching(model, rest, pairs)))):
        contacts = _bodies(model, touching(model, rest, pairs))
        between = moving_joints(model, links[0]) ^ moving_joints(model, links[1])
        places = model.jnt_qposadr[sorted(between)]
        for pose in poses if links in contacts else []:
            moved = rest.copy()
            moved[places] = pose[places]
            follow_leaders(model, moved)
            if set(_bodies(model, touching(model, moved, pairs))) <= set(contacts) - {links}:
                rest = moved
                break
    return rest


def _rest_pose(model: mujoco.MjModel) -> Vector:
    """Return zero for each joint, or the middle of its range where zero is outside it or at an end."""
    qpos = np.array(model.qpos0)
    for joint in (joint for joint in leading_joints(model) if model.jnt_limited[joint]):
        low, high = model.jnt_range[joint]
        if min(-low, high) < NEAR_AN_END * (high - low):
            qpos[model.jnt_qposadr[joint]] = (low + high) / 2
    follow_leaders(model, qpos)
    return qpos


def _bodies(model: mujoco.MjModel, geom_pairs: IntMatrix) -> list[tuple[int, int]]:
    return [(min(pair), max(pair)) for pair in model.geom_bodyid[geom_pairs].tolist()]
