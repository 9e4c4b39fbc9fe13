"""A term's signal and its target, from their keys."""

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.names import find
from pmda_ros.tasks.schema import SIGNALS, Signal
from pmda_ros.tasks.signals.source import PLAIN, QUATERNION, Component, Source


def resolve(signal: Signal, model: mujoco.MjModel, actuators: Actuators) -> Source:
    source = SIGNALS[signal.kind](getattr(signal, signal.kind), model, actuators)
    if not source.components:
        raise InputError(f"the model has no {signal.kind}")
    source.signal, source.full_size = signal, len(source.components)
    source.components = _pick(source.components, signal.index)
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
    if source.derive:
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
