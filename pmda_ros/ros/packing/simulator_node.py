"""A packing scene under physics, behind the topics of a real carrier."""

import math
import time
from contextlib import ExitStack

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, Vector3Stamped
from nav_msgs.msg import Odometry, Path
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.estimation.poses import Pose
from pmda_ros.native.record import Matrix
from pmda_ros.packing.dispatch import Mode
from pmda_ros.packing.floor.footprints import turned
from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.record import Recorder
from pmda_ros.packing.rig import TIMESTEP
from pmda_ros.packing.simulator import PackingSimulator
from pmda_ros.ros.common.geometry import read_pose, read_vector
from pmda_ros.ros.common.parameters import declare_table
from pmda_ros.ros.common.rclpy_internals import given_parameters
from pmda_ros.ros.common.refusals import Refusals
from pmda_ros.ros.common.settings import SIMULATION_NAMESPACE
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import OUTPUT_QOS
from pmda_ros.ros.packing import topics
from pmda_ros.ros.packing.settings import PackingSimulatorSettings, read_packing_parameters
from pmda_ros.viz.view import Viewer

STATE_PERIOD = 0.02  # seconds of real time, which is also the longest spell of physics
PATIENCE = 10.0  # seconds with nothing moving and nothing being planned, after which a run has ended


class PackingSimulatorNode(Node):
    """Stamps are in real time at any speed, since the planner's deadlines are."""

    def __init__(self, exit_request: ExitRequest) -> None:
        super().__init__("packing_simulator", namespace=SIMULATION_NAMESPACE)
        self._exit_request, self._resources = exit_request, ExitStack()
        self._settings, self._task = read_packing_parameters(PackingSimulatorSettings, given_parameters(self))
        declare_table(self, self._settings, {})
        self._simulator = PackingSimulator(self._task)
        self._recorder = Recorder(self._simulator)
        self._refusals = Refusals(lambda reason: self.get_logger().warning(reason))
        self._viewer: Viewer | None = None
        self._report: topics.PackingReport | None = None
        self._next_path: Matrix | None = None
        self._outbound: Placement | None = None  # of the latest trip
        self._rewards: dict[int, float] = {}  # by box, from the planner's reports
        self._called_off = False  # the next path may then arrive before the trip is over
        self._contacts_told = 0
        self._owed = 0.0  # simulated seconds
        self._boxes = self.create_publisher(PoseArray, topics.BOXES_TOPIC, OUTPUT_QOS)
        self._odom = self.create_publisher(Odometry, topics.ODOM_TOPIC, OUTPUT_QOS)
        self.create_subscription(Path, topics.PATH_TOPIC, self._take_path, OUTPUT_QOS)
        self.create_subscription(Vector3Stamped, "~/shove", self._take_shove, OUTPUT_QOS)
        self.create_subscription(DiagnosticArray, "diagnostics", self._take_diagnostics, OUTPUT_QOS)

    def start(self) -> None:
        if self._settings.view:
            with self._exit_request.interrupting():
                self._viewer = self._resources.enter_context(Viewer(self._simulator.model))
        self._ticked = self._active = time.monotonic()
        self.create_timer(STATE_PERIOD, self._tick, clock=RosClock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._resources.close()

    def _take_path(self, message: Path) -> None:
        if not message.poses:
            self._next_path, self._called_off = None, True
            self._simulator.cancel()
            return
        with self._refusals.watching(topics.PATH_TOPIC):
            if message.header.frame_id != (world := self._task.spec.world_frame):
                raise InputError(f"its frame is {message.header.frame_id!r}, not {world!r}")
            if not (self._simulator.home or self._called_off):
                raise InputError("the carrier is on a trip already")
            poses = (read_pose(each.pose.position, each.pose.orientation).checked() for each in message.poses)
            self._next_path = np.array([topics.planar(pose, "a pose") for pose in poses])

    def _take_shove(self, message: Vector3Stamped) -> None:
        with self._refusals.watching("shove"):
            if (name := message.header.frame_id) not in (names := self._task.box_names):
                raise unknown_name("box", name, names)
            box = names.index(name)
            self._simulator.shove(box, turned(read_vector(message.vector)[:2], self._simulator.box_poses()[box, 2]))

    def _take_diagnostics(self, message: DiagnosticArray) -> None:
        for report in filter(None, map(topics.read_report, message.status)):
            if report.last_plan and report.plans != (self._report.plans if self._report else 0):
                self._rewards[report.last_plan.first] = report.trip_reward
                if report.last_plan.first < len(self._task.boxes):  # else there was nothing to search for
                    self._recorder.plans.append(report.last_plan)
            self._report = report

    def _tick(self) -> None:
        simulator = self._simulator
        if self._next_path is not None and not simulator.busy:
            path, self._next_path = self._next_path, None
            with self._refusals.watching(topics.PATH_TOPIC):
                simulator.begin_trip(box := self._task.count_placed(simulator.box_poses()), path)
                path[:, 2] = np.unwrap(np.append(self._task.start[2], path[:, 2]))[1:]
                self._outbound, self._called_off = Placement(box, self._task.held_at(path[-1]), path, 0.0), False
        self._advance()
        self._publish()
        for contact in simulator.contacts[self._contacts_told :]:
            self.get_logger().error(f"contact: {contact}")
        self._contacts_told = len(simulator.contacts)
        if self._settings.result_file and (reason := self._end()) is not None:
            self._finish(reason)

    def _advance(self) -> None:
        simulator, before, self._ticked = self._simulator, self._ticked, time.monotonic()
        # While nothing moves, hurrying would only take the processor from the search.
        speed = 1.0 if simulator.still else self._settings.speed or math.inf
        self._owed = min(self._owed + speed * (self._ticked - before), speed * 3 * STATE_PERIOD + TIMESTEP)
        delivered, on_trip = len(simulator.delivered), simulator.busy
        while self._owed >= TIMESTEP and time.monotonic() - self._ticked < STATE_PERIOD and simulator.busy == on_trip:
            simulator.step()
            self._recorder.sample()
            self._owed -= TIMESTEP
        if self._outbound and len(simulator.delivered) > delivered:
            self._recorder.placements.append(self._outbound)

    def _publish(self) -> None:
        simulator, task = self._simulator, self._task
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=task.spec.world_frame)
        poses = [topics.pose_message(Pose.of_body(simulator.data, body)) for body in task.boxes]
        self._boxes.publish(PoseArray(header=header, poses=poses))
        odom, pose, velocity = Odometry(header=header), simulator.carrier_pose(), simulator.carrier_velocity()
        odom.child_frame_id, odom.pose.pose = task.spec.carrier, topics.pose_message(topics.spatial(pose))
        twist = odom.twist.twist
        (twist.linear.x, twist.linear.y), twist.angular.z = turned(velocity[:2], -pose[2]).tolist(), float(velocity[2])
        self._odom.publish(odom)
        if self._viewer:
            self._viewer.show(simulator.data, None)

    def _end(self) -> str | None:
        """Return None while the run goes on; then why boxes are left, if any are."""
        simulator, report = self._simulator, self._report
        if not report or not simulator.still or report.mode is Mode.PLANNING:
            self._active = self._ticked
        elif report.mode in (Mode.DONE, Mode.ENDED) and not simulator.busy:
            return report.reason
        elif self._ticked - self._active > PATIENCE:
            blocker = simulator.blocked_by
            return report.reason if blocker is None else f"{self._task.box_names[blocker]} blocks the way back"
        return None

    def _finish(self, reason: str) -> None:
        assert self._report is not None
        run = self._recorder.finish(self._report.planner, reason)
        run.placements = [each._replace(reward=self._rewards.get(each.box, 0.0)) for each in run.placements]
        try:
            run.save(self._settings.result_file)
        except OSError as error:
            raise InputError(f"parameter result_file: {error}") from None
        self._exit_request.made = True
