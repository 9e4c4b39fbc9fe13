"""Commands in the messages that controllers take."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from pmda_ros.commands.command import Command, CommandMap
from pmda_ros.commands.interfaces import choose_interface, quantity_of
from pmda_ros.commands.trajectory import TrajectoryStream
from pmda_ros.commands.wheels import Wheels
from pmda_ros.estimation.state import RobotState
from pmda_ros.robot.robot import Robot
from pmda_ros.ros.common.topics import INPUT_QOS, CommandPublisher, command_topic, joint_topics, to_doubles, to_stamp

AGREEING_CLOCKS = 0.02  # seconds between the state's stamps and this computer's clock
# Jitter moves a slowed setpoint by 1 - share of itself under a stamp, and by the share without one.
LEAST_STAMPED_SHARE = 0.5


class Output(ABC):
    def __init__(self, node: Node, kind: type, topics: list[str]) -> None:
        self._node = node
        self._publishers = [CommandPublisher(node, kind, topic) for topic in topics]

    def send(self, command: Command) -> None:
        for publisher, message in zip(self._publishers, self._messages(command), strict=True):
            publisher.publish(message)

    def close(self) -> None:
        for publisher in self._publishers:
            publisher.close()

    @abstractmethod
    def _messages(self, command: Command) -> list[Any]:
        """Return one message for each topic."""


class ArrayOutput(Output):
    """Values without names, as forward_command_controller takes them."""

    def __init__(self, node: Node, topic: str, robot: Robot, commands: CommandMap, state: RobotState) -> None:
        super().__init__(node, Float64MultiArray, [topic])
        self._commands, self._message = commands, Float64MultiArray()

    def _messages(self, command: Command) -> list[Any]:
        self._message.data = to_doubles(self._commands.to_command(command.ctrl))
        return [self._message]


class PerJointOutput(Output):
    def __init__(self, node: Node, topic: str, robot: Robot, commands: CommandMap, state: RobotState) -> None:
        super().__init__(node, Float64, joint_topics(node, topic, commands.names))
        self._commands = commands

    def _messages(self, command: Command) -> list[Any]:
        return [Float64(data=value) for value in self._commands.to_command(command.ctrl).tolist()]


class JointStateOutput(Output):
    """Only the field of the commanded quantity is filled."""

    def __init__(self, node: Node, topic: str, robot: Robot, commands: CommandMap, state: RobotState) -> None:
        super().__init__(node, JointState, [topic])
        self._commands, self._field, self._message = commands, quantity_of(robot), JointState(name=commands.names)

    def _messages(self, command: Command) -> list[Any]:
        self._message.header.stamp = self._node.get_clock().now().to_msg()
        setattr(self._message, self._field, to_doubles(self._commands.to_command(command.ctrl)))
        return [self._message]


class TrajectoryOutput(Output):
    """Stamped on the clock of the state's stamps, which is the controller's, so that a late message is played late.

    Where that clock is further off it may be some other device's. Then the stamp is zero, which means on arrival.
    """

    def __init__(self, node: Node, topic: str, robot: Robot, commands: CommandMap, state: RobotState) -> None:
        super().__init__(node, JointTrajectory, [topic])
        self._stream, self._message = TrajectoryStream(robot), JointTrajectory(joint_names=commands.names)
        self._commands, self._state = commands, state
        self._speed_share: float | None = None
        self._sent_at, self._moving = 0.0, False
        self._offset: float | None = None
        slider = robot.spec.speed_slider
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
            command = command._replace(ahead=None)
        if command.restarts or not self._moving:  # a new offset would be a step in a moving setpoint
            offset = self._state.clock_offset()
            self._offset = offset if offset is not None and abs(offset) <= AGREEING_CLOCKS else None
        before, self._sent_at = self._sent_at, self._state.clock.stamp()
        share = 1.0 if self._speed_share is None else self._speed_share
        trajectory = self._stream.next(command, self._sent_at - before, share)
        self._moving = bool(trajectory.velocities.any())
        offset = self._offset if share > LEAST_STAMPED_SHARE else None
        self._message.header.stamp = Time() if offset is None else to_stamp(self._sent_at - offset)
        self._message.points = [
            JointTrajectoryPoint(
                positions=to_doubles(self._commands.to_command(position)),
                velocities=to_doubles(self._commands.to_command(velocity)),
                time_from_start=_to_duration(seconds),
            )
            for seconds, position, velocity in zip(*trajectory, strict=True)
        ]
        return [self._message]


class TwistOutput(Output):
    KIND: type = Twist

    def __init__(self, node: Node, topic: str, robot: Robot, commands: CommandMap, state: RobotState) -> None:
        self._wheels = Wheels(robot)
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


COMMAND_OUTPUTS: dict[str, Callable[[Node, str, Robot, CommandMap, RobotState], Output]] = {
    "array": ArrayOutput,
    "trajectory": TrajectoryOutput,
    "joint_state": JointStateOutput,
    "per_joint": PerJointOutput,
    "twist": TwistOutput,
    "twist_stamped": TwistStampedOutput,
}


def open_output(
    node: Node, interface: str, robot: Robot, commands: CommandMap, state: RobotState, controller: str = ""
) -> Output:
    interface = choose_interface(interface, robot)
    return COMMAND_OUTPUTS[interface](node, command_topic(node, interface, controller), robot, commands, state)


def _to_duration(seconds: float) -> Duration:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Duration(sec=whole, nanosec=nanoseconds)
