"""Reading URDF. MuJoCo parses the file; this fills in what ROS tools forgive or find by themselves."""

import math
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.physics.collision.stand_ins import FIXED_VISUALS
from pmda_ros.physics.loading.urdf_meshes import MeshLibrary, keep_visuals
from pmda_ros.physics.loading.urdf_rest import settle_contacts

LEAST_MASS = 0.01  # kg, of a moving link that has neither mass nor shape
LEAST_GYRATION = 0.002  # m; a smaller radius of gyration is a placeholder


def urdf_spec(robot: Element, folder: Path) -> mujoco.MjSpec:
    """Return the model of a `<robot>`, which is changed on the way. Its files are relative to `folder`."""
    if robot.find("link") is None:
        raise InputError("it has no links; if it only defines macros, name the file that calls them")
    compiler = robot.find("mujoco/compiler")
    meshes = MeshLibrary(folder / ("" if compiler is None else compiler.get("meshdir", "")))
    for link in robot.findall("link"):
        meshes.take_from(link)
    for unused in robot.findall("material/texture/.."):
        unused[:] = unused.findall("color")
    _name_the_world(robot)
    speeds = {joint.get("name"): _complete_limit(joint) for joint in robot.findall("joint")}
    keep_visuals(robot)

    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.compiler.fusestatic = False  # cost terms name fixed links, such as a tool's
    if robot.find("mujoco/option[@integrator]") is None:
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    meshes.give_to(spec)
    spec.add_numeric(name=FIXED_VISUALS, data=[1.0], size=1)
    for joint in spec.joints:
        if 0 < (speed := speeds.get(joint.name, 0.0)) < math.inf:
            spec.add_numeric(name=f"max_velocity/{joint.name}", data=[speed], size=1)
    for body in spec.bodies[1:]:
        _mend_inertia(body)
    for body in spec.bodies[1:]:
        if body.joints:
            _complete_mass(body)
    settle_contacts(spec)
    return spec


def _name_the_world(robot: Element) -> None:
    """MuJoCo takes a floating joint only from a root link that is called `world`."""
    children = {child.get("link") for child in robot.findall("joint/child")}
    roots = {parent.get("link") for parent in robot.findall("joint[@type='floating']/parent")} - children
    for path, key in (("link", "name"), ("joint/parent", "link")):
        for element in (element for element in robot.findall(path) if element.get(key) in roots):
            element.set(key, "world")


def _complete_limit(joint: Element) -> float:
    """Apply URDF's default of 0 for a missing end, which MuJoCo reads as no limit. Return the speed limit, or 0."""
    limit = joint.find("limit")
    if limit is None:
        return 0.0
    if joint.find("mimic") is not None:  # its leader limits it; its own range is often wrong, and ROS ignores it
        limit.attrib = {key: value for key, value in limit.attrib.items() if key not in ("lower", "upper")}
    elif joint.get("type") in ("revolute", "prismatic"):
        lower, upper = (float(limit.attrib.setdefault(end, "0")) for end in ("lower", "upper"))
        if not lower < upper:
            raise InputError(
                f"joint {joint.get('name')!r} cannot move between its limits, {lower:g} and {upper:g}; "
                "give it a range, or make it fixed or continuous"
            )
    return float(limit.get("velocity", 0))


def _mend_inertia(body: mujoco.MjsBody) -> None:
    """Replace an inertia that no rigid body has by the nearest that one has."""
    if not body.explicitinertial:
        return
    if body.mass < 0:
        raise InputError(f"link {body.name!r} has a negative mass")
    xx, yy, zz, xy, xz, yz = np.nan_to_num(body.fullinertia)
    moments, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    moments = np.maximum(moments, body.mass * LEAST_GYRATION**2) * (body.mass > 0)
    moments[:2] += max(0.0, moments[2] * (1 + 1e-9) - moments[:2].sum()) / 2  # the triangle inequality
    turn = np.zeros(4)
    mujoco.mju_mat2Quat(turn, (axes * np.linalg.det(axes)).flatten())
    mujoco.mju_mulQuat(body.iquat, body.iquat.copy(), turn)
    body.fullinertia, body.inertia = [math.nan, 0, 0, 0, 0, 0], moments


def _rigid_group(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    return [body, *(part for child in body.bodies if not child.joints for part in _rigid_group(child))]


def _complete_mass(body: mujoco.MjsBody) -> None:
    """Links without a mass weigh nothing, unless nothing fixed to them has one: then their shapes decide."""
    group = _rigid_group(body)
    stated = any(part.mass > 0 for part in group)
    solid = [geom for part in group for geom in part.geoms if geom.contype]
    for geom in solid if stated else []:
        geom.density = 0.0
    for part in [] if stated else group:
        part.explicitinertial, part.ipos, part.inertia = False, [math.nan, 0, 0], [0, 0, 0]
    if not stated and not solid:
        body.explicitinertial, body.ipos, body.mass = True, [0, 0, 0], LEAST_MASS
        body.inertia = [LEAST_MASS * 0.02**2] * 3
