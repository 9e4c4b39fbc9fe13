"""The planner's end of the link to the guard."""

import secrets
import time
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from pmda_ros.control.commands import Command
from pmda_ros.control.guard_orders import NO_TICKET, Order, sample, signature
from pmda_ros.control.trajectory import SAMPLE_TIMES, STEP
from pmda_ros.ros.topics import INPUT_QOS, OUTPUT_QOS, to_doubles
from pmda_ros.tasks.task import Task

GUARD_NODE = "pmda_guard"
ORDER_TOPIC = f"{GUARD_NODE}/orders"
STATUS_TOPIC = f"{GUARD_NODE}/status"
LONGEST_SILENCE = 0.5  # seconds without the guard's status, after which it counts as gone


class Heard(NamedTuple):
    ticket: int
    message: str
    arrived: float  # steady clock


class GuardLink:
    """An output. The guard passes only commands that carry its present ticket, and draws a new one at each stop."""

    def __init__(self, node: Node, task: Task, interface: str) -> None:
        self._node = node
        self._steps = len(SAMPLE_TIMES) - 1 if interface == "trajectory" else 1
        self._sender, self._ticket = secrets.randbits(48), NO_TICKET
        self._heard = Heard(NO_TICKET, "is it running?", 0.0)
        self._message = Float64MultiArray()
        self._message.layout.dim = [MultiArrayDimension(label=signature(task.actuators))]
        self._publisher = node.create_publisher(Float64MultiArray, ORDER_TOPIC, OUTPUT_QOS)
        self._subscription = node.create_subscription(DiagnosticStatus, STATUS_TOPIC, self._take_status, INPUT_QOS)

    def arm(self) -> None:
        """Take the guard's present ticket. Only activation and ~/resume may call this."""
        self._ticket = self._heard.ticket

    def waiting(self) -> str | None:
        """Return why commands cannot pass yet. This ends by itself."""
        return f"the guard is not ready: {self._heard.message}" if self._ticket == NO_TICKET else None

    def fault(self) -> str | None:
        """Return why commands will not pass until arm() is called."""
        ticket, heard = self._ticket, self._heard
        if ticket == NO_TICKET:
            return None
        if heard.ticket != ticket:
            return f"the guard is {heard.message}"
        return "the guard is silent" if time.monotonic() - heard.arrived > LONGEST_SILENCE else None

    def send(self, command: Command) -> None:
        if self._ticket != NO_TICKET:
            order = Order(self._ticket, self._sender, time.time(), STEP, sample(command, STEP, self._steps))
            self._message.data = to_doubles(order.pack())
            self._publisher.publish(self._message)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)
        self._node.destroy_publisher(self._publisher)

    def _take_status(self, status: DiagnosticStatus) -> None:
        ticket = next((int(pair.value) for pair in status.values if pair.key == "ticket"), NO_TICKET)
        self._heard = Heard(ticket, status.message, time.monotonic())
        if self._ticket == NO_TICKET:
            self.arm()
