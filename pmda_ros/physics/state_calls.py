"""MuJoCo's functions for comparing and copying states, as compiled code calls them."""

# ruff: noqa: N802

from pmda_ros.native.jit import external
from pmda_ros.native.record import CInt
from pmda_ros.physics.capi import library  # noqa: F401  # loads the symbols


@external
def mj_copyState(model: int, source: int, target: int, parts: CInt) -> None: ...


@external
def mj_forward(model: int, data: int) -> None: ...


@external
def mj_differentiatePos(model: int, velocity: int, seconds: float, first: int, second: int) -> None: ...


@external
def mj_integratePos(model: int, position: int, velocity: int, seconds: float) -> None: ...
