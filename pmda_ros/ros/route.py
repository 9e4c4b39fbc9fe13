"""The planner's way to the robot: straight to the controller, or by way of the guard."""

from rclpy.node import Node

from pmda_ros.control.commands import Command
from pmda_ros.control.supervisor import Mode, Status
from pmda_ros.ros.controller_check import check_controller
from pmda_ros.ros.guard_link import GuardLink
from pmda_ros.ros.outputs import open_output
from pmda_ros.ros.planner_setup import PlannerSetup


class DirectRoute:
    """Open once the controller is there, and for as long as its parameters match."""

    def __init__(self, node: Node, setup: PlannerSetup) -> None:
        target = (node, setup.interface, setup.task, setup.commands, setup.settings.controller)
        self._output, self._check = open_output(*target), check_controller(*target)

    def send(self, command: Command) -> None:
        self._output.send(command)

    def is_open(self) -> bool:
        return not self._check.objection

    def hindrance(self) -> Status | None:
        objection = self._check.objection
        return Status(Mode.STOPPED if self._check.refused else Mode.WAITING, objection) if objection else None

    def arm(self) -> None:
        """Nothing on this way stays stopped."""

    def close(self) -> None:
        self._check.close()
        self._output.close()


class GuardedRoute(GuardLink):
    """The guard checks the controller itself."""

    def is_open(self) -> bool:
        return not self.waiting()

    def hindrance(self) -> Status | None:
        if fault := self.fault():
            return Status(Mode.STOPPED, fault)
        return Status(Mode.WAITING, waiting) if (waiting := self.waiting()) else None


def open_route(node: Node, setup: PlannerSetup) -> DirectRoute | GuardedRoute | None:
    """A dry run has none."""
    if setup.settings.dry_run:
        return None
    return GuardedRoute(node, setup.task, setup.interface) if setup.settings.guarded else DirectRoute(node, setup)
