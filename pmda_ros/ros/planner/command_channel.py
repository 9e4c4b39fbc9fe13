"""The planner's way to the robot: straight to the controller, or by way of the guard."""

from rclpy.node import Node

from pmda_ros.commands.command import Command
from pmda_ros.commands.interfaces import INTERFACES
from pmda_ros.estimation.state import RobotState
from pmda_ros.native.record import Vector
from pmda_ros.ros.commands.arbitration import Arbitration
from pmda_ros.ros.commands.controller_check import check_controller
from pmda_ros.ros.common.topics import command_topic
from pmda_ros.ros.guard.link import GuardLink
from pmda_ros.ros.interfaces.base import open_output
from pmda_ros.ros.planner.setup import PlannerSetup
from pmda_ros.runtime.supervisor import Mode, Status
from pmda_ros.safety.guarded_command import longest_silence


class DirectChannel:
    """Open once the controller is there, for as long as its parameters match and nobody else commands it."""

    def __init__(self, node: Node, setup: PlannerSetup, state: RobotState) -> None:
        target, controller = (node, setup.interface, setup.task.robot, setup.commands), setup.settings.controller
        self._output, self._check = open_output(*target, state, controller), check_controller(*target, controller)
        self._arbitration = Arbitration(node, command_topic(node, setup.interface, controller))

    def send(self, command: Command | None) -> None:
        if command:
            self._output.send(command)

    def is_open(self) -> bool:
        return self.hindrance() is None

    def hindrance(self) -> Status | None:
        claimed = self._arbitration.claim()
        if rival := self._arbitration.rival:
            return Status(Mode.STOPPED, rival)
        if objection := self._check.objection:
            return Status(Mode.STOPPED if self._check.refused else Mode.WAITING, objection)
        return None if claimed else Status(Mode.WAITING, "listening for another planner")

    def take_over(self) -> None:
        """No process is further down this way."""

    def arm(self) -> None:
        """Nothing on this way stays stopped."""

    def close(self) -> None:
        self._arbitration.close()
        self._check.close()
        self._output.close()


class GuardedChannel:
    """The guard checks the controller itself. While it is silent, the stop goes straight to the controller."""

    def __init__(self, node: Node, setup: PlannerSetup, state: RobotState) -> None:
        timeout = longest_silence(state.timeout, setup.loop.command_period)
        self._link = GuardLink(node, setup.task.robot, setup.interface, state, timeout)
        # Made now, as a new publisher takes seconds to be found. A trajectory needs none: it ends on its own stop.
        target = (node, setup.interface, setup.task.robot, setup.commands, state, setup.settings.controller)
        self._bypass = None if INTERFACES[setup.interface].looks_ahead else open_output(*target)
        self._bypassing = False

    def send(self, command: Command | None) -> None:
        self._link.send(command)
        if self._bypassing and self._bypass and command and not command.ahead:
            self._bypass.send(command)

    def is_open(self) -> bool:
        return self._bypassing or not self._link.waiting()

    def hindrance(self) -> Status | None:
        if fault := self._link.fault():
            return Status(Mode.STOPPED, fault)
        return Status(Mode.WAITING, waiting) if (waiting := self._link.waiting()) else None

    def take_over(self) -> Vector | None:
        relayed = self._link.relayed
        before, self._bypassing = self._bypassing, self._link.silent and relayed is not None
        return relayed if self._bypassing and not before else None

    def arm(self) -> None:
        self._link.arm()

    def close(self) -> None:
        self._link.close()
        if self._bypass:
            self._bypass.close()


def open_channel(node: Node, setup: PlannerSetup, state: RobotState) -> DirectChannel | GuardedChannel | None:
    """A dry run has none."""
    if setup.settings.dry_run:
        return None
    return (GuardedChannel if setup.settings.guarded else DirectChannel)(node, setup, state)
