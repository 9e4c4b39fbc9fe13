"""The clock that a node's plans follow."""

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rclpy.node import Node

from pmda_ros.estimation.clocks import Clock, SimulatedClock

SMALLEST_JUMP = JumpThreshold(min_forward=Duration(nanoseconds=1), min_backward=Duration(nanoseconds=-1))


class NodeClock(SimulatedClock):
    def __init__(self, node: Node) -> None:
        super().__init__()
        ros_clock = node.get_clock()
        # Every tick of simulated time is a jump, which spares a second subscription to /clock.
        self._handle = ros_clock.create_jump_callback(
            SMALLEST_JUMP, post_callback=lambda _: self.tick(ros_clock.now().nanoseconds * 1e-9)
        )


def plan_clock(node: Node) -> Clock:
    return NodeClock(node) if node.get_parameter("use_sim_time").value else Clock()
