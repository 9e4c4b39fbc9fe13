"""Commands in the messages that controllers take."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from pmda_ros.control.commands import Command, CommandMap
from pmda_ros.control.interfaces import choose_interface, quantity_of
from pmda_ros.control.trajectory import TrajectoryStream
from pmda_ros.control.wheels import Wheels
from pmda_ros.ros.topics import INPUT_QOS, LONGEST_FLUSH, OUTPUT_QOS, command_topic, joint_topics, to_doubles
from pmda_ros.tasks.task import Task


class Output(ABC):
    def __init__(self, node: Node, kind: type, topics: list[str]) -> None:
        self._node = node
        self._publishers = [node.create_publisher(kind, topic, OUTPUT_QOS) for topic in topics]

    def send(self, command: Command) -> None:
        for publisher, message in zip(self._publishers, self._messages(command), strict=True):
            publisher.publish(message)

    def close(self) -> None:
        for publisher in self._publishers:
            publisher.wait_for_all_acked(LONGEST_FLUSH)  # the last message is the stop
            self._node.destroy_publisher(publisher)

    @abstractmethod
    def _messages(self, command: Command) -> list[Any]:
        """Return one message for each topic."""


class ArrayOutput(Output):
    """Values without names, as forward_command_controller takes them."""

    def __init__(self, node: Node, topic: str, task: Task, commands: CommandMap) -> None:
        super().__init__(node, Float64MultiArray, [topic])
        self._commands, self._message = commands, Float64MultiArray()

    def _messages(self, command: Command) -> list[Any]:
        self._message.data = to_doubles(self._commands.to_command(command.ctrl))
        return [self._message]


class PerJointOutput(Output):
    def __init__(self, node: Node, topic: str, task: Task, commands: CommandMap) -> None:
        super().__init__(node, Float64, joint_topics(node, topic, commands.names))
        self._commands = commands

    def _messages(self, command: Command) -> list[Any]:
        return [Float64(data=value) for value in self._commands.to_command(command.ctrl).tolist()]


class JointStateOutput(Output):
    """Only the field of the commanded quantity is filled."""

    def __init__(self, node: Node, topic: str, task: Task, commands: CommandMap) -> None:
        super().__init__(node, JointState, [topic])
        self._commands, self._field, self._message = commands, quantity_of(task), JointState(name=commands.names)

    def _messages(self, command: Command) -> list[Any]:
        self._message.header.stamp = self._node.get_clock().now().to_msg()
        setattr(self._message, self._field, to_doubles(self._commands.to_command(command.ctrl)))
        return [self._message]


class TrajectoryOutput(Output):
    """The stamp is zero, which means now, so the controller's clock need not agree with this one."""

    def __init__(self, node: Node, topic: str, task: Task, commands: CommandMap) -> None:
        super().__init__(node, JointTrajectory, [topic])
        self._stream, self._message = TrajectoryStream(task, commands), JointTrajectory(joint_names=commands.names)
        self._speed_share: float | None = None
        self._held: Command | None = None
        self._sent_at = time.monotonic()
        slider = task.spec.robot.speed_slider
        self._slider = node.create_subscription(Float64, slider, self._take_slider, INPUT_QOS) if slider else None

    def close(self) -> None:
        super().close()
        if self._slider:
            self._node.destroy_subscription(self._slider)

    def _take_slider(self, percent: Float64) -> None:
        if math.isfinite(percent.data):
            self._speed_share = min(max(percent.data / 100, 0.0), 1.0)

    def _messages(self, command: Command) -> list[Any]:
        if self._slider and self._speed_share is None:
            # Moving now would override a slider that someone has turned down.
            if command.ahead:
                warning = f"holding still: nothing has come on {self._slider.topic_name}"
                self._node.get_logger().warning(warning, throttle_duration_sec=5.0)
            command = self._held = Command(self._held.ctrl if self._held and command.ahead else command.ctrl)
        before, self._sent_at = self._sent_at, time.monotonic()
        trajectory = self._stream.next(command, self._speed_share, self._sent_at - before)
        self._message.points = [
            JointTrajectoryPoint(
                positions=to_doubles(position), velocities=to_doubles(velocity), time_from_start=_to_duration(seconds)
            )
            for seconds, position, velocity in zip(*trajectory, strict=True)
        ]
        return [self._message]


class TwistOutput(Output):
    KIND: type = Twist

    def __init__(self, node: Node, topic: str, task: Task, commands: CommandMap) -> None:
        self._wheels = Wheels(task)
        super().__init__(node, self.KIND, [topic])

    def _messages(self, command: Command) -> list[Any]:
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = map(float, self._wheels.to_twist(command.ctrl))
        return [twist]


class TwistStampedOutput(TwistOutput):
    KIND = TwistStamped

    def _messages(self, command: Command) -> list[Any]:
        message = TwistStamped(twist=super()._messages(command)[0])
        message.header.stamp = self._node.get_clock().now().to_msg()
        return [message]


COMMAND_OUTPUTS: dict[str, Callable[[Node, str, Task, CommandMap], Output]] = {
    "array": ArrayOutput,
    "trajectory": TrajectoryOutput,
    "joint_state": JointStateOutput,
    "per_joint": PerJointOutput,
    "twist": TwistOutput,
    "twist_stamped": TwistStampedOutput,
}


def open_output(node: Node, interface: str, task: Task, commands: CommandMap, controller: str = "") -> Output:
    interface = choose_interface(interface, task)
    return COMMAND_OUTPUTS[interface](node, command_topic(node, interface, controller), task, commands)


def _to_duration(seconds: float) -> Duration:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Duration(sec=whole, nanosec=nanoseconds)
