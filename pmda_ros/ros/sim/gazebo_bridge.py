"""Stands in for ros_gz_bridge, for clocks, joint states and numbers."""

import importlib
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from pmda_ros.errors import InputError
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import INPUT_QOS, OUTPUT_QOS
from pmda_ros.sim.gazebo import bindings
from pmda_ros.sim.gazebo.topic_map import BridgedTopic, read_topic_map

MOST_MESSAGES = 110  # a second and topic; Gazebo sends one for each step
WAKE_PERIOD = 0.1  # seconds; the main loop heeds a signal only between callbacks


def _to_clock(clock: Any) -> Clock:
    return Clock(clock=Time(sec=clock.sim.sec, nanosec=clock.sim.nsec))


def _to_joint_state(model: Any) -> JointState:
    state = JointState(
        name=[joint.name for joint in model.joint],
        position=[joint.axis1.position for joint in model.joint],
        velocity=[joint.axis1.velocity for joint in model.joint],
    )
    state.header.stamp = Time(sec=model.header.stamp.sec, nanosec=model.header.stamp.nsec)
    return state


TO_ROS = {
    ("gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): (Clock, _to_clock),
    ("gz.msgs.Model", "sensor_msgs/msg/JointState"): (JointState, _to_joint_state),
}


class BridgeNode(Node):
    def __init__(self, _: ExitRequest) -> None:
        super().__init__("gazebo_bridge")
        self._routes = read_topic_map(Path(self.declare_parameter("config_file", "bridge.yaml").value))
        self._transport, self._messages = bindings.load()
        self._gazebo = self._transport.Node()
        self._relaying, self._closed = threading.Lock(), False

    def start(self) -> None:
        for route in self._routes:
            self._connect(route)
        self.create_timer(WAKE_PERIOD, lambda: None)

    def close(self) -> None:
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)
        with self._relaying:
            self._closed = True

    def _relay(self, to_ros: Publisher, convert: Callable[[Any], Any], message: Any) -> None:
        """Gazebo's own thread calls, and may still do so after the topic is unsubscribed."""
        with self._relaying:
            if not self._closed:
                to_ros.publish(convert(message))

    def _connect(self, route: BridgedTopic) -> None:
        types = (route.gz_type_name, route.ros_type_name)
        if route.direction == "GZ_TO_ROS" and types in TO_ROS:
            ros_type, convert = TO_ROS[types]
            to_ros = self.create_publisher(ros_type, route.ros_topic_name, OUTPUT_QOS)
            options = self._transport.SubscribeOptions()
            options.msgs_per_sec = MOST_MESSAGES
            relay = partial(self._relay, to_ros, convert)
            self._gazebo.subscribe(self._gazebo_type(route), route.gz_topic_name, relay, options)
        elif route.direction == "ROS_TO_GZ" and types == ("gz.msgs.Double", "std_msgs/msg/Float64"):
            double = self._gazebo_type(route)
            to_gazebo = self._gazebo.advertise(route.gz_topic_name, double)
            self.create_subscription(
                Float64, route.ros_topic_name, lambda number: to_gazebo.publish(double(data=number.data)), INPUT_QOS
            )
        else:
            raise InputError(f"{route.ros_topic_name}: only ros_gz_bridge carries {' and '.join(types)} that way")

    def _gazebo_type(self, route: BridgedTopic) -> Any:
        name = route.gz_type_name.removeprefix("gz.msgs.")
        return getattr(importlib.import_module(f"{self._messages}.{name.lower()}_pb2"), name)
