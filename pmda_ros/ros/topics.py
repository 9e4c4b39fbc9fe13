"""The topics between a planner and a robot."""

import array

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.qos import QoSProfile, ReliabilityPolicy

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
