"""Users' cost functions, compiled at every start so that an edit always takes effect."""

import builtins
import dis
import importlib.util
import inspect
import math
import re
import sys
import traceback
import warnings
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import mujoco
import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.tasks.schema import Signal

ARGUMENTS = ("qpos", "qvel", "ctrl", "sensordata", "params")
# Read-only, since the arrays are the simulation's own.
SIGNATURE = numba.float64(*[numba.types.Array(numba.float64, 1, "C", readonly=True)] * len(ARGUMENTS))
# An index out of range would otherwise read other memory as a cost.
OPTIONS = {"boundscheck": True, "error_model": "numpy"}


class UserFunctions:
    """A task's functions. Each file is run once and each function compiled once, however many terms name it."""

    def __init__(self, folder: Path, model: mujoco.MjModel) -> None:
        self._folder, self._model = folder, model
        self._modules: dict[Path, ModuleType] = {}
        self._named: dict[str, FunctionType] = {}
        self._compiled: dict[FunctionType, tuple[Any, Any]] = {}  # for calls from Python, and by address

    def add(self, signal: Signal) -> None:
        if signal.function is not None:
            function = self._named[signal.function] = self._find(signal.function)
            if function not in self._compiled:
                inner = _compile(function)
                self._compiled[function] = inner, _guarded(inner)
            self.check(signal)

    def check(self, signal: Signal) -> None:
        """Try the signal's function, if it has one, with its params."""
        if signal.function is None:
            return
        if signal.function not in self._named:
            raise InputError("a new function needs a restart")
        function, data = self._named[signal.function], mujoco.MjData(self._model)
        mujoco.mj_forward(self._model, data)
        arguments = (data.qpos, data.qvel, data.ctrl, data.sensordata, np.array(signal.params, float))
        try:
            self._compiled[function][0](*arguments)
        except Exception as error:
            sizes = ", ".join(f"{name} {len(array)}" for name, array in zip(ARGUMENTS, arguments, strict=True))
            place = _failing_line(function, arguments)
            raise InputError(f"{place}: {function.__name__} fails: {error!r}; the lengths are {sizes}") from None

    def address(self, reference: str) -> int:
        return int(self._compiled[self._named[reference]][1].address)

    @property
    def read_sensors(self) -> bool:
        return any(_mentions(function, ARGUMENTS.index("sensordata")) for function in self._compiled)

    def _find(self, reference: str) -> FunctionType:
        where, _, name = reference.rpartition(":")
        if not where:
            raise InputError(f"should be file.py:name or module:name, not {reference!r}")
        path, module = locate_module(where, self._folder)
        if path not in self._modules:
            self._modules[path] = _run_module(path, module)
        functions = {key: value for key, value in vars(self._modules[path]).items() if inspect.isfunction(value)}
        if name not in functions:
            raise unknown_name(f"function in {where}", name, functions)
        if functions[name].__code__.co_argcount != len(ARGUMENTS):
            raise InputError(f"{_first_line(functions[name])}: {name} should take ({', '.join(ARGUMENTS)})")
        return functions[name]


def _helpers(function: FunctionType) -> list[FunctionType]:
    """Return the functions that the same file defines."""
    names = function.__globals__
    return [each for each in names.values() if inspect.isfunction(each) and each.__globals__ is names]


def _compile(function: FunctionType) -> Any:
    for helper in _helpers(function):
        register_jitable(**OPTIONS)(helper)
    try:
        with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
            return numba.njit(SIGNATURE, **OPTIONS)(function)
    except Exception as error:  # Numba fails in many types on code that it cannot take
        raise InputError(_explain(function, error)) from None


def _guarded(inner: Any) -> Any:
    """A C function cannot raise: left alone, an exception would come back as a cost of zero."""

    def cost(qpos: Any, qvel: Any, ctrl: Any, sensordata: Any, params: Any) -> Any:
        try:
            return inner(qpos, qvel, ctrl, sensordata, params)
        except Exception:
            return math.nan

    return numba.cfunc(SIGNATURE)(cost)


def _mentions(function: FunctionType, argument: int) -> bool:
    name = function.__code__.co_varnames[argument]
    operands = (instruction.argval for instruction in dis.get_instructions(function))
    return any(name in (operand if isinstance(operand, tuple) else [operand]) for operand in operands)


def locate_module(where: str, folder: Path) -> tuple[Path, ModuleType]:
    """Return the source file, and an empty module to run it in."""
    try:
        if where.endswith(".py"):
            path = folder / Path(where).expanduser()
            if not path.is_file():
                raise InputError(f"{path} does not exist")
            return path.resolve(), ModuleType(path.stem)
        found = importlib.util.find_spec(where)
    except InputError:
        raise
    except Exception as error:  # looking for a module runs its packages
        raise InputError(f"cannot load {where!r}: {error!r}") from None
    if not found or not str(found.origin).endswith(".py"):
        raise InputError(f"there is no module {where!r} with Python source; a file's name ends in .py")
    return Path(str(found.origin)).resolve(), importlib.util.module_from_spec(found)


def _run_module(path: Path, module: ModuleType) -> ModuleType:
    """Run the source afresh; Python's bytecode cache can miss an edit made within a second."""
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        line = _last_line(error, str(path)) or getattr(error, "lineno", None) or 1
        cause = " ".join(str(getattr(error, "msg", error)).split())
        raise InputError(f"{path}:{line}: {type(error).__name__}: {cause}") from None
    # The user's own Numba decorators would skip the bounds checks, and their cache would miss edits.
    vars(module).update({key: value.py_func for key, value in vars(module).items() if is_jitted(value)})
    return module


def _first_line(function: FunctionType) -> str:
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"


def _last_line(error: BaseException, file: str) -> int | None:
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return next((frame.lineno for frame in frames if frame.filename == file), None)


def _failing_line(function: FunctionType, arguments: tuple[Any, ...]) -> str:
    """Compiled code has no traceback, so let Python fail the same way."""
    file = function.__code__.co_filename
    try:
        with np.errstate(all="ignore"):
            function(*arguments)
    except Exception as error:
        return f"{file}:{_last_line(error, file)}"
    return _first_line(function)


def _explain(function: FunctionType, error: Exception) -> str:
    """Boil Numba's pages down to the innermost place in the user's file and its cause."""
    file, text = function.__code__.co_filename, re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    place = re.search(rf'File "[^"]*{re.escape(Path(file).name)}", line (\d+)', text)
    # A helper's failure is quoted within its caller's.
    cause = text[: place.start() if place else None].rpartition("(step: ")[2]
    lines = re.split(r"During:|There are \d|File \"", cause)[0].splitlines()
    cause = " ".join(" ".join(lines[1:] if "(step: " in text else lines).split())[:300]
    line = int(place[1]) if place else function.__code__.co_firstlineno
    if unknown := re.search(r"name '(\w+)' is not defined", cause):
        known = [*function.__code__.co_varnames, *function.__globals__, *vars(builtins)]
        cause = str(unknown_name("name", unknown[1], (name for name in known if not name.startswith("__"))))
        line = _line_that_loads(function, unknown[1]) or line
    elif unknown := re.search(r"module '([\w.]+)' has no attribute '(\w+)'", cause):
        cause = str(unknown_name(f"name in {unknown[1]}", unknown[2], dir(sys.modules.get(unknown[1]))))
        line = _line_that_loads(function, unknown[2]) or line
    elif "No conversion from" in cause and "return_value" in cause:
        cause = "it should return one number"
    elif "setitem" in cause and "readonly" in cause:
        cause = "its arguments are read-only; change a copy"
    return f"{file}:{line}: {function.__name__} does not compile: {cause}"


def _line_that_loads(function: FunctionType, name: str) -> int | None:
    """Numba gives no place for a name that does not exist."""
    steps = (step for each in (function, *_helpers(function)) for step in dis.get_instructions(each))
    loads = (step for step in steps if step.opcode in dis.hasname and step.argval == name)
    return next((step.positions.lineno for step in loads if step.positions), None)
