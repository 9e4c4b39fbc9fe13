"""MuJoCo's geoms as the visuals and collisions of a link."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
import trimesh
from mujoco import mjtGeom

from pmda_ros.sim.gazebo.sdf import add, add_pose

ENDLESS_PLANE = 50.0  # half the drawn width, in m
PRIMITIVES: dict[int, Callable[[np.ndarray], dict[str, Any]]] = {  # from MuJoCo's half sizes
    int(mjtGeom.mjGEOM_PLANE): lambda size: {
        "plane": {"normal": [0, 0, 1], "size": 2 * np.where(size[:2] > 0, size[:2], ENDLESS_PLANE)}
    },
    int(mjtGeom.mjGEOM_SPHERE): lambda size: {"sphere": {"radius": size[0]}},
    int(mjtGeom.mjGEOM_CAPSULE): lambda size: {"capsule": {"radius": size[0], "length": 2 * size[1]}},
    int(mjtGeom.mjGEOM_CYLINDER): lambda size: {"cylinder": {"radius": size[0], "length": 2 * size[1]}},
    int(mjtGeom.mjGEOM_ELLIPSOID): lambda size: {"ellipsoid": {"radii": size}},
    int(mjtGeom.mjGEOM_BOX): lambda size: {"box": {"size": 2 * size}},
}
SHAPES = {*PRIMITIVES, int(mjtGeom.mjGEOM_MESH)}


def collides(model: mujoco.MjModel, geom: int) -> bool:
    paired = geom in model.pair_geom1 or geom in model.pair_geom2
    enabled = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT
    return enabled and bool(model.geom_contype[geom] or model.geom_conaffinity[geom] or paired)


def add_shapes(link: Element, model: mujoco.MjModel, body: int, folder: Path) -> None:
    """Meshes are written into the folder."""
    for geom in np.flatnonzero((model.geom_bodyid == body) & np.isin(model.geom_type, list(SHAPES))).tolist():
        material = model.geom_matid[geom]
        colour = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
        parts = {"visual": {"material": {"ambient": colour, "diffuse": colour}}}
        if collides(model, geom):
            friction = model.geom_friction[geom, 0]
            parts["collision"] = {"surface": {"friction": {"ode": {"mu": friction, "mu2": friction}}}}
        for tag, properties in parts.items():
            geometry = _geometry(model, geom, tag, folder)
            part = add(link, tag, {"geometry": geometry, **properties}, name=f"{tag}_{geom}")
            add_pose(part, model.geom_pos[geom], model.geom_quat[geom])


def _geometry(model: mujoco.MjModel, geom: int, tag: str, folder: Path) -> dict[str, Any]:
    if primitive := PRIMITIVES.get(int(model.geom_type[geom])):
        return primitive(model.geom_size[geom])
    mesh = model.geom_dataid[geom]
    surface = trimesh.Trimesh(
        model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]],
        model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]],
    )
    path = folder.resolve() / f"{tag}_{mesh}.stl"
    (surface.convex_hull if tag == "collision" else surface).export(path)  # MuJoCo collides the hull
    return {"mesh": {"uri": str(path)}}
