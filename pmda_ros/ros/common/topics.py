"""The topics between a planner and a robot."""

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration as DurationMessage
from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from pmda_ros.commands.interfaces import INTERFACES

STATE_TOPIC = "joint_states"
COMMAND_TOPIC = "commands"
OBJECTIVE_TOPIC = "objective"  # under the planner's name
# From Lyrical on, the UR driver has only the second. Before, it loads both, and activates the first.
SUCCESSORS = {"scaled_joint_trajectory_controller": "joint_trajectory_controller"}
# Best effort matches every publisher; the depth leaves room for several.
INPUT_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
OUTPUT_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)
GOAL_QOS = OUTPUT_QOS  # a goal is sent once, so it must not get lost
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LONGEST_FLUSH = Duration(seconds=0.5)


def command_topic(node: Node, interface: str, controller: str) -> str:
    """Return the named controller's own topic, unless `commands` has been remapped."""
    remapped = node.resolve_topic_name(COMMAND_TOPIC) != node.resolve_topic_name(COMMAND_TOPIC, only_expand=True)
    if remapped or not controller:
        return COMMAND_TOPIC
    return f"{controller}/{INTERFACES[interface].controller_topic}"


def with_successor(topic: str) -> list[str]:
    """Return a controller's topic, and after it that of the controller which may have taken its place."""
    *path, last = topic.split("/")
    if path and path[-1] in SUCCESSORS and last == INTERFACES["trajectory"].controller_topic:
        return [topic, "/".join([*path[:-1], SUCCESSORS[path[-1]], last])]
    return [topic]


class CommandPublisher:
    """Publishes on `topic`, or to its controller's successor while only that one subscribes."""

    def __init__(self, node: Node, kind: type, topic: str) -> None:
        self._node = node
        self._publishers = [node.create_publisher(kind, each, OUTPUT_QOS) for each in with_successor(topic)]

    def publish(self, message: Any) -> None:
        named, last = self._publishers[0], self._publishers[-1]
        (named if named is last or named.get_subscription_count() else last).publish(message)

    def close(self) -> None:
        for publisher in self._publishers:
            publisher.wait_for_all_acked(LONGEST_FLUSH)  # the last message is the stop
            self._node.destroy_publisher(publisher)


def to_stamp(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def from_stamp(stamp: Time | DurationMessage) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def to_doubles(values: np.ndarray) -> array.array:
    """Return the one type that a message takes without checking each element in Python."""
    return array.array("d", values.tolist())
