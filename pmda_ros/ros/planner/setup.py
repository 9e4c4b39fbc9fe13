"""The planner node's parameters, checked against its task and with the defaults worked out. Imports without ROS."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pmda_ros.commands.command import CommandMap
from pmda_ros.commands.interfaces import choose_interface
from pmda_ros.errors import InputError, unknown_name
from pmda_ros.mpc.controller import DEADLINE_SHARE
from pmda_ros.mpc.robot_search import usable_settings
from pmda_ros.ros.common.settings import PlannerNodeSettings, check_parameters, read_parameters
from pmda_ros.runtime.control_loop import Budget, LoopSettings
from pmda_ros.search.registry import CONTROL_PLANNERS
from pmda_ros.tasks.task import Task

LIVE_SETTINGS = ("planner", "deadline")


@dataclass(frozen=True)
class PlannerSetup:
    settings: PlannerNodeSettings
    task: Task
    interface: str
    commands: CommandMap

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        settings, task = read_parameters(PlannerNodeSettings, parameters)
        interface = choose_interface(settings.command_interface, task.robot)
        commands = CommandMap(task.actuators, settings.command_joints or task.spec.robot.joints)
        return cls(settings, task, interface, commands)

    def __post_init__(self) -> None:
        if self.planner not in CONTROL_PLANNERS:
            raise unknown_name("planner", self.planner, CONTROL_PLANNERS)
        usable_settings(self.task, self.planner)
        # A plan has to last until the next one is ready.
        if self.settings.deadline > (longest := self.task.spec.horizon / 2):
            raise InputError(f"parameter deadline: should be at most {longest:g}, which is half of the horizon")

    @property
    def planner(self) -> str:
        return self.settings.planner or self.task.spec.planner.name

    @property
    def budget(self) -> Budget:
        return Budget(self.settings.deadline or DEADLINE_SHARE * self.task.spec.period, self.settings.steps or None)

    @property
    def loop(self) -> LoopSettings:
        settings = self.settings
        return LoopSettings(1 / settings.command_rate, settings.following_timeout, settings.await_start)

    def changed(self, values: Mapping[str, Any]) -> Self:
        """Return the setup after a change while running, or raise InputError."""
        if "use_sim_time" in values:
            raise InputError("parameter use_sim_time: can only be given at the start")
        live = {name: value for name, value in values.items() if name in LIVE_SETTINGS}
        return replace(self, settings=check_parameters(PlannerNodeSettings, self.settings.model_dump() | live))
