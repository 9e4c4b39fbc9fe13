"""Reads the parameters of whatever takes the commands, without ever waiting for it."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from pmda_ros.control.commands import CommandMap
from pmda_ros.control.controller_match import PARAMETERS, mismatch
from pmda_ros.control.interfaces import choose_interface
from pmda_ros.ros.topics import command_topic, joint_topics
from pmda_ros.tasks.task import Task

POLL_PERIOD = 0.1
PATIENCE = 2.0  # seconds for an answer; then the question is put again, and an unnamed subscriber is not waited for
UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"  # the middleware has seen the subscription, but not yet its node


class Inquiry:
    """One subscriber's parameters. They are listed first, as rclcpp answers nothing if one name is undeclared."""

    def __init__(self, node: Node, name: str) -> None:
        self.parameters: dict[str, Any] | None = None
        self.began = time.monotonic()
        self._node, self._asked = node, -PATIENCE
        self._lister = node.create_client(ListParameters, f"{name}/list_parameters")
        self._getter = node.create_client(GetParameters, f"{name}/get_parameters")
        self._pending: tuple[Any, Any] | None = None  # the client, and its future

    def ask(self) -> None:
        due = self.parameters is None and time.monotonic() > self._asked + PATIENCE
        if due and self._lister.service_is_ready() and self._getter.service_is_ready():
            self._asked = time.monotonic()
            self._call(self._lister, ListParameters.Request(), self._take_names)

    def close(self) -> None:
        self._node.destroy_client(self._lister)
        self._node.destroy_client(self._getter)

    def _call(self, client: Any, request: Any, take: Any) -> None:
        if self._pending:
            self._pending[0].remove_pending_request(self._pending[1])
        self._pending = client, client.call_async(request)
        self._pending[1].add_done_callback(lambda future: take(future.result()))

    def _take_names(self, listing: ListParameters.Response) -> None:
        names = [name for name in PARAMETERS if name in listing.result.names]

        def take_values(response: GetParameters.Response) -> None:
            values = zip(names, map(parameter_value_to_python, response.values), strict=False)
            self.parameters = {name: value for name, value in values if isinstance(value, PARAMETERS[name])}

        if self._getter in self._node.clients:  # not closed meanwhile
            self._call(self._getter, GetParameters.Request(names=names), take_values)


class ControllerCheck:
    """`objection` says why nothing may be sent, and is empty otherwise. `refused` tells a mismatch from a wait.

    Each new subscriber is checked, so a controller that is loaded again is too. Only the start is waited for.
    """

    def __init__(self, node: Node, interface: str, task: Task, commands: CommandMap, controller: str) -> None:
        self._node, self._interface, self._task, self._commands = node, interface, task, commands
        topic = command_topic(node, interface, controller)
        self._topic = node.resolve_topic_name(
            joint_topics(node, topic, commands.names)[0] if interface == "per_joint" else topic
        )
        self._controller = controller and node.resolve_topic_name(controller, only_expand=True)
        self._inquiries: dict[tuple[str, bytes], Inquiry] = {}  # by node and subscription
        self._mismatches: dict[tuple[str, bytes], str] = {}
        self._passed = False
        self.objection, self.refused = self._awaited(), False
        self._timer = node.create_timer(POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for inquiry in self._inquiries.values():
            inquiry.close()

    def _poll(self) -> None:
        present = {
            (f"{each.node_namespace.rstrip('/')}/{each.node_name}", bytes(each.endpoint_gid))
            for each in self._node.get_subscriptions_info_by_topic(self._topic)
            if each.node_name != UNKNOWN_NODE
        }
        for key in self._inquiries.keys() - present:
            self._inquiries.pop(key).close()
            self._mismatches.pop(key, None)
        for key in present - self._inquiries.keys():
            self._inquiries[key] = Inquiry(self._node, key[0])
        for key, inquiry in self._inquiries.items():
            inquiry.ask()
            if inquiry.parameters is not None and key not in self._mismatches:
                self._mismatches[key] = mismatch(inquiry.parameters, self._interface, self._task, self._commands)
        refusals = [f"the controller {name} {wrong}" for (name, _), wrong in self._mismatches.items() if wrong]
        awaited = "" if self._passed else self._awaited()
        self._passed = not (refusals or awaited)
        self.refused = bool(refusals)
        self.objection = refusals[0] if refusals else awaited

    def _awaited(self) -> str:
        if not any(self._controller in ("", name) for name, _ in self._inquiries):
            return f"{self._controller or 'a controller'} has yet to subscribe to {self._topic}"
        for (name, _), inquiry in self._inquiries.items():
            if inquiry.parameters is None and (name == self._controller or time.monotonic() < inquiry.began + PATIENCE):
                return f"reading the parameters of {name}"
        return ""


def check_controller(
    node: Node, interface: str, task: Task, commands: CommandMap, controller: str = ""
) -> ControllerCheck:
    return ControllerCheck(node, choose_interface(interface, task), task, commands, controller)
