"""The lifecycle node around the real-time loop."""

import gc
import traceback
from collections.abc import Callable
from contextlib import ExitStack

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import ParameterEvent, SetParametersResult
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from pmda_ros.errors import InputError
from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.state import RobotState
from pmda_ros.mpc.controller import Controller
from pmda_ros.ros.common.bodies import BodyInput
from pmda_ros.ros.common.clocks import plan_clock
from pmda_ros.ros.common.executor import wait_and_take
from pmda_ros.ros.common.geometry import read_pose, tf_lookup
from pmda_ros.ros.common.joint_states import JointStateInput
from pmda_ros.ros.common.parameters import declare, declare_table
from pmda_ros.ros.common.rclpy_internals import given_parameters
from pmda_ros.ros.common.refusals import Refusals
from pmda_ros.ros.common.settings import PLANNER_NODE, from_parameter
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.common.topics import GOAL_QOS, LATCHED_QOS, OBJECTIVE_TOPIC, OUTPUT_QOS
from pmda_ros.ros.planner.command_channel import open_channel
from pmda_ros.ros.planner.diagnostics import REPORT_PERIOD, Reporter
from pmda_ros.ros.planner.markers import MarkerOutput
from pmda_ros.ros.planner.setup import LIVE_SETTINGS, PlannerSetup
from pmda_ros.runtime.control_loop import ControlLoop
from pmda_ros.runtime.goals import goal_target
from pmda_ros.runtime.precompile import load_all
from pmda_ros.runtime.supervisor import Mode, Status
from pmda_ros.runtime.threads import LoopThreads
from pmda_ros.tasks.objective import Objective


class PlannerNode(LifecycleNode):
    def __init__(self, exit_request: ExitRequest) -> None:
        super().__init__(PLANNER_NODE)
        self._exit_request = exit_request
        self._setup = PlannerSetup.from_parameters(given_parameters(self))
        task = self._setup.task
        self._objective = Objective(task)
        self._objective_output = self.create_publisher(ParameterEvent, f"~/{OBJECTIVE_TOPIC}", LATCHED_QOS)
        self._state = RobotState(task.robot, plan_clock(self), self._setup.settings.state_timeout)
        lookup = tf_lookup(self) if task.spec.goal or task.robot.bodies else None
        self._frames = Frames(task.robot, self._state, lookup, self.get_namespace())
        self._refusals = Refusals(lambda reason: self.get_logger().warning(reason))
        self._resources = ExitStack()  # what configuring made
        self._controller: Controller | None = None
        self._threads: LoopThreads | None = None
        self._was_stopped = False
        self._failure: Exception | None = None
        self._declare_parameters()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", OUTPUT_QOS)
        self.create_timer(REPORT_PERIOD, self._report, clock=RosClock(clock_type=ClockType.STEADY_TIME))
        self.create_subscription(PoseStamped, "~/goal", self._take_goal, GOAL_QOS)
        self.create_service(Trigger, "~/stop", self._stop)
        self.create_service(Trigger, "~/resume", self._resume)
        self.create_service(Trigger, "~/start", self._start)

    @property
    def _loop(self) -> ControlLoop | None:
        return self._threads.loop if self._threads else None

    def start(self) -> None:
        if not self._setup.settings.autostart:
            self.get_logger().info("waiting to be configured and activated, as autostart is false")
            return
        for trigger in (self.trigger_configure, self.trigger_activate):
            trigger()
            if self._failure:
                raise self._failure

    def close(self) -> None:
        self._release()

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._configure)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._activate)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._deactivate)

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._release)

    on_shutdown = on_error = on_cleanup

    def _transition(self, work: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            work()
        except Exception as failure:  # rclpy would swallow it without a word
            self._failure = failure
            if self.executor:  # during start(), the failure ends the process with its own message
                self.get_logger().error(str(failure) if isinstance(failure, InputError) else traceback.format_exc())
            return TransitionCallbackReturn.ERROR
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        task, settings = self._setup.task, self._setup.settings
        with self._exit_request.interrupting():
            load_all(lambda progress: self.get_logger().info(progress))
            threads = settings.threads or None
            controller = Controller(task, self._setup.planner, settings.seed, threads, objective=self._objective)
            self._controller = self._resources.enter_context(controller)
            self._reporter = Reporter(task, self._state, controller)
        self._channel = open_channel(self, self._setup, self._state)
        if self._channel:
            self._resources.callback(self._channel.close)
        self._resources.callback(JointStateInput(self, self._state).close)
        for body in task.robot.bodies:
            observer = BodyObserver(task.robot, body, self._state, self._frames)
            self._resources.callback(BodyInput(self, body, observer, self._refusals).close)
        self._markers = MarkerOutput(self, task, self._state)
        self._resources.callback(self._markers.close)
        gc.freeze()  # a full collection over the compiler's objects would outlast several periods

    def _activate(self) -> None:
        assert self._controller is not None
        setup, settings = self._setup, self._setup.loop._replace(was_stopped=self._was_stopped)
        loop = ControlLoop(
            setup.task, self._controller, self._state, setup.budget, settings, self._channel, self._announce
        )
        self._threads = LoopThreads(loop, setup.task.spec.period, settings.command_period)

    def _deactivate(self) -> None:
        threads, self._threads = self._threads, None
        if threads:
            self._was_stopped = threads.loop.halted
            threads.close(lambda seconds: wait_and_take(self.subscriptions, seconds))

    def _release(self) -> None:
        self._deactivate()
        self._controller = None
        self._resources.close()

    def _declare_parameters(self) -> None:
        setup = self._setup
        resolved = {
            "planner": setup.planner,
            "deadline": setup.budget.deadline,
            "command_interface": setup.interface,
            "command_joints": setup.commands.names,
        }
        declare_table(self, setup.settings, resolved, LIVE_SETTINGS)
        for name, value in self._objective.parameters().items():
            declare(self, name, value, description="As in the task file; it may change while running")
        self.add_on_set_parameters_callback(self._change_parameters)

    def _change_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {each.name: from_parameter(each.value) for each in parameters}
        costs = {name: value for name, value in values.items() if name.startswith("costs.")}
        try:
            setup = self._setup.changed(values)
            self._objective.set_parameters(costs)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._setup = setup
        if self._loop:
            self._loop.budget = setup.budget
        if self._controller and self._controller.planner != setup.planner:
            self._controller.set_planner(setup.planner)
        if costs:
            self._publish_objective()
        return SetParametersResult(successful=True)

    def _publish_objective(self) -> None:
        values = self._objective.parameters()
        changed = [Parameter(name, value=values[name]).to_parameter_msg() for name in self._objective.changes]
        self._objective_output.publish(ParameterEvent(node=self.get_fully_qualified_name(), changed_parameters=changed))

    def _take_goal(self, message: PoseStamped) -> None:
        task, pose = self._setup.task, read_pose(message.pose.position, message.pose.orientation)
        with self._refusals.watching("goal"):
            target = goal_target(task, self._frames, message.header.frame_id, pose)
            # By way of the parameter, so that it shows the objective.
            result = self.set_parameters_atomically([Parameter(f"costs.{task.spec.goal}.target", value=target)])
            if not result.successful:
                raise InputError(result.reason)
            if self._loop:
                self._loop.start()

    def _stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return self._serve(lambda loop: loop.stop("~/stop was called"), response)

    def _resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return self._serve(ControlLoop.resume, response)

    def _start(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return self._serve(ControlLoop.start, response)

    def _serve(self, request: Callable[[ControlLoop], str | None], response: Trigger.Response) -> Trigger.Response:
        """The request returns why it is refused, or nothing."""
        response.message = (request(self._loop) or "") if self._loop else "the node is not active"
        response.success = not response.message
        return response

    def _announce(self, status: Status) -> None:
        if status.mode is Mode.STOPPED:
            self.get_logger().error(f"stopped until ~/resume is called: {status.reason}")
        elif status.mode is Mode.WAITING:
            self.get_logger().info(f"waiting: {status.reason}")
        else:
            dry = " as a dry run: nothing is commanded" if self._setup.settings.dry_run else ""
            self.get_logger().info(f"running {self._setup.task.name} with {self._setup.planner}{dry}")

    def _report(self) -> None:
        if self._threads:
            status = self._reporter.report(self._threads, self._setup)
        else:
            status = DiagnosticStatus(level=DiagnosticStatus.WARN, message="not active")
        status.name, status.hardware_id = self.get_fully_qualified_name(), self._setup.task.name
        status.values += [KeyValue(key=f"refused.{key}", value=why) for key, why in self._refusals.reasons.items()]
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
        if self._controller:
            self._markers.publish(self._loop, self._objective.goal_point())
