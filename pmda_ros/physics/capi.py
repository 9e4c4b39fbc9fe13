"""The MuJoCo library, as compiled code calls it. Pointers are plain addresses."""

import ctypes
from pathlib import Path

import llvmlite.binding
import mujoco

from pmda_ros.native.jit import external
from pmda_ros.native.record import CInt

# The wheel's own copy, so that compiled code and the Python bindings share one library.
LIBRARY_PATH = str(next(Path(mujoco.__file__).parent.glob("libmujoco.*")))
llvmlite.binding.load_library_permanently(LIBRARY_PATH)
library = ctypes.CDLL(LIBRARY_PATH)

INTEGRATION = int(mujoco.mjtState.mjSTATE_INTEGRATION)


@external
def mj_step(model: int, data: int) -> None: ...


@external
def mj_step1(model: int, data: int) -> None: ...


@external
def mj_step2(model: int, data: int) -> None: ...


@external
def mj_kinematics(model: int, data: int) -> None: ...


@external
def mj_comPos(model: int, data: int) -> None: ...


@external
def mj_fwdVelocity(model: int, data: int) -> None: ...


@external
def mj_sensorVel(model: int, data: int) -> None: ...


@external
def mj_rnePostConstraint(model: int, data: int) -> None: ...


@external
def mj_resetData(model: int, data: int) -> None: ...


@external
def mj_getState(model: int, data: int, state: int, parts: CInt) -> None: ...


@external
def mj_setState(model: int, data: int, state: int, parts: CInt) -> None: ...


@external
def mj_mulM(model: int, data: int, result: int, vector: int) -> None: ...


@external
def mj_geomDistance(model: int, data: int, first: CInt, second: CInt, most: float, segment: int) -> float:
    raise NotImplementedError


@external
def mju_mat2Quat(quaternion: int, matrix: int) -> None: ...


@external
def mju_subQuat(rotation: int, first: int, second: int) -> None: ...
