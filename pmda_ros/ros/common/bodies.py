"""The topics of observed bodies: the planner's end and the simulator's."""

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.poses import IDENTITY, Motion, twist_axes
from pmda_ros.robot.bodies import ObservedBody
from pmda_ros.ros.common.geometry import read_pose, read_twist, write_pose, write_vector
from pmda_ros.ros.common.refusals import Refusals
from pmda_ros.ros.common.settings import SIMULATION_NAMESPACE
from pmda_ros.ros.common.topics import INPUT_QOS, OUTPUT_QOS, from_stamp


class BodyInput:
    def __init__(self, node: Node, body: ObservedBody, observer: BodyObserver, refusals: Refusals) -> None:
        self._node, self._observer, self._refusals, self._subject = node, observer, refusals, f"body.{body.name}"
        # A simulation keeps even absolute topics in its namespace.
        simulated = node.get_namespace() == f"/{SIMULATION_NAMESPACE}"
        topic = body.source.topic.lstrip("/") if simulated else body.source.topic
        kind = Odometry if body.source.odometry else PoseStamped
        self._subscription = node.create_subscription(kind, topic, self._take, INPUT_QOS)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _take(self, message: Odometry | PoseStamped) -> None:
        if isinstance(message, Odometry):
            pose, twist, child_frame = message.pose.pose, read_twist(message.twist.twist), message.child_frame_id
        else:
            pose, twist, child_frame = message.pose, None, ""
        stamp, frame = from_stamp(message.header.stamp), message.header.frame_id
        with self._refusals.watching(self._subject, streamed=True):
            self._observer.take(stamp, frame, read_pose(pose.position, pose.orientation), twist, child_frame)


class BodyOutput:
    def __init__(self, node: Node, body: ObservedBody, world_frame: str) -> None:
        self._source = source = body.source
        self._message = Odometry(child_frame_id=source.child_frame or body.name) if source.odometry else PoseStamped()
        self._message.header.frame_id = world_frame
        self._publisher = node.create_publisher(type(self._message), source.topic.lstrip("/"), OUTPUT_QOS)

    def send(self, stamp: Time, motion: Motion) -> None:
        message = self._message
        message.header.stamp = stamp
        if isinstance(message, Odometry):
            write_pose(message.pose.pose, motion.pose)
            linear_axes, angular_axes = twist_axes(self._source.velocity_frame, motion.pose, IDENTITY)
            write_vector(message.twist.twist.linear, linear_axes.inverse().rotate(motion.twist.linear))
            write_vector(message.twist.twist.angular, angular_axes.inverse().rotate(motion.twist.angular))
        else:
            write_pose(message.pose, motion.pose)
        self._publisher.publish(message)
