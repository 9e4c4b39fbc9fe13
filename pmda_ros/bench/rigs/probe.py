"""A node that starts other nodes in a private domain, watches them and calls them, for tests and benchmarks."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from pmda_ros.ros.common.settings import PLANNER_NODE, SIMULATION_NAMESPACE
from pmda_ros.ros.domain import private_domain
from pmda_ros.ros.processes import start_node

PATIENCE = 240  # seconds, enough to compile; only a failure waits this long
DEPTH = 1000


class Probe:
    def __init__(self, context: Context, folder: Path, environment: dict[str, str], resources: ExitStack) -> None:
        self.node = rclpy.create_node("probe", namespace=SIMULATION_NAMESPACE, context=context)
        resources.callback(self.node.destroy_node)
        self.reports: list[dict[str, str]] = []  # all but the guard's
        self.guard_report: dict[str, str] = {}  # its latest
        self.environment = environment | {"TMPDIR": str(folder)}  # a killed guard leaves its flag file there
        self._folder, self._resources = folder, resources
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._goal_publisher = self.node.create_publisher(PoseStamped, f"{PLANNER_NODE}/goal", DEPTH)
        for topic in ("diagnostics", "/diagnostics"):  # a simulation's, and a real robot's
            self.node.create_subscription(DiagnosticArray, topic, self._take_report, DEPTH)

    def start(self, executable: str, **parameters: Any) -> subprocess.Popen[bytes]:
        return self._resources.enter_context(start_node(executable, parameters, self._folder, self.environment))

    def wait_for(self, condition: Callable[[], Any]) -> None:
        give_up = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > give_up:
                raise TimeoutError(f"gave up; the last reports were {self.reports[-1:]} and {self.guard_report}")
            self._executor.spin_once(0.1)

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() >= until)

    def more(self, messages: list[Any], count: int) -> list[Any]:
        """Wait for that many new messages in one of the lists, and return them."""
        start = len(messages)
        self.wait_for(lambda: len(messages) >= start + count)
        return messages[start:]

    def wait_for_report(self, **expected: str) -> dict[str, str]:
        start = len(self.reports)
        self.wait_for(lambda: len(self.reports) > start and expected.items() <= self.reports[-1].items())
        return self.reports[-1]

    def wait_for_guard(self, mode: str) -> str:
        self.guard_report = {}
        self.wait_for(lambda: self.guard_report.get("guard") == mode)
        return self.guard_report["message"]

    def trigger(self, service: str) -> Any:
        return self._call(Trigger, service, Trigger.Request())

    def send_goal(self, frame: str, position: Sequence[float]) -> None:
        goal = PoseStamped()
        goal.header.frame_id = frame
        goal.pose.position.x, goal.pose.position.y, goal.pose.position.z = position
        self.wait_for(self._goal_publisher.get_subscription_count)
        self._goal_publisher.publish(goal)

    def _call(self, kind: type, service: str, request: Any) -> Any:
        client = next((each for each in self.node.clients if each.srv_name == service), None)
        client = client or self.node.create_client(kind, service)
        self.wait_for(client.service_is_ready)
        future = client.call_async(request)
        self.wait_for(future.done)
        return future.result()

    def _take_report(self, message: DiagnosticArray) -> None:
        for status in message.status:
            report = {"message": status.message} | {pair.key: pair.value for pair in status.values}
            if "token" in report:
                self.guard_report = report
            else:
                self.reports.append(report)


@contextmanager
def start_probe[AnyOnlooker: Probe](
    kind: Callable[..., AnyOnlooker], folder: Path, **options: Any
) -> Iterator[AnyOnlooker]:
    with private_domain() as environment, patch.dict(os.environ, environment, clear=True), ExitStack() as resources:
        context = Context()
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context)
        resources.callback(context.shutdown)
        yield kind(context, folder, environment, resources, **options)
