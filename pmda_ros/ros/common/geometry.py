"""Poses and twists as ROS messages, whose quaternions are x, y, z, w, and frames from tf2."""

import importlib.util
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs import msg
from rclpy.node import Node
from rclpy.time import Time

from pmda_ros.errors import InputError
from pmda_ros.estimation.frames import FrameLookup, frame_prefix
from pmda_ros.estimation.poses import Pose, Twist
from pmda_ros.native.record import Vector
from pmda_ros.ros.common.topics import from_stamp

OLDEST_TRANSFORM = 1.0  # seconds
FURTHEST_AHEAD = 2.0  # seconds; localisers date their transforms ahead on purpose, AMCL by 1 s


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


class Link(NamedTuple):
    """What was last heard of a frame."""

    parent: str
    stamp: float | None  # None if it is static


class Transforms:
    """Stands between tf2's listener and its buffer, to judge each link by its own stamp.

    tf2 takes a stamp of zero as valid for ever, and after one from the future it ignores those that follow.
    """

    def __init__(self, node: Node) -> None:
        import tf2_ros

        self._clock, self._prefix = node.get_clock(), frame_prefix(node.get_namespace())
        self._buffer, self._failure = tf2_ros.Buffer(), tf2_ros.TransformException
        self._links: dict[str, Link] = {}  # by child
        self._static: dict[str, msg.TransformStamped] = {}
        self._latest = 0.0
        self._listener = tf2_ros.TransformListener(self, node)

    def set_transform(self, transform: msg.TransformStamped, authority: str) -> None:
        stamp, now = from_stamp(transform.header.stamp), self._now()
        self._note(transform, stamp)
        if 0 < stamp <= now + FURTHEST_AHEAD:
            self._buffer.set_transform(transform, authority)

    def set_transform_static(self, transform: msg.TransformStamped, authority: str) -> None:
        self._note(transform, None)
        self._static[transform.child_frame_id] = transform
        self._buffer.set_transform_static(transform, authority)

    def lookup(self, world: str, frame: str) -> Pose | None:
        if not self._knows(frame):
            return None
        if self._knows(self._prefix + world):  # on a shared /tf, the bare name may be another robot's
            world = self._prefix + world
        if not self._knows(world):
            raise InputError(f"tf2 knows {frame!r}, but not the model's world {world!r}; see world_frame")
        ours, theirs = self._ancestry(world), self._ancestry(frame)
        if not set(ours) & set(theirs):
            raise InputError(
                f"tf2 cannot connect {frame!r} to {world!r}: their trees have the roots {theirs[-1]!r} and {ours[-1]!r}"
            )
        for child in sorted(set(ours) ^ set(theirs)):
            self._check_stamp(child, *self._links[child])
        try:
            found = self._buffer.lookup_transform(world, frame, Time())
        except self._failure as error:
            raise InputError(f"tf2 cannot place {frame!r} in {world!r}: {' '.join(str(error).split()):.300}") from None
        # tf2 drops what is not finite, so its newest may be older than the links'. Zero here means static.
        self._check_stamp(frame, world, from_stamp(found.header.stamp) or None)
        return read_pose(found.transform.translation, found.transform.rotation)

    def _note(self, transform: msg.TransformStamped, stamp: float | None) -> None:
        self._links[transform.child_frame_id.lstrip("/")] = Link(transform.header.frame_id.lstrip("/"), stamp)

    def _knows(self, frame: str) -> bool:
        return frame in self._links or any(link.parent == frame for link in self._links.values())

    def _ancestry(self, frame: str) -> list[str]:
        """Return the frame and its parents, up to the root or once round a loop."""
        chain = [frame]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain

    def _check_stamp(self, child: str, parent: str, stamp: float | None) -> None:
        if stamp is None:
            return
        subject, age = f"tf2's transform from {child!r} to {parent!r}", self._now() - stamp
        if not stamp:
            raise InputError(f"{subject} is stamped zero, so its age is unknown; stamp it, or send it on /tf_static")
        if age < -FURTHEST_AHEAD:
            raise InputError(f"{subject} is stamped {-age:.0f} s ahead; do the clocks agree?")
        if age > OLDEST_TRANSFORM:
            raise InputError(f"{subject} is {age:.1f} s old; is it still sent, and do the clocks agree?")

    def _now(self) -> float:
        """Read the clock. If it has been set back, what tf2 holds is from the future, and is dropped."""
        now = self._clock.now().nanoseconds * 1e-9
        if now < self._latest:
            self._buffer.clear()
            for transform in self._static.values():
                self._buffer.set_transform_static(transform, "")
        self._latest = now
        return float(now)


def tf_lookup(node: Node) -> FrameLookup | None:
    """Listen to tf2, where it is installed, and return the way to ask it for its newest transforms."""
    return Transforms(node).lookup if importlib.util.find_spec("tf2_ros") else None
