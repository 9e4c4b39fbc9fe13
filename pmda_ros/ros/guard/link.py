"""The planner's end of the link to the guard."""

import secrets
from typing import NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from pmda_ros.commands.command import Command
from pmda_ros.commands.interfaces import INTERFACES
from pmda_ros.commands.trajectory import SAMPLE_TIMES
from pmda_ros.estimation.state import RobotState
from pmda_ros.robot.robot import Robot
from pmda_ros.ros.common.topics import INPUT_QOS, OUTPUT_QOS, to_doubles
from pmda_ros.safety.guarded_command import NO_TOKEN, GuardedCommand, signature

GUARD_NODE = "pmda_guard"
GUARDED_TOPIC = f"{GUARD_NODE}/orders"
STATUS_TOPIC = f"{GUARD_NODE}/status"
HEARTBEAT_TOPIC = f"{GUARD_NODE}/heartbeat"  # the last ctrl sent, from a guard that is able to send the stop
LISTENING_PERIOD = 0.02  # seconds


class Heard(NamedTuple):
    token: int
    message: str


class GuardLink:
    """An output. The guard passes only commands that carry its present token, and draws a new one at each stop."""

    def __init__(self, node: Node, robot: Robot, interface: str, state: RobotState, timeout: float) -> None:
        self._node, self._state, self._timeout = node, state, timeout
        self.relayed: np.ndarray | None = None  # by the last heartbeat
        self._silence, self._controls = 0.0, robot.model.nu
        self._steps = len(SAMPLE_TIMES) - 1 if INTERFACES[interface].looks_ahead else 1
        self._sender, self._token = secrets.randbits(48), NO_TOKEN
        self._heard = Heard(NO_TOKEN, "is it running?")
        self._message = Float64MultiArray()
        self._message.layout.dim = [MultiArrayDimension(label=signature(robot.actuators))]
        self._publisher = node.create_publisher(Float64MultiArray, GUARDED_TOPIC, OUTPUT_QOS)
        self._subscriptions = [
            node.create_subscription(DiagnosticStatus, STATUS_TOPIC, self._take_status, INPUT_QOS),
            node.create_subscription(Float64MultiArray, HEARTBEAT_TOPIC, self._take_heartbeat, INPUT_QOS),
        ]
        self._timer = node.create_timer(LISTENING_PERIOD, self._listen, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._beating = False

    @property
    def silent(self) -> bool:
        return self._silence >= self._timeout

    def arm(self) -> None:
        """Take the guard's present token. Only activation and ~/resume may call this."""
        self._token = self._heard.token

    def waiting(self) -> str | None:
        """Return why commands cannot pass yet. This ends by itself."""
        ready = self._token != NO_TOKEN and self._beating
        return None if ready else f"the guard is not ready: {self._heard.message}"

    def fault(self) -> str | None:
        """Return why commands will not pass until arm() is called."""
        token, heard = self._token, self._heard
        if self.waiting():
            return None
        if heard.token != token:
            return f"the guard is {heard.message}"
        return "the guard is silent" if self.silent else None

    def send(self, command: Command | None) -> None:
        if self._token != NO_TOKEN:
            guarded = GuardedCommand.of(command, self._token, self._sender, self._state, self._steps)
            self._message.data = to_doubles(guarded.pack())
            self._publisher.publish(self._message)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._node.destroy_publisher(self._publisher)

    def _listen(self) -> None:
        """Silence is counted by the thread that would hear the guard, so a hold-up of this process adds none."""
        self._silence += LISTENING_PERIOD

    def _take_heartbeat(self, message: Float64MultiArray) -> None:
        sound = len(message.data) == self._controls and np.isfinite(message.data).all()
        self.relayed, self._silence, self._beating = np.array(message.data) if sound else None, 0.0, True

    def _take_status(self, status: DiagnosticStatus) -> None:
        token = next((int(pair.value) for pair in status.values if pair.key == "token"), NO_TOKEN)
        self._heard = Heard(token, status.message)
        if self._token == NO_TOKEN:
            self.arm()
