"""Values without names, as forward_command_controller takes them."""

from typing import Any

from std_msgs.msg import Float64MultiArray

from pmda_ros.commands.command import Command
from pmda_ros.ros.common.topics import to_doubles
from pmda_ros.ros.interfaces.base import Input, Output


class Sender(Output):
    MESSAGE = Float64MultiArray

    def _prepare(self) -> None:
        self._message = Float64MultiArray()

    def _messages(self, command: Command) -> list[Any]:
        self._message.data = to_doubles(self._commands.to_command(command.ctrl))
        return [self._message]


class Receiver(Input):
    def _open(self) -> None:
        self._subscribe(Float64MultiArray, lambda message: self._checked(message.data))
