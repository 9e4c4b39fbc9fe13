"""A first goal for a model that has no task yet: a point that its tool is known to reach."""

import re
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import IntMatrix, Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.geom_pairs import IN_TOUCH, touching
from pmda_ros.physics.couplings import follow_leaders, followers, moving_joints, random_poses, start_pose
from pmda_ros.physics.names import names_of

TOOL_WORDS = re.compile(r"tool|tcp|tip\b|effector|(\b|_)eef?(\b|_)|flange|pinch|grip\b", re.IGNORECASE)
POSES_TRIED = 32
MOVE_SECONDS = 0.2  # at the usual speed: how far each joint is moved, at most
LEAST_TRAVEL = 0.03  # m; a frame that moves less, such as one on a joint's axis, makes no goal
CHECKS_ON_THE_WAY = 5


class Goal(NamedTuple):
    frame: str
    target: Vector


def first_goal(model: mujoco.MjModel, actuators: Actuators, pairs: IntMatrix, margin: float) -> Goal | None:
    """Return None unless some frame is moved by driven joints alone. No further pair comes within the margin."""
    start, frames = start_pose(model), _frames(model, actuators)
    if not frames:
        return None
    before = _placed(model, start)
    at_start = {room: set(map(tuple, touching(model, start, pairs, room).tolist())) for room in (IN_TOUCH, margin)}
    poses = _nearby_poses(model, actuators, start)
    for name, field, index in frames:
        for pose in poses:
            after = _placed(model, pose)
            target = getattr(after, field)[index]
            if np.linalg.norm(target - getattr(before, field)[index]) < LEAST_TRAVEL:
                continue
            way = np.linspace(start, pose, CHECKS_ON_THE_WAY + 1)[1:]
            if all(
                set(map(tuple, touching(model, each, pairs, room).tolist())) <= near
                for each in way
                for room, near in at_start.items()
            ):
                return Goal(name, target)
    return None


def _frames(model: mujoco.MjModel, actuators: Actuators) -> list[tuple[str, str, int]]:
    """Return (name, field of mjData, id) of the sites, bodies and geoms that could be the tool, likeliest first."""
    driven = {*actuators.joint.tolist(), *followers(model)}
    kinds = [
        ("site", "site_xpos", model.site_bodyid),
        ("body", "xpos", range(model.nbody)),
        ("geom", "geom_xpos", model.geom_bodyid),
    ]
    ranked, taken = [], set()
    for order, (kind, field, bodies) in enumerate(kinds):
        for index, (name, body) in enumerate(zip(names_of(model, kind), bodies, strict=True)):
            chain = moving_joints(model, body)
            if name not in taken and chain and chain <= driven:
                rank = (bool(TOOL_WORDS.search(name)), len(chain), -order, int(body))
                ranked.append((rank, (name, field, index)))
            taken.add(name)  # a cost term's name means the first kind that has it
    return [frame for _, frame in sorted(ranked, reverse=True)]


def _nearby_poses(model: mujoco.MjModel, actuators: Actuators, start: Vector) -> list[Vector]:
    """Return poses a short move from the start, which the actuators can hold."""
    controls = np.flatnonzero(actuators.joint >= 0).tolist()
    places = model.jnt_qposadr[actuators.joint[controls]]
    most = MOVE_SECONDS * np.array([actuators.usual_speed(control) for control in controls])
    poses = []
    for far in random_poses(model, POSES_TRIED):
        pose = start.copy()
        pose[places] += np.clip((far - start)[places] / 2, -most, most)
        follow_leaders(model, pose)
        hold = actuators.hold(_placed(model, pose), sag=True)
        if ((actuators.low < hold) & (hold < actuators.high))[controls].all():
            poses.append(pose)
    return poses


def _placed(model: mujoco.MjModel, qpos: Vector) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_kinematics(model, data)
    return data
