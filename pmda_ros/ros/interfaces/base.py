"""What the two ends of every command interface share."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from rclpy.node import Node

from pmda_ros.commands.command import Command, CommandMap
from pmda_ros.commands.interfaces import choose_interface
from pmda_ros.errors import InputError
from pmda_ros.estimation.state import RobotState
from pmda_ros.robot.robot import Robot
from pmda_ros.ros.common.topics import COMMAND_TOPIC, INPUT_QOS, CommandPublisher, command_topic


class Output(ABC):
    MESSAGE: ClassVar[type]

    def __init__(self, node: Node, topic: str, robot: Robot, commands: CommandMap, state: RobotState) -> None:
        self._node, self._robot, self._commands, self._state = node, robot, commands, state
        self._prepare()
        self._publishers = [CommandPublisher(node, self.MESSAGE, each) for each in self.topics(node, topic, commands)]

    @staticmethod
    def topics(node: Node, topic: str, commands: CommandMap) -> list[str]:
        return [topic]

    def _prepare(self) -> None:  # noqa: B027
        """Make what `_messages` needs."""

    def send(self, command: Command) -> None:
        for publisher, message in zip(self._publishers, self._messages(command), strict=True):
            publisher.publish(message)

    def close(self) -> None:
        for publisher in self._publishers:
            publisher.close()

    @abstractmethod
    def _messages(self, command: Command) -> list[Any]:
        """Return one message for each topic."""


class Input(ABC):
    """Gives `receive` each command, in the joints' own units and the order of `commands`."""

    def __init__(
        self, node: Node, robot: Robot, commands: CommandMap, receive: Callable[[Sequence[float]], None]
    ) -> None:
        self._node, self._robot, self._commands, self._receive = node, robot, commands, receive
        self._subscriptions: list[Any] = []
        self._open()

    @abstractmethod
    def _open(self) -> None:
        """Call `_subscribe`, with a function that turns a message into a command, or into None while one is partial."""

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _subscribe(self, kind: type, read: Callable[[Any], list[float] | None], topic: str = COMMAND_TOPIC) -> None:
        def take_or_drop(message: Any) -> None:
            try:
                command = read(message)
            except InputError as error:
                self._node.get_logger().warning(f"ignored: {error}", throttle_duration_sec=1.0)
                return
            if command is not None:
                self._receive(command)  # a fault in here is the simulator's, not the message's

        self._subscriptions.append(self._node.create_subscription(kind, topic, take_or_drop, INPUT_QOS))

    def _checked(self, values: Sequence[float]) -> list[float]:
        self._commands.to_ctrl(values)  # refuses a wrong length, and what is not finite
        return list(values)

    def _in_order(self, names: Sequence[str], values: Sequence[float]) -> list[float]:
        by_name = dict(zip(names, values, strict=True)) if len(names) == len(values) else {}
        return self._checked([by_name.get(name, np.nan) for name in self._commands.names])


def implementation(interface: str) -> Any:
    return importlib.import_module(f"{__package__}.{interface}")


def open_output(
    node: Node, interface: str, robot: Robot, commands: CommandMap, state: RobotState, controller: str = ""
) -> Output:
    interface = choose_interface(interface, robot)
    sender: type[Output] = implementation(interface).Sender
    return sender(node, command_topic(node, interface, controller), robot, commands, state)


def open_input(node: Node, interface: str, robot: Robot, commands: CommandMap, receive: Callable[..., None]) -> Input:
    receiver: type[Input] = implementation(choose_interface(interface, robot)).Receiver
    return receiver(node, robot, commands, receive)
