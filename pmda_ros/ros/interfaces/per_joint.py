"""A topic and a number for each joint, as Gazebo takes them."""

import functools
import re
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Float64

from pmda_ros.commands.command import Command, CommandMap
from pmda_ros.errors import InputError
from pmda_ros.ros.common.topics import COMMAND_TOPIC
from pmda_ros.ros.interfaces.base import Input, Output


class Sender(Output):
    MESSAGE = Float64

    @staticmethod
    def topics(node: Node, topic: str, commands: CommandMap) -> list[str]:
        """Return a topic under `topic` for each joint, with an underscore for what a topic's name may not hold."""
        joints = commands.names
        names = [re.sub(r"^(?=\d)|\W", "_", joint, flags=re.ASCII) for joint in joints]
        if len(set(names)) < len(names):
            raise InputError(f"command_interface per_joint: two of these would share a topic: {', '.join(joints)}")
        return [f"{node.resolve_topic_name(topic)}/{name}" for name in names]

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
