"""A task's robot in Gazebo. This node starts Gazebo and the bridge, and judges; no state or command passes it."""

import functools
import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from pmda_ros.errors import InputError
from pmda_ros.estimation.state import measured_joints
from pmda_ros.ros import executables
from pmda_ros.ros.common.parameters import declare_table
from pmda_ros.ros.common.rclpy_internals import given_parameters
from pmda_ros.ros.common.settings import PLANNER_NODE, SIMULATION_NAMESPACE, GazeboSettings, read_parameters
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import COMMAND_TOPIC, INPUT_QOS, STATE_TOPIC, from_stamp
from pmda_ros.ros.planner.markers import MARKER_TOPIC, read_paths
from pmda_ros.ros.sim.result import PlannerWatch, report_result
from pmda_ros.sim.episode import PlanRow, Recorder
from pmda_ros.sim.gazebo.server import Server, tethered
from pmda_ros.sim.gazebo.topic_map import write_topic_map
from pmda_ros.sim.gazebo.world import write_world
from pmda_ros.tasks.objective import Objective

WATCH_PERIOD = 0.05
EVERY_STATE = QoSProfile(depth=1000)  # the result must see them all, even if this process is held up


class GazeboNode(Node):
    """Gazebo is paused, at time 0, until every joint has had a command and the judge has seen the start."""

    def __init__(self, exit_request: ExitRequest) -> None:
        super().__init__("pmda_gazebo", namespace=SIMULATION_NAMESPACE)
        self._exit_request, self._resources = exit_request, ExitStack()
        self._settings, self._task = read_parameters(GazeboSettings, given_parameters(self))
        declare_table(self, self._settings, {})
        self._data = self._task.start(self._settings.seed)
        self._joints = measured_joints(self._task.model)
        self._uncommanded = set(range(self._task.model.nu))
        # Gazebo may run for seconds before `gz` returns, and its states must be taken meanwhile.
        self._background = self._resources.enter_context(ThreadPoolExecutor(1))
        self._release: Future[None] | None = None
        self._watching = not self._settings.seconds  # DDS may find the bridge seconds after the planner

    def start(self) -> None:
        with self._exit_request.interrupting():
            self._start_gazebo()
            if self._settings.seconds:
                self._start_judging()
        for control, joint in enumerate(self._task.actuators.names):
            take = functools.partial(self._take_command, control)
            self.create_subscription(Float64, f"{COMMAND_TOPIC}/{joint}", take, INPUT_QOS)
        self.create_timer(WATCH_PERIOD, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))
        partition = self._server.environment["GZ_PARTITION"]
        self.get_logger().info(f"Gazebo is paused until the first command, in GZ_PARTITION={partition}")

    def close(self) -> None:
        self._resources.close()

    def _start_gazebo(self) -> None:
        enter, task, data = self._resources.enter_context, self._task, self._data
        folder = Path(self._settings.folder or enter(tempfile.TemporaryDirectory(prefix="pmda-gazebo-")))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            world, topic_map = write_world(task, data, folder), write_topic_map(task, folder)
        except OSError as error:
            raise InputError(f"parameter folder: {error}") from None
        self._server = enter(Server.paused(world, self._settings.view))
        self._server.place(*(dict(zip(self._joints, values, strict=True)) for values in (data.qpos, data.qvel)))
        # Only now may the planner hear of the robot.
        arguments = ["--ros-args", "--disable-external-lib-logs", "-r", f"__ns:={self.get_namespace()}"]
        arguments += ["-p", f"config_file:={json.dumps(str(topic_map), ensure_ascii=False)}"]
        self._bridge = enter(tethered([*_bridge_command(), *arguments], self._server.environment))

    def _start_judging(self) -> None:
        objective = Objective(self._task)
        self._recorder = Recorder(self._task, objective)
        self.create_subscription(JointState, STATE_TOPIC, self._take_state, EVERY_STATE)
        self._planner = PlannerWatch(self, objective, self._take_plan)
        if self._settings.record_paths:
            self.create_subscription(MarkerArray, f"{PLANNER_NODE}/{MARKER_TOPIC}", self._take_markers, INPUT_QOS)

    def _watch(self) -> None:
        self._server.check()
        if (status := self._bridge.poll()) is not None:
            raise InputError(f"the bridge to Gazebo ended with status {status}")
        if self._release is None and self._watching and not self._uncommanded:
            self._release = self._background.submit(self._server.run)
        if self._release and self._release.done():
            self._release.result()  # raises if it failed

    def _take_command(self, control: int, message: Float64) -> None:
        self._data.ctrl[control] = message.data / self._task.actuators.unit[control]
        self._uncommanded.discard(control)

    def _take_state(self, message: JointState) -> None:
        joints = [self._joints[name] for name in message.name]  # each has one entry in qpos and qvel
        self._data.qpos[joints], self._data.qvel[joints] = message.position, message.velocity
        self._data.time = from_stamp(message.header.stamp)
        self._recorder.sample(self._data)
        self._watching = True
        if self._data.time >= self._settings.seconds and not self._exit_request.made:
            self._finish()

    def _take_plan(self, row: PlanRow) -> None:
        if self._data.time:
            self._recorder.add_plan(row)

    def _take_markers(self, message: MarkerArray) -> None:
        self._recorder.add_paths(self._data.time, read_paths(message))

    def _finish(self) -> None:
        episode = self._recorder.finish(self._planner.planner)
        report_result(self, episode, self._settings.seconds, self._settings.result_file)
        self._exit_request.made = True


def _bridge_command() -> list[str]:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    folders = os.pathsep.join(f"{prefix}/lib/ros_gz_bridge" for prefix in prefixes)
    official = shutil.which("parameter_bridge", path=folders)
    return [official] if official else [sys.executable, "-m", executables.__name__, "gazebo_bridge"]
