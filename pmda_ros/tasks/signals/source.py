"""A signal, resolved: where in mjData its numbers lie, or how they are derived."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import mujoco

from pmda_ros.native.record import Record, Vector
from pmda_ros.physics.collision.distances import Distances

PLAIN, ANGLE, QUATERNION = range(3)  # how a component is compared; QUATERNION marks the first of four
DERIVED = "derived"


class Component(NamedTuple):
    field: str  # of mjData, or DERIVED for a place in a Derivation's `values`
    offset: int
    comparison: int = PLAIN

    def address(self, data: mujoco.MjData) -> int:
        return int(getattr(data, self.field).ctypes.data + 8 * int(self.offset))


class Derivation(Record):
    """A signal that mjData does not hold subclasses this. At every step, `compute` fills in `values`."""

    compute: int  # address of a Callback that takes the subclass
    values: Vector  # the caller provides it


class Binding(NamedTuple):
    """What a Derivation may draw on."""

    model: mujoco.MjModel
    data: mujoco.MjData
    distances: Distances
    function: Callable[[str], int]  # gives the address of a user's function
    signal: Any  # the signal's keys
    norm: str = ""  # of its term, unless the signal is the target
    target: "Vector | Source | None" = None


@dataclasses.dataclass
class Source:
    components: list[Component]
    derive: Callable[[Binding], Derivation] | None = None
    frame: Component | None = None  # the rotation matrix of an orientation
    signal: Any = None  # the caller fills in these two
    full_size: int = 0  # before `index`


def derived(size: int, derive: Callable[[Binding], Derivation], frame: Component | None = None) -> Source:
    return Source([Component(DERIVED, offset) for offset in range(size)], derive, frame)
