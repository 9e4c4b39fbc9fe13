"""Real nodes in a private ROS domain, and a probe node that watches and plays the robot."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from pmda_ros.cli.sim import start_node
from pmda_ros.ros.domain import private_domain

PATIENCE = 240  # seconds, enough to compile; only a failing test waits this long
DEPTH = 1000


class Probe:
    def __init__(self, context, folder, environment, resources):
        self.node = rclpy.create_node("probe", namespace="sim", context=context)
        self.commands, self.reports, self.states = [], [], []
        self.pose = None  # while set, it is published as the robot's state: joint name to position
        self.environment = environment
        self._folder, self._resources = folder, resources
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._state_publisher = self.node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
        self.command_publisher = self.node.create_publisher(Float64MultiArray, "commands", DEPTH)
        self._goal_publisher = self.node.create_publisher(PoseStamped, "pmda_planner/goal", DEPTH)
        self.node.create_subscription(Float64MultiArray, "commands", self._take_command, DEPTH)
        self.node.create_subscription(DiagnosticArray, "diagnostics", self._take_report, DEPTH)
        self.node.create_subscription(JointState, "joint_states", self.states.append, qos_profile_sensor_data)
        self.node.create_timer(0.01, self._publish_pose)

    def start(self, executable, **parameters):
        return self._resources.enter_context(start_node(executable, parameters, self._folder, self.environment))

    def start_planner(self, task, **parameters):
        # The long timeout keeps a busy computer from causing a stop.
        patient = {"state_timeout": 1, "following_timeout": 3600}
        return self.start("planner", **{"task": task, "autostart": True, **patient, **parameters})

    def wait_for(self, condition):
        give_up = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < give_up, f"gave up; the last report was {self.reports[-1:]}"
            self._executor.spin_once(0.1)

    def more(self, messages, count):
        """Wait for that many new messages in one of the lists, and return them."""
        start = len(messages)
        self.wait_for(lambda: len(messages) >= start + count)
        return messages[start:]

    def wait_for_report(self, **expected):
        start = len(self.reports)
        self.wait_for(lambda: len(self.reports) > start and expected.items() <= self.reports[-1].items())
        return self.reports[-1]

    def drain(self):
        """Take what is still on its way. The probe's own states serve as the measure of time."""
        self.more(self.states, 30)

    def trigger(self, service):
        return self._call(Trigger, service, Trigger.Request())

    def set_parameter(self, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self._call(SetParameters, "pmda_planner/set_parameters", request).results[0]

    def get_parameter(self, name):
        response = self._call(GetParameters, "pmda_planner/get_parameters", GetParameters.Request(names=[name]))
        return parameter_value_to_python(response.values[0])

    def send_goal(self, frame, position):
        goal = PoseStamped()
        goal.header.frame_id = frame
        goal.pose.position.x, goal.pose.position.y, goal.pose.position.z = position
        self.wait_for(self._goal_publisher.get_subscription_count)
        self._goal_publisher.publish(goal)

    def watch_markers(self):
        """Return a list that the planner's markers are added to from now on."""
        messages = []
        self.node.create_subscription(MarkerArray, "pmda_planner/markers", messages.append, 1)
        return messages

    def transition(self, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self._call(ChangeState, "pmda_planner/change_state", request).success

    def _call(self, kind, service, request):
        client = next((each for each in self.node.clients if each.srv_name == service), None)
        client = client or self.node.create_client(kind, service)
        self.wait_for(client.service_is_ready)
        future = client.call_async(request)
        self.wait_for(future.done)
        return future.result()

    def _take_command(self, message):
        self.commands.append(list(message.data))

    def _take_report(self, message):
        for status in message.status:
            self.reports.append({"message": status.message} | {pair.key: pair.value for pair in status.values})

    def _publish_pose(self):
        if self.pose:
            names, positions = list(self.pose), list(self.pose.values())
            self._state_publisher.publish(JointState(name=names, position=positions, velocity=[0.0] * len(names)))


@contextmanager
def open_probe(folder):
    with private_domain() as environment, pytest.MonkeyPatch.context() as patch, ExitStack() as resources:
        for name in os.environ.keys() - environment.keys():
            patch.delenv(name)
        for name in ("ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE"):
            patch.setenv(name, environment[name])
        context = rclpy.Context()
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context)
        resources.callback(context.shutdown)
        probe = Probe(context, folder, environment, resources)
        resources.callback(probe.node.destroy_node)
        yield probe


def pmda(*arguments, **options):
    command = [sys.executable, "-m", "pmda_ros", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options)
