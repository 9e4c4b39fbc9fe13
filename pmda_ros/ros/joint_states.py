"""JointState as robots send it."""

from rclpy.node import Node
from sensor_msgs.msg import JointState

from pmda_ros.control.state import RobotState
from pmda_ros.ros.topics import INPUT_QOS, STATE_TOPIC, from_stamp


class JointStateInput:
    def __init__(self, node: Node, state: RobotState) -> None:
        self._node, self._state = node, state
        self._subscription = node.create_subscription(JointState, STATE_TOPIC, self._take, INPUT_QOS)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _take(self, message: JointState) -> None:
        self._state.update(message.name, message.position, message.velocity, from_stamp(message.header.stamp))
