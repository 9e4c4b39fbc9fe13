"""Real nodes in a private ROS domain, and a probe node that watches and plays the robot."""

import subprocess
import sys

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from visualization_msgs.msg import MarkerArray

from pmda_ros.bench.rigs.probe import DEPTH, PATIENCE, Probe, start_probe


class RobotProbe(Probe):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.commands, self.states = [], []
        self.pose = None  # while set, it is published as the robot's state: joint name to position
        self._state_publisher = self.node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
        self.command_publisher = self.node.create_publisher(Float64MultiArray, "commands", DEPTH)
        self.node.create_subscription(Float64MultiArray, "commands", self._take_command, DEPTH)
        self.node.create_subscription(JointState, "joint_states", self.states.append, qos_profile_sensor_data)
        self.node.create_timer(0.01, self._publish_pose)

    def start_planner(self, task, **parameters):
        # The long timeout keeps a busy computer from causing a stop.
        patient = {"state_timeout": 1, "following_timeout": 3600}
        return self.start("planner", **{"task": task, "autostart": True, **patient, **parameters})

    def drain(self):
        """Take what is still on its way. The probe's own states serve as the measure of time."""
        self.more(self.states, 30)

    def set_parameter(self, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self._call(SetParameters, "pmda_planner/set_parameters", request).results[0]

    def get_parameter(self, name):
        response = self._call(GetParameters, "pmda_planner/get_parameters", GetParameters.Request(names=[name]))
        return parameter_value_to_python(response.values[0])

    def watch_markers(self):
        """Return a list that the planner's markers are added to from now on."""
        messages = []
        self.node.create_subscription(MarkerArray, "pmda_planner/markers", messages.append, 1)
        return messages

    def transition(self, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self._call(ChangeState, "pmda_planner/change_state", request).success

    def _take_command(self, message):
        self.commands.append(list(message.data))

    def _publish_pose(self):
        if self.pose:
            names, positions = list(self.pose), list(self.pose.values())
            self._state_publisher.publish(JointState(name=names, position=positions, velocity=[0.0] * len(names)))


def open_probe(folder):
    return start_probe(RobotProbe, folder)


def pmda(*arguments, **options):
    command = [sys.executable, "-m", "pmda_ros", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options)
