"""Users' cost functions, compiled at every start so that an edit always takes effect."""

import importlib.util
import inspect
import math
import re
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import mujoco
import numba
import numpy as np
from numba.extending import register_jitable

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.tasks.schema import Signal

VECTOR = numba.float64[::1]
SIGNATURE = numba.float64(*[VECTOR] * 5)
# An index out of range would otherwise read other memory as a cost.
OPTIONS = {"boundscheck": True, "error_model": "numpy"}


class UserFunction:
    def __init__(self, signal: Signal, folder: Path, model: mujoco.MjModel) -> None:
        where, _, name = str(signal.function).rpartition(":")
        if not where:
            raise InputError(f"should be file.py:name or module:name, not {signal.function!r}")
        module = _run_module(where, folder)
        # Numba's own decorators leave the plain function in `py_func`.
        functions = {key: getattr(value, "py_func", value) for key, value in vars(module).items()}
        own = {key: f for key, f in functions.items() if inspect.isfunction(f) and f.__globals__ is vars(module)}
        if not inspect.isfunction(functions.get(name)):
            raise unknown_name(f"function in {where}", name, own)
        if len(inspect.signature(functions[name]).parameters) != 5:
            raise InputError(f"{name} should take (qpos, qvel, ctrl, sensordata, params)")
        for helper in own.values():
            register_jitable(**OPTIONS)(helper)
        try:
            inner = numba.njit(SIGNATURE, **OPTIONS)(functions[name])
        except Exception as error:  # Numba fails in many types on code that it cannot take
            raise InputError(f"{name} does not compile: {_first_cause(error)}") from None
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        try:
            inner(data.qpos, data.qvel, data.ctrl, data.sensordata, np.array(signal.params, float))
        except Exception as error:
            sizes = f"qpos {model.nq}, qvel {model.nv}, ctrl {model.nu}, sensordata {model.nsensordata}"
            raise InputError(f"{name} fails: {error!r}; the lengths are {sizes}, params {len(signal.params)}") from None
        self._native = _guarded(inner)
        self.address: int = self._native.address


def _guarded(inner: Any) -> Any:
    """A C function cannot raise: left alone, an exception would come back as a cost of zero."""

    def cost(qpos: Any, qvel: Any, ctrl: Any, sensordata: Any, params: Any) -> Any:
        try:
            return inner(qpos, qvel, ctrl, sensordata, params)
        except Exception:
            return math.nan

    return numba.cfunc(SIGNATURE)(cost)


def _run_module(where: str, folder: Path) -> ModuleType:
    """Run the source afresh; Python's bytecode cache can miss an edit made within a second."""
    path = folder / Path(where).expanduser()
    module = ModuleType(path.stem)
    if not where.endswith(".py"):
        try:
            found = importlib.util.find_spec(where)
        except (ImportError, ValueError):
            found = None
        if not found or not found.origin:
            raise InputError(f"there is no module {where!r}; a file's name ends in .py")
        path, module = Path(found.origin), importlib.util.module_from_spec(found)
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: {type(error).__name__}: {getattr(error, 'msg', error)}") from None
    return module


def _first_cause(error: Exception) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    cause = " ".join(
        line.strip() for line in text.split("During:")[0].split('File "')[0].splitlines() if "Failed in" not in line
    )
    place = re.search(r'File "(.+?)", line (\d+)', text)
    return (f"{place[1]}:{place[2]}: " if place else "") + " ".join(cause.split("There are")[0].split())[:300]
