"""Watches the packing nodes' topics, and can play the carrier."""

import math
import signal

import numpy as np
from ros_harness import DEPTH

# isort: split
from geometry_msgs.msg import Pose, PoseArray, Vector3Stamped
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter


def rows(poses):
    return np.reshape(
        [[p.position.x, p.position.y, 2 * math.atan2(p.orientation.z, p.orientation.w)] for p in poses], (-1, 3)
    )


def message(x, y, yaw):
    pose = Pose()
    pose.position.x, pose.position.y = float(x), float(y)
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return pose


class PackingProbe:
    def __init__(self, probe):
        self.probe, node = probe, probe.node
        self.paths, self.placements, self.boxes = [], [], None
        self._outputs = [
            node.create_subscription(Path, "path", self._take_path, DEPTH),
            node.create_subscription(PoseArray, "placements", lambda m: self.placements.append(rows(m.poses)), DEPTH),
        ]
        self._shove = node.create_publisher(Vector3Stamped, "packing_simulator/shove", DEPTH)

    def start_planner(self, task, **parameters):
        """Return once its messages reach the probe. Give it no state before: it sends each plan only once."""
        planner = self.probe.start("packing_planner", task=str(task), threads=1, start_timeout=3600, **parameters)
        self.probe.wait_for(lambda: self.probe.reports and all(each.get_publisher_count() for each in self._outputs))
        return planner

    def reported(self, **expected):
        """Wait until any report so far says this, for a state that may be over by now."""
        self.probe.wait_for(lambda: any(expected.items() <= report.items() for report in self.probe.reports))

    def simulate(self, task, result_file, speed, **planner):
        """Start both nodes, and return the simulator's process."""
        self.probe.node.create_subscription(PoseArray, "boxes", lambda m: setattr(self, "boxes", rows(m.poses)), 1)
        process = self.start_planner(task, state_timeout=10, **planner)
        process.send_signal(signal.SIGSTOP)  # or a trip could be half over before the probe can shove
        try:
            simulator = self.probe.start("packing_simulator", task=str(task), speed=speed, result_file=str(result_file))
            self.probe.wait_for(lambda: self.boxes is not None and self._shove.get_subscription_count())
        finally:
            process.send_signal(signal.SIGCONT)
        return simulator

    def play(self, task, frame):
        """From now on, publish `boxes`, `carrier` and `speed`, in `frame` and `age` seconds late."""
        node = self.probe.node
        self.boxes, self.carrier, self.speed = task.first_poses.copy(), task.start.copy(), 0.0
        self.frame, self.age = frame, 0.0
        boxes, odom = node.create_publisher(PoseArray, "boxes", DEPTH), node.create_publisher(Odometry, "odom", DEPTH)

        def publish():
            state = Odometry()
            state.header.frame_id = self.frame
            state.header.stamp = (node.get_clock().now() - Duration(seconds=self.age)).to_msg()
            state.pose.pose, state.twist.twist.linear.x = message(*self.carrier), self.speed
            boxes.publish(PoseArray(header=state.header, poses=[message(*pose) for pose in self.boxes]))
            odom.publish(state)

        node.create_timer(0.02, publish)

    def shove(self, box, to):
        (x, y), yaw = to[:2] - self.boxes[box, :2], self.boxes[box, 2]
        push = Vector3Stamped()
        push.header.frame_id = f"box{box + 1}"
        push.vector.x, push.vector.y = x * math.cos(yaw) + y * math.sin(yaw), y * math.cos(yaw) - x * math.sin(yaw)
        self._shove.publish(push)

    def set_parameter(self, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.probe._call(SetParameters, "packing_planner/set_parameters", request).results[0]

    def _take_path(self, path):
        assert all(pose.header.frame_id == path.header.frame_id == "world" for pose in path.poses)
        poses = rows(pose.pose for pose in path.poses)
        self.paths.append(np.column_stack([poses[:, :2], np.unwrap(poses[:, 2])]))
