"""The signals that mjData holds."""

import mujoco
import numpy as np

from pmda_ros.errors import unknown_name
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.names import find, is_continuous, joint_span, names_of
from pmda_ros.tasks.signals.source import ANGLE, PLAIN, QUATERNION, Component, Source

FRAME_FIELDS = {"site": "site_x", "body": "x", "geom": "geom_x"}


def resolve_qpos(names: list[str], model: mujoco.MjModel, _: Actuators) -> Source:
    return _joints(names, model, "qpos")


def resolve_qvel(names: list[str], model: mujoco.MjModel, _: Actuators) -> Source:
    return _joints(names, model, "qvel")


def resolve_ctrl(names: list[str], model: mujoco.MjModel, actuators: Actuators) -> Source:
    controls = range(model.nu) if names == ["all"] else [c for name in names for c in _controls(model, actuators, name)]
    return Source([Component("ctrl", control) for control in controls])


def resolve_sensor(names: list[str], model: mujoco.MjModel, _: Actuators) -> Source:
    return Source([component for name in names for component in _sensor(model, find(model, name, "sensor")[1])])


def resolve_position(name: str, model: mujoco.MjModel, _: Actuators) -> Source:
    part, index = find(model, name, *FRAME_FIELDS)
    return Source([Component(f"{FRAME_FIELDS[part]}pos", 3 * index + axis) for axis in range(3)])


def _joints(names: list[str], model: mujoco.MjModel, field: str) -> Source:
    joints = range(model.njnt) if names == ["all"] else [find(model, name, "joint")[1] for name in names]
    return Source([component for joint in joints for component in _joint(model, joint, field)])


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
