"""A JointState in which only the field of the commanded quantity is filled."""

from typing import Any

from sensor_msgs.msg import JointState

from pmda_ros.commands.command import Command
from pmda_ros.commands.interfaces import quantity_of
from pmda_ros.ros.common.topics import to_doubles
from pmda_ros.ros.interfaces.base import Input, Output


class Sender(Output):
    MESSAGE = JointState

    def _prepare(self) -> None:
        self._field, self._message = quantity_of(self._robot), JointState(name=self._commands.names)

    def _messages(self, command: Command) -> list[Any]:
        self._message.header.stamp = self._node.get_clock().now().to_msg()
        setattr(self._message, self._field, to_doubles(self._commands.to_command(command.ctrl)))
        return [self._message]


class Receiver(Input):
    def _open(self) -> None:
        field = quantity_of(self._robot)
        self._subscribe(JointState, lambda message: self._in_order(message.name, getattr(message, field)))
