"""A wheeled base's twist with a stamp, as diff_drive_controller takes it."""

from typing import Any

from geometry_msgs.msg import TwistStamped

from pmda_ros.commands.command import Command
from pmda_ros.ros.interfaces import twist


class Sender(twist.Sender):
    MESSAGE = TwistStamped

    def _messages(self, command: Command) -> list[Any]:
        message = TwistStamped(twist=super()._messages(command)[0])
        message.header.stamp = self._node.get_clock().now().to_msg()
        return [message]


class Receiver(twist.Receiver):
    MESSAGE = TwistStamped
