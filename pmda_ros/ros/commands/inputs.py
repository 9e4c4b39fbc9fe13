"""The robot's end of every command interface, for a simulator."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from pmda_ros.commands.command import CommandMap
from pmda_ros.commands.interfaces import choose_interface, quantity_of
from pmda_ros.commands.trajectory import Trajectory
from pmda_ros.commands.wheels import Wheels
from pmda_ros.errors import InputError
from pmda_ros.robot.robot import Robot
from pmda_ros.ros.common.topics import COMMAND_TOPIC, INPUT_QOS, from_stamp, joint_topics

PLAY_PERIOD = 0.01  # seconds between the setpoints of a trajectory

Receiver = Callable[[Sequence[float]], None]


class Input:
    """Gives `receive` each command, in the joints' own units and the order of `commands`."""

    def __init__(self, node: Node, interface: str, robot: Robot, commands: CommandMap, receive: Receiver) -> None:
        self._node, self._commands, self._receive = node, commands, receive
        self._subscriptions: list[Any] = []
        self._timer = None
        if interface == "array":
            self._subscribe(Float64MultiArray, lambda message: self._checked(message.data))
        elif interface == "joint_state":
            field = quantity_of(robot)
            self._subscribe(JointState, lambda message: self._in_order(message.name, getattr(message, field)))
        elif interface == "per_joint":
            self._values: dict[str, float] = {}
            for name, topic in zip(commands.names, joint_topics(node, COMMAND_TOPIC, commands.names), strict=True):
                self._subscribe(Float64, functools.partial(self._take_one, name), topic)
        elif interface == "trajectory":
            self._clock = Clock(clock_type=ClockType.STEADY_TIME)
            self._timer = node.create_timer(PLAY_PERIOD, self._play, clock=self._clock, autostart=False)
            self._subscribe(JointTrajectory, self._take_trajectory)
        else:
            self._wheels = Wheels(robot)
            self._subscribe(Twist if interface == "twist" else TwistStamped, self._take_twist)

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        if self._timer:
            self._node.destroy_timer(self._timer)

    def _subscribe(self, kind: type, read: Callable[[Any], list[float] | None], topic: str = COMMAND_TOPIC) -> None:
        def take_or_drop(message: Any) -> None:
            try:
                command = read(message)
            except InputError as error:
                self._node.get_logger().warning(f"ignored: {error}", throttle_duration_sec=1.0)
                return
            if command is not None:
                self._receive(command)  # a fault in here is the simulator's, not the message's

        self._subscriptions.append(self._node.create_subscription(kind, topic, take_or_drop, INPUT_QOS))

    def _checked(self, values: Sequence[float]) -> list[float]:
        self._commands.to_ctrl(values)  # refuses a wrong length, and what is not finite
        return list(values)

    def _in_order(self, names: Sequence[str], values: Sequence[float]) -> list[float]:
        by_name = dict(zip(names, values, strict=True)) if len(names) == len(values) else {}
        return self._checked([by_name.get(name, np.nan) for name in self._commands.names])

    def _take_one(self, name: str, message: Float64) -> list[float] | None:
        self._values[name] = message.data
        if len(self._values) < len(self._commands.names):
            return None
        values, self._values = self._values, {}
        return self._checked([values[each] for each in self._commands.names])

    def _take_twist(self, message: Twist | TwistStamped) -> list[float]:
        twist = message.twist if isinstance(message, TwistStamped) else message
        ctrl = self._wheels.to_ctrl(twist.linear.x, twist.linear.y, twist.angular.z)
        return self._checked(self._commands.to_command(ctrl).tolist())

    def _take_trajectory(self, message: JointTrajectory) -> list[float]:
        """The trajectory starts on arrival, at its first point; a point without velocities is at rest."""
        names, points = message.joint_names, message.points
        times = np.array([from_stamp(point.time_from_start) for point in points])
        if not points or (np.diff(times) <= 0).any():
            raise InputError("a trajectory needs points at increasing times")
        self._trajectory = Trajectory(
            times,
            np.array([self._in_order(names, point.positions) for point in points]),
            np.array([self._in_order(names, point.velocities or [0.0] * len(names)) for point in points]),
        )
        self._began = self._clock.now()
        assert self._timer is not None
        self._timer.reset()
        return self._checked(self._trajectory.state(0.0)[0].tolist())

    def _play(self) -> None:
        played = (self._clock.now() - self._began).nanoseconds * 1e-9
        self._receive(self._trajectory.state(played)[0].tolist())
        if self._timer and played >= self._trajectory.times[-1]:
            self._timer.cancel()


def open_input(node: Node, interface: str, robot: Robot, commands: CommandMap, callback: Receiver) -> Input:
    return Input(node, choose_interface(interface, robot), robot, commands, callback)
