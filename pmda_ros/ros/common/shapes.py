"""A model's visible geoms as the boxes, spheres and cylinders that markers can be. Imports without ROS."""

from collections.abc import Iterator
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.estimation.poses import IDENTITY, Pose
from pmda_ros.native.record import Vector

VISIBLE_GROUPS = 3  # as in MuJoCo's viewer
DEFAULT_COLOUR = (0.5, 0.5, 0.5, 1.0)  # a geom with any other overrides its material
PLANE_THICKNESS = 0.001  # of the model's extent


class Shape(NamedTuple):
    kind: str
    body: int
    pose: Pose  # on the body
    size: Vector  # whole lengths
    colour: Vector


def shapes_of(model: mujoco.MjModel) -> Iterator[Shape]:
    for geom in np.flatnonzero(model.geom_group < VISIBLE_GROUPS).tolist():
        colour, material = model.geom_rgba[geom], model.geom_matid[geom]
        if material >= 0 and np.allclose(colour, DEFAULT_COLOUR):
            colour = model.mat_rgba[material]
        for kind, centre, halves in _pieces(model, geom) if colour[3] else []:
            pose = Pose(model.geom_pos[geom], model.geom_quat[geom]).times(Pose(np.array(centre), IDENTITY.quaternion))
            yield Shape(kind, int(model.geom_bodyid[geom]), pose, 2 * np.array(halves), colour)


def _pieces(model: mujoco.MjModel, geom: int) -> list[tuple[str, list[float], list[float]]]:
    """Return kinds, centres and half-lengths in the geom's frame."""
    kinds, (first, second, _) = mujoco.mjtGeom, model.geom_size[geom].tolist()
    centre, halves = model.geom_aabb[geom].reshape(2, 3).tolist()
    match kinds(model.geom_type[geom]):
        case kinds.mjGEOM_PLANE:
            extent = model.stat.extent
            half = PLANE_THICKNESS * extent / 2
            return [("box", [0.0, 0.0, -2 * half], [first or 2 * extent, second or 2 * extent, half])]
        case kinds.mjGEOM_CAPSULE:
            ends = [("sphere", [0.0, 0.0, end], [first] * 3) for end in (-second, second)]
            return [("cylinder", centre, [first, first, second]), *ends]
        case kinds.mjGEOM_CYLINDER:
            return [("cylinder", centre, halves)]
        case kinds.mjGEOM_SPHERE | kinds.mjGEOM_ELLIPSOID:
            return [("sphere", centre, halves)]
    # A mesh is shown as its bounding box: its triangles would be too much to send ten times a second.
    return [("box", centre, halves)]
