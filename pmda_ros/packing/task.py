"""A packing task: the scene of a model, read as the task file says."""

import fnmatch
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import InputError, unknown_name
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.floor.footprints import (
    body_pose,
    bounds_of,
    corners,
    half_size,
    solid_geoms,
    turned,
    walls_among,
    yaw_of,
)
from pmda_ros.packing.schema import PackingFile
from pmda_ros.physics.loading.model_file import load_scene
from pmda_ros.physics.loading.packages import resolve_path
from pmda_ros.physics.names import find, names_of
from pmda_ros.table import validate
from pmda_ros.tasks.shipped import find_task

FREE, SLIDE, HINGE = (int(getattr(mujoco.mjtJoint, f"mjJNT_{kind}")) for kind in ("FREE", "SLIDE", "HINGE"))
MOST_BOXES = 1000
MOST_WALLS = 2000
MOST_POINTS = 500_000  # of the path search: 140 m square at the default resolution
LIFT = 0.03  # metres above the floor at which a box is carried
DETOUR = 5.0  # metres beyond the regions and the start that a path may go, to get round a wall
HELD_WITHIN = 0.1  # metres


class PackingTask:
    """Poses are (x, y, yaw). A rectangle is a pose, a half depth along the yaw, and a half width."""

    def __init__(self, document: Document) -> None:
        self.path, self.name = document.path, document.path.stem
        self.spec = spec = validate(PackingFile, document.values, document.locate)
        with document.blame("model"):
            self.model_path = resolve_path(spec.model, self.path.parent)
            self.model = model = load_scene(self.model_path)
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        bodies = [name for name in names_of(model, "body")[1:] if name != spec.carrier]
        with document.blame("boxes"):
            self.box_names = [name for pattern in spec.boxes for name in _matches(pattern, bodies, "body")]
            if len(self.box_names) > MOST_BOXES:
                raise InputError(f"{len(self.box_names)} boxes are over the limit of {MOST_BOXES}")
            for name in (name for name, count in Counter(self.box_names).items() if count > 1):
                raise InputError(f"{name} is listed twice")
            self.boxes = np.array([_mover(data, name, [FREE], "a free joint") for name in self.box_names])
        with document.blame("carrier"):
            self.carrier = _mover(data, spec.carrier, [SLIDE, SLIDE, HINGE], "two slide joints and then a hinge")
        self.start, self.carrier_half_size = body_pose(data, self.carrier), half_size(data, self.carrier)
        self.first_poses = np.array([body_pose(data, box) for box in self.boxes])
        self.half_sizes = np.array([half_size(data, box) for box in self.boxes])
        self.hold_distance = self._hold_distance(document)
        self.regions = self._regions(data, document)  # (boxes, 5)
        with document.blame("model"):
            self.wall_geoms, self.walls = self._walls(data)
        with document.blame("resolution"):
            self.bounds = self._bounds()

    def held_at(self, carrier: Vector) -> Vector:
        """Return the pose of the box that a carrier at this pose holds; also for rows of poses."""
        yaw = carrier[..., 2]
        return carrier + self.hold_distance * np.stack([np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)], -1)

    def count_placed(self, poses: Matrix) -> int:
        """Return how many boxes are done: up to the last that stands in its region, and not ready for pick-up."""
        inside = [
            (np.abs(turned(pose[:2] - region[:2], -region[2])) <= region[3:]).all()
            for pose, region in zip(poses, self.regions, strict=True)
        ]
        placed = inside & (np.linalg.norm(poses[:, :2] - self.held_at(self.start)[:2], axis=1) > HELD_WITHIN)
        return int(np.flatnonzero(placed)[-1]) + 1 if placed.any() else 0

    def _hold_distance(self, document: Document) -> float:
        touching = float(self.carrier_half_size[0] + self.half_sizes[:, 0].max())
        distance = self.spec.hold_distance or touching + 2 * self.spec.margin
        if distance <= touching + self.spec.margin:
            least = f"{touching + self.spec.margin:.3f}"
            raise InputError(f"{document.locate(['hold_distance'])}: should exceed {least}, to clear the deepest box")
        return distance

    def _regions(self, data: mujoco.MjData, document: Document) -> Matrix:
        regions = np.full((len(self.boxes), 5), np.nan)
        for pattern, site in self.spec.regions.items():
            with document.blame("regions", pattern):
                regions[np.isin(self.box_names, _matches(pattern, self.box_names, "box"))] = _region(data, site)
        if (rest := np.isnan(regions[:, 0])).any():
            with document.blame("region"):
                regions[rest] = _region(data, self.spec.region)
        return regions

    def _walls(self, data: mujoco.MjData) -> tuple[Any, Matrix]:
        model, solid = self.model, solid_geoms(self.model)
        roots = model.body_rootid[model.geom_bodyid[solid]]
        moving = np.isin(roots, [self.carrier, *self.boxes])
        heights = corners(data, solid[moving])[:, 2]
        geoms, walls = walls_among(data, solid[~moving], heights.min(), heights.max() + LIFT + self.spec.margin)
        if len(walls) > MOST_WALLS:
            raise InputError(f"{len(walls)} obstacles are over the limit of {MOST_WALLS}")
        return geoms, walls

    def _bounds(self) -> Matrix:
        """Return the lowest and the highest (x, y) of the floor that paths may use."""
        needed = bounds_of(np.vstack([self.regions, [*self.start, 0, 0]]))
        bounds = bounds_of(np.vstack([self.regions, [*self.start, 0, 0], self.walls]))
        outward = np.array([[-1.0], [1.0]])
        bounds = np.clip(bounds, *(needed + DETOUR * outward)) + outward * self.hold_distance
        extent = bounds[1] - bounds[0]
        if math.prod(extent / self.spec.resolution) > MOST_POINTS:
            raise InputError(
                f"a floor of {extent[0]:.0f} by {extent[1]:.0f} m needs over {MOST_POINTS} points; raise resolution"
            )
        return np.array(bounds)


def _matches(pattern: str, names: list[str], kind: str) -> list[str]:
    matches = [pattern] if pattern in names else [name for name in names if fnmatch.fnmatchcase(name, pattern)]
    if not matches:
        raise unknown_name(kind, pattern, names)
    return matches


def _mover(data: mujoco.MjData, name: str, kinds: list[int], joints: str) -> int:
    model = data.model
    body = find(model, name, "body")[1]
    if model.body_parentid[body] != 0 or model.jnt_type[model.jnt_bodyid == body].tolist() != kinds:
        raise InputError(f"{name} should be a child of the world body, with {joints}")
    if data.xmat[body, 8] < 0.9999:
        raise InputError(f"the z axis of {name} should point up")
    if not len(solid_geoms(model, body)):
        raise InputError(f"{name} has no geom that collides")
    return body


def _region(data: mujoco.MjData, name: str) -> Vector:
    site = find(data.model, name, "site")[1]
    if data.model.site_type[site] != mujoco.mjtGeom.mjGEOM_BOX or data.site_xmat[site, 8] < 0.9999:
        raise InputError(f"the site {name} should be an upright box")
    return np.array([*data.site_xpos[site, :2], yaw_of(data.site_xmat[site]), *data.model.site_size[site, :2]])


def is_packing(document: Document) -> bool:
    return "boxes" in document.values and "costs" not in document.values


def load_packing(task: str | Path, overrides: Mapping[str, Any] | None = None) -> PackingTask:
    """Load a shipped packing task or its file. `overrides` replaces values by dotted key."""
    return PackingTask(Document(find_task(task), overrides))
