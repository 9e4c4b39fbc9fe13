"""The signal `orientation`: the rotation vector from the target to a frame."""

import mujoco
import numpy as np

from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.capi import mju_mat2Quat, mju_subQuat
from pmda_ros.physics.names import find
from pmda_ros.tasks.signals.fields import FRAME_FIELDS
from pmda_ros.tasks.signals.source import Binding, Component, Derivation, Source, derived


class Rotation(Derivation):
    frame_at: int  # addresses of rotation matrices
    target_at: int  # 0 for a constant target
    own: Vector  # quaternions
    target: Vector


@Callback
def _subtract(rotation: Rotation) -> None:
    mju_mat2Quat(rotation.own.ctypes.data, rotation.frame_at)
    if rotation.target_at:
        mju_mat2Quat(rotation.target.ctypes.data, rotation.target_at)
    mju_subQuat(rotation.values.ctypes.data, rotation.own.ctypes.data, rotation.target.ctypes.data)


def resolve_orientation(name: str, model: mujoco.MjModel, _: Actuators) -> Source:
    part, index = find(model, name, *FRAME_FIELDS)
    frame, compute = Component(f"{FRAME_FIELDS[part]}mat", 9 * index), _subtract.address

    def derive(binding: Binding) -> Rotation:
        rotation = Rotation(compute=compute, frame_at=frame.address(binding.data), own=np.zeros(4), target=np.zeros(4))
        if isinstance(binding.target, Source) and binding.target.frame:
            rotation.target_at = binding.target.frame.address(binding.data)
        elif isinstance(binding.target, np.ndarray):
            rotation.target[:] = binding.target
        return rotation

    return derived(3, derive, frame)
