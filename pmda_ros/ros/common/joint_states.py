"""JointState as robots send it."""

from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import JointState

from pmda_ros.estimation.clocks import SimulatedClock
from pmda_ros.estimation.readings import Sender
from pmda_ros.estimation.state import RobotState
from pmda_ros.ros.common.topics import INPUT_QOS, STATE_TOPIC, from_stamp


class JointStateInput:
    def __init__(self, node: Node, state: RobotState) -> None:
        self._node, self._state = node, state
        self._real_time = not isinstance(state.clock, SimulatedClock)
        self._subscription = node.create_subscription(JointState, STATE_TOPIC, self._take, INPUT_QOS)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _take(self, message: JointState, info: dict[str, Any]) -> None:
        stamp = from_stamp(message.header.stamp)
        if not stamp and self._real_time:
            stamp = info["source_timestamp"] * 1e-9  # unlike the arrival, it is free of this process's delays
        # Jazzy's rclpy does not name the publisher, but its count of messages tells it from another.
        sender = Sender(info.get("publisher_gid"), info["publication_sequence_number"])
        self._state.update(message.name, message.position, message.velocity, stamp, sender)
