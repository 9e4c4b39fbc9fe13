"""A MuJoCo robot behind the topics of a real one."""

import gc
import time
from collections.abc import Sequence
from contextlib import ExitStack

from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from pmda_ros.ros.common.bodies import BodyOutput
from pmda_ros.ros.common.parameters import declare_table
from pmda_ros.ros.common.rclpy_internals import given_parameters
from pmda_ros.ros.common.settings import PLANNER_NODE, SIMULATION_NAMESPACE, SimulatorSettings, read_parameters
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import INPUT_QOS, OUTPUT_QOS, STATE_TOPIC, to_doubles, to_stamp
from pmda_ros.ros.interfaces.base import open_input
from pmda_ros.ros.planner.markers import MARKER_TOPIC, read_paths
from pmda_ros.ros.sim.result import PlannerWatch, report_result
from pmda_ros.sim.episode import Paths, PlanRow
from pmda_ros.sim.plant import Plant
from pmda_ros.viz.view import Viewer

LONGEST_CATCH_UP = 0.05  # seconds beyond a state period; a longer hold-up of this process pauses simulated time


class SimulatorNode(Node):
    """The physics runs up to the present whenever a command arrives or a state is due."""

    def __init__(self, exit_request: ExitRequest) -> None:
        super().__init__("pmda_simulator", namespace=SIMULATION_NAMESPACE)
        self._exit_request = exit_request
        self._settings, task = read_parameters(SimulatorSettings, given_parameters(self))
        with exit_request.interrupting():
            self._plant = Plant(task, self._settings)
        declare_table(self, self._settings, {"latency": self._plant.latency})
        self._paths: Paths | None = None
        self._viewer: Viewer | None = None
        self._resources = ExitStack()
        self._state = JointState(name=list(self._plant.joints))
        self._bodies = [BodyOutput(self, body, task.spec.robot.world_frame) for body in task.robot.bodies]
        self._state_publisher = self.create_publisher(JointState, STATE_TOPIC, OUTPUT_QOS)
        self._clock_publisher = self.create_publisher(Clock, "clock", OUTPUT_QOS)
        commands = open_input(
            self, self._settings.command_interface, task.robot, self._plant.commands, self._take_command
        )
        self._resources.callback(commands.close)
        self.create_service(Trigger, "~/reset", self._reset)
        if self._settings.seconds:
            self._planner = PlannerWatch(self, self._plant.objective, self._take_plan)
        if self._settings.view or self._settings.record_paths:
            self.create_subscription(MarkerArray, f"{PLANNER_NODE}/{MARKER_TOPIC}", self._take_markers, INPUT_QOS)

    def start(self) -> None:
        if self._settings.view:
            with self._exit_request.interrupting():
                self._viewer = self._resources.enter_context(Viewer(self._plant.data.model))
        gc.freeze()  # keeps full collections short
        self._advanced_at = time.monotonic()
        self.create_timer(
            1 / self._settings.state_rate, self._publish_state, clock=RosClock(clock_type=ClockType.STEADY_TIME)
        )
        self.get_logger().info("holding the robot still until the first command")

    def close(self) -> None:
        self._resources.close()

    def _advance(self) -> None:
        before, self._advanced_at = self._advanced_at, time.monotonic()
        self._plant.advance(min(self._advanced_at - before, 1 / self._settings.state_rate + LONGEST_CATCH_UP))

    def _take_command(self, command: Sequence[float]) -> None:
        self._advance()
        self._plant.command(command)

    def _publish_state(self) -> None:
        self._advance()
        if self._plant.finished:
            self._finish()
            return
        measurement = self._plant.measure()
        self._state.header.stamp = to_stamp(measurement.time)
        self._state.position = to_doubles(measurement.positions)
        self._state.velocity = to_doubles(measurement.velocities)
        self._clock_publisher.publish(Clock(clock=to_stamp(self._plant.time)))
        if self._plant.joints and not measurement.joints_lost:
            self._state_publisher.publish(self._state)
        for output, motion in zip(self._bodies, measurement.bodies, strict=True):
            if motion:
                output.send(self._state.header.stamp, motion)
        if self._viewer:
            self._viewer.show(self._plant.data, self._paths)

    def _take_plan(self, row: PlanRow) -> None:
        if self._plant.recorder and self._plant.moving:
            self._plant.recorder.add_plan(row)

    def _take_markers(self, message: MarkerArray) -> None:
        self._paths = read_paths(message)
        if self._settings.record_paths and self._plant.recorder and self._plant.moving:
            self._plant.recorder.add_paths(self._plant.data.time, self._paths)

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._plant.reset()
        self._paths = None
        self._advanced_at = time.monotonic()
        response.success = True
        return response

    def _finish(self) -> None:
        assert self._plant.recorder is not None
        episode = self._plant.recorder.finish(self._planner.planner)
        report_result(self, episode, self._settings.seconds, self._settings.result_file)
        self._exit_request.made = True
