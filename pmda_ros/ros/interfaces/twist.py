"""A wheeled base's twist."""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

from pmda_ros.commands.command import Command
from pmda_ros.commands.wheels import Wheels
from pmda_ros.ros.interfaces.base import Input, Output


class Sender(Output):
    MESSAGE = Twist

    def _prepare(self) -> None:
        self._wheels = Wheels(self._robot)

    def _messages(self, command: Command) -> list[Any]:
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = map(float, self._wheels.to_twist(command.ctrl))
        return [twist]


class Receiver(Input):
    MESSAGE: type = Twist

    def _open(self) -> None:
        self._wheels = Wheels(self._robot)
        self._subscribe(self.MESSAGE, self._take_twist)

    def _take_twist(self, message: Twist | TwistStamped) -> list[float]:
        twist = message.twist if isinstance(message, TwistStamped) else message
        ctrl = self._wheels.to_ctrl(twist.linear.x, twist.linear.y, twist.angular.z)
        return self._checked(self._commands.to_command(ctrl).tolist())
