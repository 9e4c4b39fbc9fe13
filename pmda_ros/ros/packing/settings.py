"""The packing nodes' parameters. This module imports without ROS."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.packing.schema import PackingFile
from pmda_ros.packing.task import PackingTask, load_packing
from pmda_ros.ros.common.settings import NodeSettings, sort_parameters
from pmda_ros.search.registry import PLANNER_NAMES

PACKING_NODE = "packing_planner"
LIVE_SETTINGS = ("planner", "deadline", "simulations")


class PackingPlannerSettings(NodeSettings):
    planner: str = Field("", description=f"One of {', '.join(PLANNER_NAMES)}; by default the task's")
    deadline: float = Field(0.0, ge=0, le=3600, description="Seconds per plan; 0 is the task's")
    simulations: int = Field(0, ge=0, description="Simulations per plan, in place of the deadline; 0 uses the deadline")
    threads: int = Field(0, ge=0, le=256, description="Search threads; 0 is one less than the cores")
    seed: int = Field(0, ge=0, description="Seed of the search")
    state_timeout: float = Field(1.0, gt=0, le=60, description="Seconds after which boxes or odom are stale")
    start_timeout: float = Field(
        30.0, gt=0, le=3600, description="Seconds for the carrier to set off, before its trip is cancelled"
    )
    tolerance: float = Field(
        0.0, ge=0, le=1, description="Metres that a box at rest may seem to move; 0 is a quarter of the task's margin"
    )


class PackingSimulatorSettings(NodeSettings):
    speed: float = Field(1.0, ge=0, le=1000, description="Times real time; 0 is as fast as possible")
    result_file: str = Field("", description="If given, the run is written there once packing ends, and the node exits")
    view: bool = Field(False, description="Show the scene, in a window or else in a browser")


def read_packing_parameters[AnySettings: NodeSettings](
    table: type[AnySettings], parameters: Mapping[str, Any]
) -> tuple[AnySettings, PackingTask]:
    settings, overrides = sort_parameters(table, PackingFile, parameters)
    return settings, load_packing(settings.task, overrides)


def check_planner(settings: PackingPlannerSettings, task: PackingTask) -> str:
    """Return the planner's name, or refuse settings that do not go with the task."""
    if (name := settings.planner or task.spec.planner.name) not in PLANNER_NAMES:
        raise unknown_name("planner", name, PLANNER_NAMES)
    if settings.tolerance > (most := task.spec.margin / 2):
        raise InputError(f"parameter tolerance: should be at most {most:g}, which is half of the task's margin")
    return name
