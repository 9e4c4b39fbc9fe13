"""Tree-search model-predictive control on MuJoCo models, with or without ROS 2."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pmda_ros import voo as voo
    from pmda_ros.errors import InputError
    from pmda_ros.mpc.controller import Controller, PlanningError
    from pmda_ros.mpc.plan import Plan
    from pmda_ros.packing.packer import Packer
    from pmda_ros.packing.task import load_packing
    from pmda_ros.tasks.task import Task, load_task

__all__ = ["Controller", "InputError", "Packer", "Plan", "PlanningError", "Task", "load_packing", "load_task"]

# Imported on first use, so that `pmda --help` does not wait for MuJoCo and Numba.
_HOMES = {
    "Controller": "mpc.controller",
    "PlanningError": "mpc.controller",
    "Plan": "mpc.plan",
    "InputError": "errors",
    "Packer": "packing.packer",
    "load_packing": "packing.task",
    "Task": "tasks.task",
    "load_task": "tasks.task",
}


def __getattr__(name: str) -> Any:
    if name == "voo":
        return importlib.import_module("pmda_ros.voo")
    if name not in _HOMES:
        raise AttributeError(f"module 'pmda_ros' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pmda_ros.{_HOMES[name]}"), name)
