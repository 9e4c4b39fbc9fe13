"""The nodes' parameters. This module imports without ROS."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import Field

from pmda_ros.commands.interfaces import INTERFACES
from pmda_ros.errors import unknown_name
from pmda_ros.robot.robot import Robot
from pmda_ros.safety.hardware_rules import load_on_hardware
from pmda_ros.search.registry import CONTROL_PLANNERS
from pmda_ros.sim.plant import PlantSettings
from pmda_ros.table import Table, dotted, validate
from pmda_ros.tasks.schema import TaskFile
from pmda_ros.tasks.task import Task, load_robot, load_task

PLANNER_NODE = "pmda_planner"
SIMULATION_NAMESPACE = "sim"
ROS_PARAMETERS = {"use_sim_time", "start_type_description_service", "qos_overrides"}
CommandInterface: Any = Literal["", *INTERFACES]
INTERFACE_DESCRIPTION = "The message on commands; by default array, or twist_stamped for robot.command twist"


class NodeSettings(Table):
    task: str = Field(min_length=1, description="A shipped task's name, or the path of a task file")


class PlannerNodeSettings(NodeSettings):
    planner: str = Field("", description=f"One of {', '.join(CONTROL_PLANNERS)}; by default the task's")
    deadline: float = Field(0.0, ge=0, le=60, description="Seconds of search per plan; 0 is 85% of the task's period")
    steps: int = Field(0, ge=0, description="Physics steps per plan, in place of the deadline; 0 uses the deadline")
    threads: int = Field(0, ge=0, le=256, description="Search threads; 0 is one less than the cores")
    seed: int = Field(0, ge=0, description="Seed of the search")
    autostart: bool = Field(False, description="Configure and activate at once, without a lifecycle manager")
    await_start: bool = Field(False, description="After activation or a resume, hold still until a goal or ~/start")
    dry_run: bool = Field(False, description="Plan and draw, but publish no commands")
    hardware: bool = Field(False, description="Refuse a task that leaves the robot to guesses; speed_scale is 0.2")
    guarded: bool = Field(False, description="Send the commands by way of the guard process")
    following_timeout: float = Field(
        0.6, ge=0.2, le=3600, description="Seconds for which the robot may ignore its commands before it is stopped"
    )
    command_interface: CommandInterface = Field("", description=INTERFACE_DESCRIPTION)
    controller: str = Field(
        "",
        pattern=r"^(/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*)?$",
        description="The node of the ros2_control controller: commands go to its topic, once its parameters match",
    )
    command_joints: list[str] = Field(
        [], description="The controller's order of joints; by default the task's robot.joints, else the model's order"
    )
    command_rate: float = Field(100.0, ge=1, le=1000, description="Commands per second")
    state_timeout: float = Field(0.1, gt=0, le=10, description="Seconds without a joint's state before the robot stops")


class SimulatorSettings(PlantSettings, NodeSettings):
    command_interface: CommandInterface = Field("", description=INTERFACE_DESCRIPTION)
    state_rate: float = Field(100.0, ge=1, le=2000, description="State and clock messages per second")
    result_file: str = Field("", description="Where to write the episode, if seconds is above 0")
    view: bool = Field(False, description="Show the robot and the planner's paths, in a window or else in a browser")
    record_paths: bool = Field(False, description="Keep the planner's paths in the episode, for a video")


class GazeboSettings(NodeSettings):
    seed: int = Field(0, ge=0, description="Seed of the start state")
    seconds: float = Field(0.0, ge=0, description="Simulated seconds until the result; 0 runs for ever")
    result_file: str = Field("", description="Where to write the episode, if seconds is above 0")
    view: bool = Field(False, description="Open Gazebo's window")
    record_paths: bool = Field(False, description="Keep the planner's paths in the episode, for a video")
    folder: str = Field("", description="Where to keep world.sdf and bridge.yaml; by default they are deleted")


def read_parameters[AnySettings: NodeSettings](
    table: type[AnySettings], parameters: Mapping[str, Any]
) -> tuple[AnySettings, Task]:
    return _read(table, parameters, load_task)


def read_guard_parameters(parameters: Mapping[str, Any]) -> tuple[PlannerNodeSettings, Robot]:
    return _read(PlannerNodeSettings, parameters, load_robot)


def _read[AnySettings: NodeSettings, Loaded: (Task, Robot)](
    table: type[AnySettings], parameters: Mapping[str, Any], load: Callable[..., Loaded]
) -> tuple[AnySettings, Loaded]:
    settings, overrides = sort_parameters(table, TaskFile, parameters)
    if getattr(settings, "hardware", False):
        return settings, load_on_hardware(load, settings.task, overrides)
    return settings, load(settings.task, overrides)


def sort_parameters[AnySettings: NodeSettings](
    table: type[AnySettings], task_file: type[Table], parameters: Mapping[str, Any]
) -> tuple[AnySettings, dict[str, Any]]:
    """Sort a node's parameters into its own settings and overrides of the task file."""
    own, overrides = {}, {}
    for name, value in parameters.items():
        head = name.partition(".")[0]
        if name in table.model_fields:
            own[name] = from_parameter(value)
        elif head in task_file.model_fields:
            overrides[name] = from_parameter(value)
        elif head not in ROS_PARAMETERS:
            raise unknown_name("parameter", name, [*table.model_fields, *task_file.model_fields])
    return check_parameters(table, own), overrides


def check_parameters[AnySettings: NodeSettings](table: type[AnySettings], values: Mapping[str, Any]) -> AnySettings:
    return validate(table, values, lambda place: f"parameter {dotted(place)}")


def to_parameter(value: Any) -> bool | int | float | str:
    """Write as JSON text what a ROS parameter may not hold: tables, nested or mixed lists, and None."""
    return value if isinstance(value, bool | int | float | str) else json.dumps(value)


def from_parameter(value: Any) -> Any:
    """Undo `to_parameter`, and the forms in which rclpy delivers lists."""
    if value is None:  # how [] arrives from the command line
        return []
    if isinstance(value, str) and (value == "null" or value.startswith(("[", "{"))):
        try:
            return json.loads(value)
        except json.JSONDecodeError:
            return value
    return value if isinstance(value, bool | int | float | str) else list(value)
