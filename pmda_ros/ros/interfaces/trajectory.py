"""Short trajectories, as joint_trajectory_controller takes them."""

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from rclpy.clock import Clock, ClockType
from std_msgs.msg import Float64
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from pmda_ros.commands.command import Command
from pmda_ros.commands.trajectory import Trajectory, TrajectoryStream
from pmda_ros.errors import InputError
from pmda_ros.ros.common.topics import INPUT_QOS, from_stamp, to_doubles, to_stamp
from pmda_ros.ros.interfaces.base import Input, Output

AGREEING_CLOCKS = 0.02  # seconds between the state's stamps and this computer's clock
# Jitter moves a slowed setpoint by 1 - share of itself under a stamp, and by the share without one.
LEAST_STAMPED_SHARE = 0.5
PLAY_PERIOD = 0.01  # seconds between the setpoints of a trajectory


class Sender(Output):
    """Stamped on the clock of the state's stamps, which is the controller's, so that a late message is played late.

    Where that clock is further off it may be some other device's. Then the stamp is zero, which means on arrival.
    """

    MESSAGE = JointTrajectory

    def _prepare(self) -> None:
        self._stream, self._message = TrajectoryStream(self._robot), JointTrajectory(joint_names=self._commands.names)
        self._speed_share: float | None = None
        self._sent_at, self._moving = 0.0, False
        self._offset: float | None = None
        node, slider = self._node, self._robot.spec.speed_slider
        self._slider = node.create_subscription(Float64, slider, self._take_slider, INPUT_QOS) if slider else None

    def close(self) -> None:
        super().close()
        if self._slider:
            self._node.destroy_subscription(self._slider)

    def _take_slider(self, percent: Float64) -> None:
        if math.isfinite(percent.data):
            self._speed_share = min(max(percent.data / 100, 0.0), 1.0)

    def _messages(self, command: Command) -> list[Any]:
        if self._slider and self._speed_share is None:
            # Moving now would override a slider that someone has turned down.
            if command.ahead:
                warning = f"holding still: nothing has come on {self._slider.topic_name}"
                self._node.get_logger().warning(warning, throttle_duration_sec=5.0)
            command = command._replace(ahead=None)
        if command.restarts or not self._moving:  # a new offset would be a step in a moving setpoint
            offset = self._state.clock_offset()
            self._offset = offset if offset is not None and abs(offset) <= AGREEING_CLOCKS else None
        before, self._sent_at = self._sent_at, self._state.clock.stamp()
        share = 1.0 if self._speed_share is None else self._speed_share
        trajectory = self._stream.next(command, self._sent_at - before, share)
        self._moving = bool(trajectory.velocities.any())
        offset = self._offset if share > LEAST_STAMPED_SHARE else None
        self._message.header.stamp = Time() if offset is None else to_stamp(self._sent_at - offset)
        self._message.points = [
            JointTrajectoryPoint(
                positions=to_doubles(self._commands.to_command(position)),
                velocities=to_doubles(self._commands.to_command(velocity)),
                time_from_start=_to_duration(seconds),
            )
            for seconds, position, velocity in zip(*trajectory, strict=True)
        ]
        return [self._message]


class Receiver(Input):
    def _open(self) -> None:
        self._clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self._node.create_timer(PLAY_PERIOD, self._play, clock=self._clock, autostart=False)
        self._subscribe(JointTrajectory, self._take_trajectory)

    def close(self) -> None:
        super().close()
        self._node.destroy_timer(self._timer)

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
        self._timer.reset()
        return list(self._trajectory.state(0.0)[0].tolist())

    def _play(self) -> None:
        played = (self._clock.now() - self._began).nanoseconds * 1e-9
        self._receive(self._trajectory.state(played)[0].tolist())
        if played >= self._trajectory.times[-1]:
            self._timer.cancel()


def _to_duration(seconds: float) -> Duration:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Duration(sec=whole, nanosec=nanoseconds)
