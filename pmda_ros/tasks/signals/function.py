"""The signal `function`: a user's own, which `costs/functions.py` compiles."""

import mujoco

from pmda_ros.native.jit import Callback, by_address
from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.tasks.signals.source import Binding, Derivation, Source, derived


class Call(Derivation):
    function: int  # address
    qpos: Vector
    qvel: Vector
    ctrl: Vector
    sensordata: Vector
    params: Vector


@by_address
def call_function(address: int, qpos: Vector, qvel: Vector, ctrl: Vector, sensordata: Vector, params: Vector) -> float:
    raise NotImplementedError


@Callback
def _call(call: Call) -> None:
    call.values[0] = call_function(call.function, call.qpos, call.qvel, call.ctrl, call.sensordata, call.params)


def resolve_function(reference: str, _model: mujoco.MjModel, _: Actuators) -> Source:
    compute = _call.address

    def derive(binding: Binding) -> Call:
        arrays = {field: getattr(binding.data, field) for field in ("qpos", "qvel", "ctrl", "sensordata")}
        return Call(compute=compute, function=binding.function(reference), params=binding.signal.params, **arrays)

    return derived(1, derive)
