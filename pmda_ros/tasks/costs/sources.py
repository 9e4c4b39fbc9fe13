"""Turning a cost term's names into places in mjData."""

import dataclasses
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.geom_pairs import pairs_between
from pmda_ros.physics.names import find, is_continuous, joint_span, names_of
from pmda_ros.tasks.costs.kernel import ANGLE, PLAIN, QUATERNION
from pmda_ros.tasks.schema import Signal

FRAME_FIELDS = {"site": "site_x", "body": "x", "geom": "geom_x"}


class Component(NamedTuple):
    field: str  # of mjData, or "derived" for a value that the cost computes
    offset: int
    comparison: int = PLAIN


@dataclasses.dataclass
class Source:
    """A signal, resolved. Orientations, clearances and functions are derived before they are compared."""

    signal: Signal
    components: list[Component]
    full_size: int  # before `index`
    frame: Component | None = None  # the rotation matrix of an orientation
    geom_pairs: list[tuple[int, int]] = dataclasses.field(default_factory=list)


def resolve(signal: Signal, model: mujoco.MjModel, actuators: Actuators) -> Source:
    source = Source(signal, [], 0)
    kind, name = signal.kind, getattr(signal, signal.kind)
    if kind in ("qpos", "qvel"):
        joints = range(model.njnt) if name == ["all"] else [find(model, each, "joint")[1] for each in name]
        components = [component for joint in joints for component in _joint(model, joint, kind)]
    elif kind == "ctrl":
        controls = (
            range(model.nu) if name == ["all"] else [c for each in name for c in _controls(model, actuators, each)]
        )
        components = [Component("ctrl", control) for control in controls]
    elif kind == "sensor":
        components = [component for each in name for component in _sensor(model, find(model, each, "sensor")[1])]
    elif kind in ("position", "orientation"):
        part, index = find(model, name, "site", "body", "geom")
        components = [Component(f"{FRAME_FIELDS[part]}pos", 3 * index + axis) for axis in range(3)]
        if kind == "orientation":
            source.frame = Component(f"{FRAME_FIELDS[part]}mat", 9 * index)
            components = [Component("derived", axis) for axis in range(3)]
    else:
        components = [Component("derived", 0)]
        if kind == "clearance":
            source.geom_pairs = pairs_between(model, *name)
    if not components:
        raise InputError(f"the model has no {kind}")
    source.components, source.full_size = _pick(components, signal.index), len(components)
    return source


def constant_target(source: Source, numbers: list[float]) -> Vector:
    """Return one target per component; for an orientation, a unit quaternion."""
    target = np.array(numbers, float)
    if source.frame:
        return _quaternion(target)
    if len(target) == source.full_size and source.signal.index and len(target) != len(source.components):
        target = target[source.signal.index]
    if len(target) not in (1, len(source.components)):
        wanted = "1 number" if len(source.components) == 1 else f"{len(source.components)} numbers (or one for all)"
        raise InputError(f"should have {wanted}, not {len(target)}")
    target = np.resize(target, len(source.components))
    for first, component in enumerate(source.components):
        if component.comparison == QUATERNION:
            mujoco.mju_normalize4(target[first : first + 4])  # zeros, the default, become no rotation
    return target


def keyframe_target(source: Source, model: mujoco.MjModel, keyframe: str) -> Vector:
    """Return the signal's value in a keyframe, in the form of `constant_target`."""
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, find(model, keyframe, "keyframe")[1])
    mujoco.mj_forward(model, data)
    if source.frame:
        quaternion = np.zeros(4)
        mujoco.mju_mat2Quat(quaternion, getattr(data, source.frame.field)[source.frame.offset // 9])
        return quaternion
    if source.components[0].field == "derived":
        raise InputError(f"a keyframe cannot be the target of a {source.signal.kind}")
    return constant_target(source, [getattr(data, field).flat[offset] for field, offset, _ in source.components])


def _quaternion(target: Vector) -> Vector:
    if len(target) == 4 and np.linalg.norm(target) > 1e-6:
        return target / np.linalg.norm(target)
    if len(target) != 3 and target.tolist() != [0.0]:
        raise InputError("should be [roll, pitch, yaw] or a quaternion [w, x, y, z] that is not zero")
    quaternion = np.zeros(4)
    mujoco.mju_euler2Quat(quaternion, np.resize(target, 3), "XYZ")
    return quaternion


def _joint(model: mujoco.MjModel, joint: int, field: str) -> list[Component]:
    span = joint_span(model, joint, field)
    comparisons = [ANGLE if field == "qpos" and is_continuous(model, joint) else PLAIN] * len(span)
    if field == "qpos" and len(span) >= 4:
        comparisons[-4] = QUATERNION
    return [Component(field, *each) for each in zip(span, comparisons, strict=True)]


def _controls(model: mujoco.MjModel, actuators: Actuators, name: str) -> list[int]:
    own_names = names_of(model, "actuator")
    if name in own_names:
        return list(np.flatnonzero(actuators.actuator == own_names.index(name)))
    if name in actuators.names:
        return [actuators.names.index(name)]
    raise unknown_name("actuator", name, own_names + actuators.names)


def _sensor(model: mujoco.MjModel, sensor: int) -> list[Component]:
    first = PLAIN
    if model.sensor_datatype[sensor] == mujoco.mjtDataType.mjDATATYPE_QUATERNION:
        first = QUATERNION
    elif model.sensor_type[sensor] == mujoco.mjtSensor.mjSENS_JOINTPOS and is_continuous(
        model, model.sensor_objid[sensor]
    ):
        first = ANGLE
    address = model.sensor_adr[sensor]
    return [Component("sensordata", address + i, PLAIN if i else first) for i in range(model.sensor_dim[sensor])]


def _pick(components: list[Component], index: list[int] | None) -> list[Component]:
    if index is None:
        return components
    if not all(0 <= i < len(components) for i in index):
        raise InputError(f"index should be from 0 to {len(components) - 1}, not {index}")
    picked = [components[i] for i in index]
    for place, i in enumerate(index):
        if picked[place].comparison == QUATERNION and index[place : place + 4] != list(range(i, i + 4)):
            picked[place] = picked[place]._replace(comparison=PLAIN)
    return picked
