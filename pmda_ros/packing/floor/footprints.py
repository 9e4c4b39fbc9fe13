"""A model's geoms as seen from above."""

import itertools
import math

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.physics.names import names_of

SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
FLUSH = 0.002  # metres that a floor slab may stand above the boxes' undersides


def turned(points: Matrix, yaw: float) -> Matrix:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return points @ np.array([[cos, sin], [-sin, cos]])


def yaw_of(matrix: Vector) -> float:
    return math.atan2(matrix[3], matrix[0])


def body_pose(data: mujoco.MjData, body: int) -> Vector:
    return np.array([*data.xpos[body, :2], yaw_of(data.xmat[body])])


def solid_geoms(model: mujoco.MjModel, root: int | None = None) -> Ints:
    """Return the geoms that collide: all, or those of a top-level body and what it carries."""
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    return np.flatnonzero(solid if root is None else solid & (model.body_rootid[model.geom_bodyid] == root))


def corners(data: mujoco.MjData, geoms: Ints) -> Matrix:
    """Return the (8 × geoms, 3) corners of the geoms' bounding boxes, in the world."""
    bounds = data.model.geom_aabb[geoms]
    local = bounds[:, None, :3] + SIGNS * bounds[:, None, 3:]
    rotated = local @ data.geom_xmat[geoms].reshape(-1, 3, 3).transpose(0, 2, 1)
    return np.reshape(rotated + data.geom_xpos[geoms, None], (-1, 3))


def half_size(data: mujoco.MjData, body: int) -> Vector:
    """Return the half depth and half width of a rectangle about the body's origin that covers it."""
    pose = body_pose(data, body)
    return np.array(np.abs(turned(corners(data, solid_geoms(data.model, body))[:, :2] - pose[:2], -pose[2])).max(0))


def walls_among(data: mujoco.MjData, geoms: Ints, floor: float, top: float) -> tuple[Ints, Matrix]:
    """Return the geoms that stand between two heights, and their rectangles (x, y, yaw, half depth, half width)."""
    model, walls, rectangles = data.model, [], []
    for geom in geoms:
        axes = data.geom_xmat[geom].reshape(3, 3)
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE:
            if abs(axes[2, 2]) < 0.999:
                raise InputError(f"the plane {names_of(model, 'geom')[geom]} is not level; make walls of boxes")
            continue
        points = corners(data, np.array([geom]))
        if points[:, 2].max() > floor + FLUSH and points[:, 2].min() < top:
            longest = np.argmax(np.hypot(axes[0], axes[1]) * model.geom_aabb[geom, 3:])
            yaw = math.atan2(axes[1, longest], axes[0, longest])
            along = turned(points[:, :2], -yaw)
            low, high = along.min(0), along.max(0)
            walls.append(geom)
            rectangles.append([*turned((low + high) / 2, yaw), yaw, *(high - low) / 2])
    return np.array(walls, np.int64), np.reshape(rectangles, (-1, 5))


def bounds_of(rectangles: Matrix) -> Matrix:
    """Return the lowest and the highest (x, y) that rectangles reach."""
    cos, sin = np.abs(np.cos(rectangles[:, 2:3])), np.abs(np.sin(rectangles[:, 2:3]))
    reach = cos * rectangles[:, 3:] + sin * rectangles[:, :2:-1]
    return np.array([(rectangles[:, :2] - reach).min(0), (rectangles[:, :2] + reach).max(0)])
