"""The packing planner behind its topics."""

import math
from contextlib import ExitStack

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, KeyValue
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from pmda_ros.errors import InputError
from pmda_ros.estimation.poses import IDENTITY, Pose, require_finite
from pmda_ros.packing.dispatch import Dispatcher, DispatchLimits, Mode
from pmda_ros.packing.packer import Packer, PackingPlan
from pmda_ros.packing.watch import CLEARANCE_SHARE
from pmda_ros.ros.common.geometry import read_pose, read_twist, tf_lookup
from pmda_ros.ros.common.parameters import declare_table
from pmda_ros.ros.common.rclpy_internals import given_parameters
from pmda_ros.ros.common.refusals import Refusals
from pmda_ros.ros.common.settings import check_parameters, from_parameter
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import INPUT_QOS, LONGEST_FLUSH, OUTPUT_QOS, from_stamp
from pmda_ros.ros.packing import topics
from pmda_ros.ros.packing.markers import PackingMarkers
from pmda_ros.ros.packing.settings import (
    LIVE_SETTINGS,
    PACKING_NODE,
    PackingPlannerSettings,
    check_planner,
    read_packing_parameters,
)

UPDATE_PERIOD = 0.02  # seconds
REPORT_PERIOD = 0.2
NEWEST_QOS = QoSProfile(depth=1, reliability=INPUT_QOS.reliability)  # each message replaces the last


class PackingNode(Node):
    def __init__(self, exit_request: ExitRequest) -> None:
        super().__init__(PACKING_NODE)
        self._exit_request, self._resources = exit_request, ExitStack()
        self._settings, self._task = read_packing_parameters(PackingPlannerSettings, given_parameters(self))
        self._planner = check_planner(self._settings, self._task)
        resolved = {"planner": self._planner, "deadline": self._settings.deadline or self._task.spec.deadline}
        declare_table(self, self._settings, resolved | {"tolerance": self._limits().tolerance}, LIVE_SETTINGS)
        self._refusals = Refusals(lambda reason: self.get_logger().warning(reason))
        self._lookup = tf_lookup(self)
        self._announced = (Mode.WAITING, "")

    def start(self) -> None:
        settings = self._settings
        self.get_logger().info("loading the search; the first time, compiling it takes a minute or so")
        with self._exit_request.interrupting():
            packer = Packer(self._task, self._planner, settings.seed, settings.threads or None)
            self._packer = self._resources.enter_context(packer)
        self._placements = self.create_publisher(PoseArray, topics.PLACEMENTS_TOPIC, OUTPUT_QOS)
        self._path = self.create_publisher(Path, topics.PATH_TOPIC, OUTPUT_QOS)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", OUTPUT_QOS)
        self._markers = PackingMarkers(self, self._task)
        self._dispatcher = Dispatcher(packer, self._limits(), self._send)
        self._resources.callback(self._dispatcher.close)
        self._resources.callback(self._path.wait_for_all_acked, LONGEST_FLUSH)
        self._resources.callback(self._dispatcher.cancel, "the node is ending")  # nothing would watch the trip
        self.add_on_set_parameters_callback(self._change_parameters)
        self.create_subscription(PoseArray, topics.BOXES_TOPIC, self._take_boxes, NEWEST_QOS)
        self.create_subscription(Odometry, topics.ODOM_TOPIC, self._take_odom, NEWEST_QOS)
        steady = RosClock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(UPDATE_PERIOD, self._update, clock=steady)
        self.create_timer(REPORT_PERIOD, self._report, clock=steady)

    def close(self) -> None:
        self._resources.close()

    def _limits(self) -> DispatchLimits:
        settings = self._settings
        return DispatchLimits(
            deadline=None if settings.simulations else settings.deadline or None,
            simulations=settings.simulations or None,
            state_timeout=settings.state_timeout,
            start_timeout=settings.start_timeout,
            tolerance=settings.tolerance or CLEARANCE_SHARE * self._task.spec.margin,
        )

    def _change_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        live = {each.name: from_parameter(each.value) for each in parameters if each.name in LIVE_SETTINGS}
        try:
            settings = check_parameters(PackingPlannerSettings, self._settings.model_dump() | live)
            if (planner := check_planner(settings, self._task)) != self._planner:
                self._packer.set_planner(planner)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings, self._planner = settings, planner
        self._dispatcher.limits = self._limits()
        self._dispatcher.reconsider()
        return SetParametersResult(successful=True)

    def _frame_of(self, header: Header) -> Pose:
        """Return where a message's frame is in the world, or refuse the message."""
        stamp, world = from_stamp(header.stamp), self._task.spec.world_frame.lstrip("/")
        age = self.get_clock().now().nanoseconds * 1e-9 - stamp
        if stamp and abs(age) > self._settings.state_timeout:
            raise InputError(f"its stamp is {abs(age):.1f} s {'old' if age > 0 else 'ahead'}; do the clocks agree?")
        if (name := header.frame_id.lstrip("/")) == world:
            return IDENTITY
        if name and self._lookup and (pose := self._lookup(world, name)):
            return pose.checked()
        raise InputError(f"its frame is {name!r}, with no transform to the task's world_frame {world!r}")

    def _take_boxes(self, message: PoseArray) -> None:
        with self._refusals.watching(topics.BOXES_TOPIC, streamed=True):
            frame, names = self._frame_of(message.header), self._task.box_names
            if len(message.poses) != len(names):
                raise InputError(f"it has {len(message.poses)} poses, for {len(names)} boxes")
            poses = np.full((len(names), 3), np.nan)
            for box, seen in enumerate(message.poses):
                if not math.isnan(seen.position.x):
                    pose = read_pose(seen.position, seen.orientation).checked()
                    poses[box] = topics.planar(frame.times(pose), names[box])
            self._dispatcher.see_boxes(poses)

    def _take_odom(self, message: Odometry) -> None:
        with self._refusals.watching(topics.ODOM_TOPIC, streamed=True):
            seen, twist = message.pose.pose, read_twist(message.twist.twist)
            pose = self._frame_of(message.header).times(read_pose(seen.position, seen.orientation).checked())
            require_finite(*twist)
            speed = math.hypot(*twist.linear[:2])
            self._dispatcher.see_carrier(topics.planar(pose, "the carrier"), speed, twist.angular[2])

    def _update(self) -> None:
        dispatcher = self._dispatcher
        dispatcher.update(heard=self._path.get_subscription_count() > 0)
        if (status := (dispatcher.mode, dispatcher.reason)) == self._announced:
            return
        self._announced = status
        self._report()
        text = ": ".join(filter(None, [dispatcher.mode.value, dispatcher.reason]))
        if dispatcher.mode in (Mode.CANCELLED, Mode.ENDED):
            self.get_logger().warning(text)
        elif dispatcher.mode in (Mode.CARRYING, Mode.DONE) or not dispatcher.plans:
            self.get_logger().info(text)

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self._task.spec.world_frame)

    def _send(self, plan: PackingPlan | None) -> None:
        header, placements = self._header(), plan.placements if plan else []
        places = [topics.pose_message(topics.spatial(placement.pose)) for placement in placements]
        if placements or plan is None:
            self._path.publish(topics.path_message(header, placements[0].path if placements else np.empty((0, 3))))
        self._placements.publish(PoseArray(header=header, poses=places))

    def _report(self) -> None:
        status = topics.write_report(self._dispatcher, self._planner)
        status.name, status.hardware_id = self.get_fully_qualified_name(), self._task.name
        status.values += [KeyValue(key=f"refused.{key}", value=why) for key, why in self._refusals.reasons.items()]
        self._diagnostics.publish(DiagnosticArray(header=self._header(), status=[status]))
        self._markers.publish(self._dispatcher)
