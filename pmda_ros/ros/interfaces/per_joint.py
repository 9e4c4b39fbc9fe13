"""A topic and a number for each joint, as Gazebo takes them."""

import functools
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Float64

from pmda_ros.commands.command import Command, CommandMap
from pmda_ros.ros.common.topics import COMMAND_TOPIC, joint_topics
from pmda_ros.ros.interfaces.base import Input, Output


class Sender(Output):
    MESSAGE = Float64

    @staticmethod
    def topics(node: Node, topic: str, commands: CommandMap) -> list[str]:
        return joint_topics(node, topic, commands.names)

    def _messages(self, command: Command) -> list[Any]:
        return [Float64(data=value) for value in self._commands.to_command(command.ctrl).tolist()]


class Receiver(Input):
    def _open(self) -> None:
        self._values: dict[str, float] = {}
        for name, topic in zip(
            self._commands.names, Sender.topics(self._node, COMMAND_TOPIC, self._commands), strict=True
        ):
            self._subscribe(Float64, functools.partial(self._take_one, name), topic)

    def _take_one(self, name: str, message: Float64) -> list[float] | None:
        self._values[name] = message.data
        if len(self._values) < len(self._commands.names):
            return None
        values, self._values = self._values, {}
        return self._checked([values[each] for each in self._commands.names])
