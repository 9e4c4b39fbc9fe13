"""Reads the parameters of whatever takes the commands, without ever waiting for it."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from pmda_ros.commands.command import CommandMap
from pmda_ros.commands.controller_match import PARAMETERS, echoes_commands, mismatch
from pmda_ros.commands.interfaces import INTERFACES, choose_interface
from pmda_ros.robot.robot import Robot
from pmda_ros.ros.common.topics import command_topic, with_successor
from pmda_ros.ros.interfaces.base import implementation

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

    def __init__(self, node: Node, interface: str, robot: Robot, commands: CommandMap, controller: str) -> None:
        self._node, self._interface, self._robot, self._commands = node, interface, robot, commands
        topic = command_topic(node, interface, controller)
        topics = with_successor(implementation(interface).Sender.topics(node, topic, commands)[0])
        names = [controller, *(each.rpartition("/")[0] for each in topics[1:])]
        # Topics, each with the node that must subscribe to it. The first that has a subscriber counts.
        self._choices = [
            (node.resolve_topic_name(topic), name and node.resolve_topic_name(name, only_expand=True))
            for topic, name in zip(topics, names, strict=True)
        ]
        self._topic, self._controller = self._choices[0]
        self._odometry = [node.resolve_topic_name(body.source.topic) for body in robot.bodies if body.source.odometry]
        self._types: dict[tuple[str, bytes], str] = {}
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
        self._types = self._subscriptions()
        for key in self._inquiries.keys() - self._types.keys():
            self._inquiries.pop(key).close()
            self._mismatches.pop(key, None)
        for key in self._types.keys() - self._inquiries.keys():
            self._inquiries[key] = Inquiry(self._node, key[0])
        refusals = []
        for key, inquiry in self._inquiries.items():
            inquiry.ask()
            if wrong := self._fault_of(key, inquiry.parameters):
                refusals.append(f"the controller {key[0]} {wrong}")
        awaited = "" if self._passed else self._awaited()
        self._passed = not (refusals or awaited)
        self.refused = bool(refusals)
        self.objection = refusals[0] if refusals else awaited

    def _subscriptions(self) -> dict[tuple[str, bytes], str]:
        """Return their types, on the topic that the commands go to."""
        for choice in self._choices:
            if found := self._node.get_subscriptions_info_by_topic(choice[0]):
                self._topic, self._controller = choice
                return {
                    (_node_of(each), bytes(each.endpoint_gid)): each.topic_type
                    for each in found
                    if each.node_name != UNKNOWN_NODE
                }
        self._topic, self._controller = self._choices[0]
        return {}

    def _fault_of(self, key: tuple[str, bytes], parameters: dict[str, Any] | None) -> str:
        name = key[0]
        if parameters is not None:
            if key not in self._mismatches:
                self._mismatches[key] = mismatch(parameters, self._interface, self._robot, self._commands)
            if self._mismatches[key]:
                return self._mismatches[key]
            if (echo := echoes_commands(parameters)) and self._gives_odometry(name):
                return echo
        is_controller = name == self._controller or (not self._controller and "wheel_radius" in (parameters or {}))
        return self._wrong_type(key) if is_controller and name not in self._receivers() else ""

    def _gives_odometry(self, name: str) -> bool:
        publishers = (each for topic in self._odometry for each in self._node.get_publishers_info_by_topic(topic))
        return f"{name}/odom" in self._odometry or name in map(_node_of, publishers)

    def _receivers(self) -> set[str]:
        """Return the nodes that get the commands. The middleware gives nothing to a subscriber of another type."""
        return {name for (name, _), kind in self._types.items() if kind == INTERFACES[self._interface].message}

    def _wrong_type(self, key: tuple[str, bytes]) -> str:
        sent = INTERFACES[self._interface].message
        return f"takes {self._types[key]} on {self._topic}, but command_interface {self._interface} sends {sent}"

    def _awaited(self) -> str:
        receivers = self._receivers()
        if not any(self._controller in ("", name) for name in receivers):
            others = "".join(f"; {key[0]} {self._wrong_type(key)}" for key in self._types if key[0] not in receivers)
            successor = "".join(f", or {name} to {topic}" for topic, name in self._choices[1:])
            topic, name = self._choices[0]
            return f"{name or 'a controller'} has yet to subscribe to {topic}{successor}{others}"
        for (name, _), inquiry in self._inquiries.items():
            if inquiry.parameters is None and (name == self._controller or time.monotonic() < inquiry.began + PATIENCE):
                return f"reading the parameters of {name}"
        return ""


def _node_of(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def check_controller(
    node: Node, interface: str, robot: Robot, commands: CommandMap, controller: str = ""
) -> ControllerCheck:
    return ControllerCheck(node, choose_interface(interface, robot), robot, commands, controller)
