"""Poses and twists as ROS messages, whose quaternions are x, y, z, w, and frames from tf2."""

import importlib.util
from typing import Any

import numpy as np
from geometry_msgs import msg
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time

from pmda_ros.control.frames import FrameLookup
from pmda_ros.control.poses import Pose, Twist
from pmda_ros.errors import InputError
from pmda_ros.native.record import Vector

OLDEST_TRANSFORM = Duration(seconds=1)


def read_vector(message: Any) -> Vector:
    return np.array([message.x, message.y, message.z], float)


def read_pose(position: Any, rotation: msg.Quaternion) -> Pose:
    return Pose(read_vector(position), np.array([rotation.w, rotation.x, rotation.y, rotation.z], float))


def read_twist(message: msg.Twist) -> Twist:
    return Twist(read_vector(message.linear), read_vector(message.angular))


def write_vector(message: Any, vector: Vector) -> None:
    message.x, message.y, message.z = vector.tolist()


def write_pose(message: msg.Pose, pose: Pose) -> None:
    write_vector(message.position, pose.position)
    rotation = message.orientation
    rotation.w, rotation.x, rotation.y, rotation.z = pose.quaternion.tolist()


def tf_lookup(node: Node) -> FrameLookup | None:
    """Listen to tf2, where it is installed, and return the way to ask it for its newest transforms."""
    if importlib.util.find_spec("tf2_ros") is None:
        return None
    import tf2_ros

    listener = tf2_ros.TransformListener(tf2_ros.Buffer(), node)

    def lookup(world: str, frame: str) -> Pose | None:
        try:
            found = listener.buffer.lookup_transform(world, frame, Time())
        except tf2_ros.TransformException:
            return None
        stamp = Time.from_msg(found.header.stamp)  # zero if static
        if stamp.nanoseconds and node.get_clock().now() - stamp > OLDEST_TRANSFORM:
            raise InputError(f"tf2's transform from {frame!r} to {world!r} is more than a second old")
        return read_pose(found.transform.translation, found.transform.rotation)

    return lookup
