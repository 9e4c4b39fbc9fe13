"""A MuJoCo robot under one of the stock controllers, as a node that has the controller's name and parameters."""

import time
from collections import Counter
from pathlib import Path

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from ruamel.yaml import YAML
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from stock_controllers import CONTROLLERS

from pmda_ros import load_task
from pmda_ros.ros.common.topics import to_stamp
from pmda_ros.sim.plant import Plant, PlantSettings

EXAMPLES = Path(__file__).parents[2] / "config/hardware"
STATED = {"effort_arm": {"robot.gravity_compensated": False}}


class Example:
    """A folder of config/hardware. `stated` is what its user has to add."""

    def __init__(self, name):
        node, controllers = (
            YAML(typ="safe").load(EXAMPLES / name / f"{file}.yaml") for file in ("node", "controllers")
        )
        self.node_parameters = node["/**"]["ros__parameters"]
        self.controller = self.node_parameters["controller"]
        manager = controllers["/**/controller_manager"]["ros__parameters"]
        self.kind, self.period = CONTROLLERS[manager[self.controller]["type"]], 1 / manager["update_rate"]
        self.parameters = controllers[f"/**/{self.controller}"]["ros__parameters"]
        self.stated = STATED.get(name, {})
        self.task = load_task(EXAMPLES / name / "task.yaml", self.stated)


class ControlledPlant:
    """The controller manager's loop. Times count from `origin`."""

    def __init__(self, example, scaling=1.0, origin=0.0):
        self.controller, self.plant = example.kind(example.parameters), Plant(example.task, PlantSettings())
        self.scaling, self.accepted, self.rejections, self.top_speed = scaling, 0, Counter(), 0.0
        self._example, self._origin = example, origin
        self._joints = {name: self.plant.data.joint(name) for name in self.plant.commands.names}

    @property
    def now(self):
        return self._origin + self.plant.time

    def take(self, message):
        if reason := self.controller.take(message, self.now):
            self.rejections[reason] += 1
        else:
            self.accepted += 1

    def run_until(self, moment):
        period = self._example.period
        while self.now + period <= moment + 1e-9:
            measured = {name: (joint.qpos[0], joint.qvel[0]) for name, joint in self._joints.items()}
            self.top_speed = max(self.top_speed, *(abs(velocity) for _, velocity in measured.values()))
            if commands := self.controller.update(self.now, period, measured, self.scaling):
                self.plant.command([commands[name] for name in self._joints])
            self.plant.advance(period)


class ControlledRobot(Node):
    def __init__(self, example, context, scaling=1.0):
        super().__init__(example.controller, namespace="sim", context=context)
        self._parameters_given = example.parameters
        for name, value in example.parameters.items():
            if not isinstance(value, dict):
                self.declare_parameter(name, value)
        self.loop = ControlledPlant(example, scaling, time.time())
        self._states = self.create_publisher(JointState, "joint_states", 10)
        self._odometry = self.create_publisher(Odometry, "~/odom", 10)
        self._slider = self.create_publisher(Float64, "speed_scaling_state_broadcaster/speed_scaling", 10)
        self.create_subscription(example.kind.MESSAGE, example.kind.TOPIC, self._take, 10)
        self.create_timer(0.01, self._publish)

    def _take(self, message):
        self.loop.run_until(time.time())
        self.loop.take(message)

    def _publish(self):
        self.loop.run_until(time.time())
        measurement = self.loop.plant.measure()
        state = JointState(name=list(self.loop.plant.joints))
        state.header.stamp = to_stamp(self.loop.now)
        state.position, state.velocity = measurement.positions.tolist(), measurement.velocities.tolist()
        self._states.publish(state)
        self._slider.publish(Float64(data=100.0 * self.loop.scaling))
        for motion in measurement.bodies:
            self._odometry.publish(self._planar_odometry(state.header.stamp, *motion))

    def _planar_odometry(self, stamp, pose, twist):
        """Wheel odometry has no height, tilt or sideways speed."""
        # The controller puts its namespace before both frames.
        message = Odometry(child_frame_id=f"sim/{self._parameters_given['base_frame_id']}")
        message.header.stamp, message.header.frame_id = stamp, f"sim/{self._parameters_given['odom_frame_id']}"
        heading, placed = pose.rotate(np.array([1.0, 0.0, 0.0])), message.pose.pose
        yaw = np.arctan2(heading[1], heading[0])
        placed.position.x, placed.position.y = pose.position[:2].tolist()
        placed.orientation.z, placed.orientation.w = float(np.sin(yaw / 2)), float(np.cos(yaw / 2))
        message.twist.twist.linear.x = float(twist.linear @ heading)
        message.twist.twist.angular.z = float(twist.angular[2])
        return message
