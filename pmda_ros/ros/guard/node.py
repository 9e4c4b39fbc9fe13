"""The guard: it relays the planner's commands, and outlives it."""

import gc
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from pmda_ros.commands.command import Command, CommandMap
from pmda_ros.commands.interfaces import choose_interface
from pmda_ros.errors import InputError
from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.state import RobotState
from pmda_ros.ros.commands.arbitration import Arbitration
from pmda_ros.ros.commands.controller_check import check_controller
from pmda_ros.ros.common.bodies import BodyInput
from pmda_ros.ros.common.clocks import plan_clock
from pmda_ros.ros.common.geometry import tf_lookup
from pmda_ros.ros.common.joint_states import JointStateInput
from pmda_ros.ros.common.parameters import declare_table
from pmda_ros.ros.common.rclpy_internals import given_parameters
from pmda_ros.ros.common.refusals import Refusals
from pmda_ros.ros.common.settings import read_guard_parameters
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import INPUT_QOS, OUTPUT_QOS, command_topic, to_doubles
from pmda_ros.ros.guard.fallback import Fallback
from pmda_ros.ros.guard.link import GUARD_NODE, GUARDED_TOPIC, HEARTBEAT_TOPIC, STATUS_TOPIC
from pmda_ros.ros.interfaces.base import open_output
from pmda_ros.safety.guard import Guard
from pmda_ros.safety.guarded_command import NO_TOKEN
from pmda_ros.safety.hardware_rules import require_fallback

REPORT_PERIOD = 0.1  # seconds
ALARM_PERIOD = 4.0  # seconds to the first alarm, and between repeats; DDS discovery can take 3
ALARM = "it was restarted and cannot stop the robot, which may still be moving: use the emergency stop"
MOTION = [MultiArrayDimension(label="motion")]  # marks the heartbeat that goes with a motion command


class GuardNode(Node):
    """It takes the planner's parameters, so that one file serves both."""

    def __init__(self, _: ExitRequest) -> None:
        super().__init__(GUARD_NODE)
        settings, robot = read_guard_parameters(given_parameters(self))
        if settings.dry_run:
            raise InputError("parameter dry_run: a dry run commands nothing, so it has no guard")
        require_fallback(robot)
        interface = choose_interface(settings.command_interface, robot)
        commands = CommandMap(robot.actuators, settings.command_joints or robot.spec.joints)
        declare_table(self, settings, {"command_joints": commands.names})
        self._state = state = RobotState(robot, plan_clock(self), settings.state_timeout)
        self._output = open_output(self, interface, robot, commands, state, settings.controller)
        self._arbitration = Arbitration(self, command_topic(self, interface, settings.controller))
        self._check = check_controller(self, interface, robot, commands, settings.controller)
        controller = settings.controller and self.resolve_topic_name(settings.controller, only_expand=True)
        self._fallback = Fallback(self.get_fully_qualified_name(), controller, robot.spec.holding_controller)
        self._guard = Guard(robot, state, 1 / settings.command_rate, self._send, self._fallback.inherited)
        JointStateInput(self, state)
        frames = Frames(robot, state, tf_lookup(self) if robot.bodies else None, self.get_namespace())
        refusals = Refusals(lambda reason: self.get_logger().warning(reason))
        for body in robot.bodies:
            BodyInput(self, body, BodyObserver(robot, body, state, frames), refusals)
        self._announced = ("", NO_TOKEN)
        self._owes_stop, self._alarmed = self._fallback.inherited and not self._guard.commander.holds_itself, False
        self._last_sent = Float64MultiArray()
        self._heartbeat = self.create_publisher(Float64MultiArray, HEARTBEAT_TOPIC, OUTPUT_QOS)
        self._beaten = 0.0
        self._status = self.create_publisher(DiagnosticStatus, STATUS_TOPIC, OUTPUT_QOS)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", OUTPUT_QOS)

    def start(self) -> None:
        steady = RosClock(clock_type=ClockType.STEADY_TIME)
        self.create_subscription(Float64MultiArray, GUARDED_TOPIC, self._take_guarded, INPUT_QOS)
        self.create_timer(self._guard.period, self._tick, clock=steady)
        self.create_timer(REPORT_PERIOD, self._report, clock=steady)
        if self._owes_stop:
            self.create_timer(ALARM_PERIOD, self._raise_alarm, clock=steady)
        gc.freeze()  # keeps full collections short

    def close(self) -> None:
        if self._guard.close(self._spin_for) and not self._objection():
            self._fallback.left_safe()
        self._output.close()

    def _spin_for(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while self.executor and (left := until - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def _take_guarded(self, message: Float64MultiArray) -> None:
        self._guard.take(" ".join(each.label for each in message.layout.dim), message.data)

    def _send(self, command: Command) -> None:
        if not self._objection():  # a position that is read as a torque is no stop
            self._fallback.engage()
            self._output.send(command)
            self._owes_stop = self._alarmed = False
            self._last_sent.data = to_doubles(command.ctrl)
            self._beat(MOTION if command.ahead else [])

    def _objection(self) -> str:
        """Return why nothing may be sent, not even a stop."""
        claimed = self._arbitration.claim()
        return self._arbitration.rival or self._check.objection or ("" if claimed else "listening for another guard")

    def _refusing(self) -> bool:
        return bool(self._check.refused or self._arbitration.rival)

    def _beat(self, label: list[MultiArrayDimension]) -> None:
        self._beaten, self._last_sent.layout.dim = time.monotonic(), label
        self._heartbeat.publish(self._last_sent)

    def _raise_alarm(self) -> None:
        if self._owes_stop:
            self._alarmed = True
            self.get_logger().error(self._describe()[1])

    def _tick(self) -> None:
        guard = self._guard
        if self._objection() and not guard.reason:
            guard.trip(self._objection())
        guard.tick()
        if self._refusing():
            self._last_sent.data = []  # the planner must not send there either
        # Until a new guard can send the stop, it leaves that to the planner.
        able = self._refusing() or not (self._objection() or self._owes_stop or guard.token == NO_TOKEN)
        if able and time.monotonic() - self._beaten > guard.period:
            self._beat([])
        if (news := (self._describe()[1], guard.token)) != self._announced:
            if news[0] != self._announced[0] and not self._alarmed:
                self.get_logger().info(news[0])
            self._announced = news
            self._report()

    def _describe(self) -> tuple[str, str]:
        """Return the mode, and the same with its reason."""
        guard = self._guard
        if self._objection():
            mode, reason = "refusing" if self._refusing() else "waiting", self._objection()
        elif guard.token == NO_TOKEN:
            mode, reason = "waiting", f"no state yet for {', '.join(self._state.missing())}"
        else:
            mode, reason = "stopped" if guard.reason else "relaying", guard.reason
        if self._alarmed:
            reason = f"{reason}; {ALARM}"
        return mode, f"{mode}: {reason}" if reason else mode

    def _report(self) -> None:
        mode, message = self._describe()
        if mode == "relaying":
            level = DiagnosticStatus.OK
        else:
            level = DiagnosticStatus.ERROR if self._guard.engaged or mode == "refusing" else DiagnosticStatus.WARN
        token = NO_TOKEN if self._objection() else self._guard.token
        values = [KeyValue(key="guard", value=mode), KeyValue(key="token", value=str(token))]
        status = DiagnosticStatus(level=level, name=self.get_fully_qualified_name(), message=message, values=values)
        self._status.publish(status)
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
