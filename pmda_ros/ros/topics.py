"""The topics between a planner and a robot."""

import array

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from pmda_ros.control.commands import CommandMap
from pmda_ros.control.state import RobotState

STATE_TOPIC = "joint_states"
COMMAND_TOPIC = "commands"
# Best effort matches every publisher; the depth leaves room for several.
INPUT_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
OUTPUT_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)
GOAL_QOS = OUTPUT_QOS  # a goal is sent once, so it must not get lost
LONGEST_FLUSH = Duration(seconds=0.5)


def to_stamp(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def from_stamp(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def to_doubles(values: np.ndarray) -> array.array:
    """Return the one type that a message takes without checking each element in Python."""
    return array.array("d", values.tolist())


class JointStateInput:
    def __init__(self, node: Node, state: RobotState) -> None:
        self._node, self._state = node, state
        self._subscription = node.create_subscription(JointState, STATE_TOPIC, self._take, INPUT_QOS)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _take(self, message: JointState) -> None:
        self._state.update(message.name, message.position, message.velocity, from_stamp(message.header.stamp))


class ArrayOutput:
    """Commands as forward_command_controller takes them: values without names."""

    def __init__(self, node: Node, commands: CommandMap) -> None:
        self._node, self._commands = node, commands
        self._publisher = node.create_publisher(Float64MultiArray, COMMAND_TOPIC, OUTPUT_QOS)
        self._message = Float64MultiArray()

    def send(self, ctrl: np.ndarray) -> None:
        self._message.data = to_doubles(self._commands.to_command(ctrl))
        self._publisher.publish(self._message)

    def close(self) -> None:
        self._publisher.wait_for_all_acked(LONGEST_FLUSH)  # the last message is the stop
        self._node.destroy_publisher(self._publisher)


COMMAND_OUTPUTS = {"array": ArrayOutput}
