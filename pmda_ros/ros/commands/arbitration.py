"""One commander for each controller: whoever came first keeps it."""

import math
import os
import socket
import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from pmda_ros.ros.common.topics import INPUT_QOS, OUTPUT_QOS

CLAIM_PERIOD = 0.1  # seconds
LAPSE = 0.5  # seconds after which a claim that is not renewed has ended; a newcomer listens for as long
BIDDING, COMMANDING = "bidding", "commanding"


class Arbitration:
    """Claims are announced, since an idle or dead publisher stays on the command topic without commanding."""

    def __init__(self, node: Node, command_topic: str) -> None:
        self._node, self._commanded = node, node.resolve_topic_name(command_topic)
        self._topic = f"{self._commanded}/_claims"
        process = f"process {os.getpid()} on {socket.gethostname()}"
        self._own = DiagnosticStatus(name=node.get_fully_qualified_name(), hardware_id=process, message=BIDDING)
        self._rivals: dict[str, tuple[DiagnosticStatus, float]] = {}  # by process, with the time of arrival
        self._wanted, self._bidding_since = -LAPSE, time.monotonic()
        self._publisher = node.create_publisher(DiagnosticStatus, self._topic, OUTPUT_QOS)
        self._subscription = node.create_subscription(DiagnosticStatus, self._topic, self._take, INPUT_QOS)
        self._timer = node.create_timer(CLAIM_PERIOD, self._renew, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.rival = ""  # who commands instead

    def claim(self) -> bool:
        """Tell whether commands may be sent. The claim lasts for as long as this is called, from any thread."""
        self._wanted = time.monotonic()
        return self._own.message == COMMANDING

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)
        self._node.destroy_publisher(self._publisher)

    def _take(self, claim: DiagnosticStatus) -> None:
        if claim.hardware_id != self._own.hardware_id:
            self._rivals[claim.hardware_id] = claim, time.monotonic()

    def _renew(self) -> None:
        now, own = time.monotonic(), self._own
        self._rivals = {process: heard for process, heard in self._rivals.items() if now - heard[1] < LAPSE}
        first = max([own, *(claim for claim, _ in self._rivals.values())], key=_precedence)
        self.rival = "" if first is own else f"{first.name} ({first.hardware_id}) already commands {self._commanded}"
        if now - self._wanted > LAPSE:
            own.message, own.values, self._bidding_since = BIDDING, [], now
            return
        own.values = own.values or [KeyValue(key="since", value=str(time.time()))]
        if self.rival:
            own.message, own.values = BIDDING, []
        elif now - self._bidding_since > LAPSE:
            own.message = COMMANDING
        self._publisher.publish(own)


def _precedence(claim: DiagnosticStatus) -> tuple[bool, float, str]:
    """One that commands beats one that bids. Then the older does, as discovery may outlast a newcomer's listening."""
    since = next((float(pair.value) for pair in claim.values if pair.key == "since"), math.inf)
    return claim.message == COMMANDING, -since, claim.hardware_id
