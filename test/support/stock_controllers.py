"""What three controllers of ros2_controllers accept and do, after their source for Jazzy.

Each has `take`, which returns why a message is rejected or None, and `update`, which returns commands by joint.
"""

import numpy as np
from geometry_msgs.msg import TwistStamped
from scipy.interpolate import BPoly, CubicHermiteSpline
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


class ForwardController:
    MESSAGE, TOPIC = Float64MultiArray, "~/commands"

    def __init__(self, parameters):
        self._joints, self._held = parameters["joints"], None

    def take(self, message, now):
        if not np.isfinite(message.data).all():
            return "not finite"
        if len(message.data) != len(self._joints):
            return "wrong size"
        self._held = dict(zip(self._joints, message.data, strict=True))
        return None

    def update(self, now, period, measured, scaling):
        return self._held


class DiffDriveController:
    MESSAGE, TOPIC = TwistStamped, "~/cmd_vel"

    def __init__(self, parameters):
        self._parameters, self._timeout = parameters, parameters.get("cmd_vel_timeout", 0.5)
        self._twist, self._stamp = None, 0.0

    def take(self, message, now):
        stamp = seconds(message.header.stamp) or now
        if now - stamp >= self._timeout:
            return "older than the timeout"
        self._twist, self._stamp = message.twist, stamp
        return None

    def update(self, now, period, measured, scaling):
        if self._twist is None:
            return None
        given, fresh = self._parameters, now - self._stamp <= self._timeout
        forward, turn = self._twist.linear.x, self._twist.angular.z * given["wheel_separation"] / 2
        rims = {"left_wheel_names": forward - turn, "right_wheel_names": forward + turn}
        return {joint: fresh * rim / given["wheel_radius"] for side, rim in rims.items() for joint in given[side]}


class TrajectoryController:
    """On position interfaces. `scaling` slows the trajectory's time, as in the UR driver's variant."""

    MESSAGE, TOPIC = JointTrajectory, "~/joint_trajectory"

    def __init__(self, parameters):
        self._parameters, self._joints = parameters, parameters["joints"]
        constraints = parameters.get("constraints", {})
        self._tolerance = [constraints.get(joint, {}).get("trajectory") or np.inf for joint in self._joints]
        self._new = self._curve = self._commanded = None
        self.aborts = 0

    def take(self, message, now):
        count, points = len(self._joints), message.points
        times = [seconds(point.time_from_start) for point in points]
        if len(message.joint_names) != count or not set(message.joint_names) <= set(self._joints):
            return "wrong joints"
        if not points:
            return "no points"
        if any(abs(velocity) > np.finfo(np.float32).eps for velocity in points[-1].velocities):
            return "ends in motion"
        if (stamp := seconds(message.header.stamp)) and stamp + times[-1] < now:
            return "ends in the past"
        if (np.diff(times) <= 0).any():
            return "times do not increase"
        for point in points:
            if len(point.positions) != count or {len(point.velocities), len(point.accelerations)} - {0, count}:
                return "wrong size"
            if point.effort:
                return "has efforts"
        self._new = message
        return None

    def update(self, now, period, measured, scaling):
        state = np.transpose([measured[joint] for joint in self._joints])  # positions, velocities
        if self._new:
            from_desired = self._parameters.get("interpolate_from_desired_state") and self._commanded is not None
            self._begin(now, self._commanded if from_desired else state)
        elif self._curve:
            self._time += period * scaling
        else:
            return None
        if self._time < self._end and (abs(self._curve(self._time) - state[0]) > self._tolerance).any():
            self.aborts += 1
            self._curve, self._end = CubicHermiteSpline([0, 1], [state[0]] * 2, [0 * state[0]] * 2), 0.0
        ahead = min(self._time + period, self._end)
        self._commanded = self._curve(ahead), self._curve(ahead, 1)
        return dict(zip(self._joints, self._commanded[0], strict=True))

    def _begin(self, now, state):
        """Until the first point is due, the curve leads there from `state`."""
        message, self._new, self._time = self._new, None, 0.0
        order = [message.joint_names.index(joint) for joint in self._joints]
        start = (seconds(message.header.stamp) or now) - now
        times = [start + seconds(point.time_from_start) for point in message.points]
        knots = [
            [np.take(values, order) for values in (point.positions, point.velocities) if values]
            for point in message.points
        ]
        if times[0] > 0:
            times, knots = [0.0, *times], [list(state[: len(knots[0])]), *knots]
        self._end = times[-1]
        times, knots = [*times, times[-1] + 1], [*knots, knots[-1]]  # a curve needs two points
        if all(len(knot) == 2 for knot in knots):
            self._curve = CubicHermiteSpline(times, *np.swapaxes(knots, 0, 1))
        else:
            self._curve = BPoly.from_derivatives(times, knots)


CONTROLLERS = {
    "forward_command_controller/ForwardCommandController": ForwardController,
    "diff_drive_controller/DiffDriveController": DiffDriveController,
    "joint_trajectory_controller/JointTrajectoryController": TrajectoryController,
    "ur_controllers/ScaledJointTrajectoryController": TrajectoryController,
}
