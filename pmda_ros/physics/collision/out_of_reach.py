"""Geoms that no motion can bring into contact, such as the floor under a mechanism that stays in its plane."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from pmda_ros.native.record import Matrix, Vector

GEOM, JOINT = mujoco.mjtGeom, mujoco.mjtJoint
ALIGNED = 1e-9
CLEAR = 1e-4  # m
OTHER_MARGINS = int(mujoco.mjtEnableBit.mjENBL_OVERRIDE) | int(mujoco.mjtEnableBit.mjENBL_SPECULATIVE)


def drop_unreachable_geoms(model: mujoco.MjModel) -> None:
    """Take them out of collision detection. This changes no motion."""
    if model.nflex or model.opt.enableflags & OTHER_MARGINS:
        return
    kinds, affinities = model.geom_contype, model.geom_conaffinity
    low, high = _swept_boxes(model)
    weld = model.body_weldid[model.geom_bodyid]
    paired = {*model.pair_geom1, *model.pair_geom2}
    for geom in np.flatnonzero(kinds | affinities):
        tested = (((kinds[geom] & affinities) | (affinities[geom] & kinds)) != 0) & (weld != weld[geom])
        near = ((low[geom] < high + CLEAR) & (low < high[geom] + CLEAR)).all(axis=1)
        if not (tested & near).any() and geom not in paired:
            kinds[geom] = affinities[geom] = 0
    for by_body, by_geom in ((model.body_contype, kinds), (model.body_conaffinity, affinities)):
        by_body[:] = 0
        np.bitwise_or.at(by_body, model.geom_bodyid, by_geom)


def _swept_boxes(model: mujoco.MjModel) -> tuple[Matrix, Matrix]:
    """Return the corners (geoms, 3) of boxes along the world's axes that each geom never leaves."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    frames = data.geom_xmat.reshape(-1, 3, 3)
    centre = data.geom_xpos + np.einsum("gij,gj->gi", frames, model.geom_aabb[:, :3])
    half = np.einsum("gij,gj->gi", np.abs(frames), model.geom_aabb[:, 3:])
    margins = model.geom_margin + np.abs(model.geom_gap)
    half += margins[:, None]
    low, high = centre - half, centre + half
    for plane in np.flatnonzero(model.geom_type == GEOM.mjGEOM_PLANE):
        normal, face = frames[plane, :, 2], data.geom_xpos[plane]
        level, margin = ~_moved_by(JOINT.mjJNT_HINGE, normal), margins[plane]
        low[plane] = np.where(level & (normal < 0), face - margin, -np.inf)
        high[plane] = np.where(level & (normal > 0), face + margin, np.inf)
    moves = _moving_axes(model, data)[model.geom_bodyid]
    return np.where(moves, -np.inf, low), np.where(moves, np.inf, high)


def _moving_axes(model: mujoco.MjModel, data: mujoco.MjData) -> NDArray[np.bool_]:
    """Return (bodies, 3): can any point of a body move along a world axis?"""
    moves = np.repeat(model.body_mocapid[:, None] >= 0, 3, axis=1)
    for joint, body in enumerate(model.jnt_bodyid):
        moves[body] |= _moved_by(model.jnt_type[joint], data.xaxis[joint])
    for body in range(1, model.nbody):
        moves[body] |= moves[model.body_parentid[body]]
    return moves


def _moved_by(kind: int, axis: Vector) -> NDArray[np.bool_]:
    """A slide keeps the coordinates across it, and a hinge the one along it."""
    if kind == JOINT.mjJNT_SLIDE:
        return np.abs(axis) > ALIGNED
    if kind == JOINT.mjJNT_HINGE:
        return np.linalg.norm(np.cross(axis, np.eye(3)), axis=1) > ALIGNED
    return np.ones(3, bool)
