"""Wheels and casters, found from a model's geometry, and the speeds at which they roll."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.physics.couplings import moving_joints
from pmda_ros.physics.names import is_continuous, joint_span

UP = np.array([0.0, 0.0, 1.0])
MOST_TILT = 0.1  # rad of an axle against the floor
SLACK = 0.1  # of a wheel's radius: how far it may be from round, from its axle or from the floor


class Wheel(NamedTuple):
    joint: int  # a hinge, or a caster's ball joint
    body: int
    base: int  # the free body that it carries
    radius: float
    offset: float  # of the tyre from the joint, along the axis
    centre: Vector  # in the world, at qpos0
    axis: Vector


def find_wheels(model: mujoco.MjModel) -> list[Wheel]:
    """Return the round parts that a free body stands on at qpos0, and that turn without limit."""
    data, wheels = mujoco.MjData(model), []
    mujoco.mj_kinematics(model, data)
    solid = (model.geom_contype | model.geom_conaffinity).astype(bool)
    solid[[*model.pair_geom1, *model.pair_geom2]] = True
    for base in model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE].tolist():
        geoms = np.flatnonzero(solid & (model.body_rootid[model.geom_bodyid] == base))
        ground = min((-_reach(data, geom, -UP) for geom in geoms.tolist()), default=0.0)
        for wheel in _round_parts(data, base, geoms):
            if wheel.centre[2] - ground < (1 + SLACK) * wheel.radius:
                wheels.append(wheel)
    return wheels


def _round_parts(data: mujoco.MjData, base: int, geoms: np.ndarray) -> Iterator[Wheel]:
    model = data.model
    welds = model.body_weldid[model.geom_bodyid[geoms]]
    carriers = set(model.body_weldid[model.body_parentid[model.jnt_bodyid]].tolist())
    for body in sorted(set(welds.tolist()) - carriers - {base}):
        joint = int(model.body_jntadr[body] + model.body_jntnum[body] - 1)
        ball = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_BALL and not model.jnt_limited[joint]
        axis, anchor = np.array([0.0, 1.0, 0.0]) if ball else data.xaxis[joint].copy(), data.xanchor[joint]
        if not (ball or is_continuous(model, joint)) or abs(axis[2]) > MOST_TILT:
            continue
        own, ahead = geoms[welds == body], np.cross(axis, UP)
        rim = [np.cos(angle) * ahead - np.sin(angle) * np.cross(ahead, axis) for angle in np.arange(8) * np.pi / 4]
        radii = [max(_reach(data, geom, way) for geom in own) - anchor @ way for way in rim]
        if np.ptp(radii) < SLACK * (radius := float(max(radii))):
            tyre = max(own, key=lambda geom: _reach(data, geom, -UP))
            offset = 0.0 if ball else float(axis @ (data.geom_xpos[tyre] - anchor))
            yield Wheel(joint, body, base, radius, offset, anchor + offset * axis, axis)


def _reach(data: mujoco.MjData, geom: int, direction: Vector) -> float:
    """Return how far a geom extends along a unit direction of the world."""
    model, shapes = data.model, mujoco.mjtGeom
    way, size, shape = (
        direction @ data.geom_xmat[geom].reshape(3, 3),
        model.geom_size[geom],
        shapes(model.geom_type[geom]),
    )
    if shape == shapes.mjGEOM_MESH:
        first, count = model.mesh_vertadr[model.geom_dataid[geom]], model.mesh_vertnum[model.geom_dataid[geom]]
        extent = (model.mesh_vert[first : first + count] @ way).max()
    elif shape in (shapes.mjGEOM_SPHERE, shapes.mjGEOM_CAPSULE):
        extent = size[0] + (size[1] * abs(way[2]) if shape == shapes.mjGEOM_CAPSULE else 0.0)
    elif shape == shapes.mjGEOM_CYLINDER:
        extent = size[0] * np.hypot(*way[:2]) + size[1] * abs(way[2])
    else:
        extent = np.linalg.norm(size * way, 2 if shape == shapes.mjGEOM_ELLIPSOID else 1)
    return float(data.geom_xpos[geom] @ direction + extent)


def undercarriage(model: mujoco.MjModel, wheels: Collection[Wheel]) -> set[int]:
    """Return the wheels' joints, and the swivels of casters."""
    driven = set(model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT, 0].tolist())
    joints = {wheel.joint for wheel in wheels}
    for wheel in (wheel for wheel in wheels if wheel.joint not in driven):
        joints |= {joint for joint in moving_joints(model, wheel.body) - driven if is_continuous(model, joint)}
    return joints


def standing_height(model: mujoco.MjModel, base: int) -> float | None:
    """Return the height of a base whose wheels are on the floor: the model's plane, if it has one."""
    bottoms = [wheel.centre[2] - wheel.radius for wheel in find_wheels(model) if wheel.base == base]
    if not bottoms:
        return None
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    level = (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE) & (data.geom_xmat[:, 8] > np.cos(MOST_TILT))
    return float(data.xpos[base, 2] - min(bottoms) + max(data.geom_xpos[level, 2], default=min(bottoms)))


def roll(data: mujoco.MjData, wheels: Collection[Wheel], joints: Collection[int]) -> None:
    """Give these joints the velocities at which the wheels slip least, while the rest moves as `qvel` says."""
    model = data.model
    dofs = [dof for joint in joints for dof in joint_span(model, joint, "qvel")]
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    jacobians = np.empty((len(wheels), 3, model.nv))
    for jacobian, wheel in zip(jacobians, wheels, strict=True):
        anchor, axis = data.xanchor[wheel.joint], data.xaxis[wheel.joint]
        mujoco.mj_jac(model, data, jacobian, None, anchor + wheel.offset * axis - wheel.radius * UP, wheel.body)
    slip = jacobians[:, :2].reshape(-1, model.nv)
    data.qvel[dofs] = 0.0
    data.qvel[dofs] = np.linalg.lstsq(slip[:, dofs], -slip @ data.qvel, rcond=1e-3)[0]
