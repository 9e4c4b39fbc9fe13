"""A simulated arm behind a real planner and guard, with a switch for each way in which it can fail."""

import time
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from pmda_ros.bench.rigs.probe import DEPTH, Probe
from pmda_ros.bench.rigs.reading_faults import Driver, JointReading
from pmda_ros.ros.common.settings import PLANNER_NODE
from pmda_ros.ros.common.topics import OUTPUT_QOS, STATE_TOPIC, command_topic, to_doubles, to_stamp
from pmda_ros.ros.guard.link import HEARTBEAT_TOPIC
from pmda_ros.sim.plant import Plant, PlantSettings
from pmda_ros.tasks.task import load_task

TASK = "arm_reach"
ROBOTS: dict[str, dict[str, Any]] = {
    "position": {},
    "velocity": {"robot.command": "velocity"},
    "effort": {"robot.command": "effort", "robot.gravity_compensated": False, "robot.drive_watchdog": 1.0},
}
GOALS = np.array([[0.45, -0.3, 0.35], [-0.2, -0.5, 0.35]])  # the way between them is clear of the post
BRISK, AT_REST = 0.3, 0.02  # rad/s
LONGEST_STEP = 0.05  # seconds of physics at once, after a hold-up


class Sent(NamedTuple):
    time: float  # wall clock, when it was published
    values: tuple[float, ...]


class Rig(Probe):
    """The joints are shared among the state's `publishers`. The controller holds its last command for ever."""

    def __init__(self, *arguments: Any, quantity: str, state_rate: float, publishers: int, **parameters: Any) -> None:
        super().__init__(*arguments)
        self.task = load_task(TASK, ROBOTS[quantity])
        self.parameters = {"task": TASK, "autostart": True, "guarded": True, **ROBOTS[quantity], **parameters}
        self.plant = Plant(self.task, PlantSettings())
        self.commands: list[Sent] = []  # as the controller got them
        self.silent: set[int] = set()  # the publishers that send nothing
        self.driver, self.ignoring = Driver(), False
        self.state_sent = 0.0  # wall clock, of the last sound and complete state
        self.states_sent = 0
        self._motions: list[tuple[float, ...]] = []  # the commands that the guard has relayed from the planner
        self._advanced_at = time.monotonic()
        self._shares = np.array_split(np.arange(len(self.plant.joints)), publishers)
        self._publishers = [self.node.create_publisher(JointState, STATE_TOPIC, OUTPUT_QOS) for _ in self._shares]
        self._states = [JointState(name=[list(self.plant.joints)[joint] for joint in share]) for share in self._shares]
        topic = command_topic(self.node, "array", parameters.get("controller", ""))
        self.node.create_subscription(Float64MultiArray, topic, self._take_command, DEPTH)
        self.node.create_timer(1 / state_rate, self._publish_state)
        self.start_guard()
        self.start_planner()

    def start_guard(self) -> None:
        self.guard = self.start("guard", **self.parameters)

    def start_planner(self) -> None:
        self.planner = self.start("planner", **self.parameters)

    def resume(self) -> str:
        """Return why it is refused, or nothing."""
        return str(self.trigger(f"{PLANNER_NODE}/resume").message)

    def tool(self) -> np.ndarray:
        return np.array(self.plant.data.site("tool").xpos)

    def speed(self) -> float:
        return float(np.abs(self.plant.data.qvel).max())

    def send_far_goal(self) -> None:
        goal = GOALS[np.linalg.norm(GOALS - self.tool(), axis=1).argmax()]
        self.send_goal(self.task.spec.robot.world_frame, goal.tolist())

    def watch_heartbeat(self) -> None:
        self.node.create_subscription(Float64MultiArray, HEARTBEAT_TOPIC, self._take_heartbeat, DEPTH)

    def motions(self) -> list[bool]:
        """Tell, for each command, whether it is a motion command of the planner's. A stop may repeat the last one."""
        unused, is_motion = Counter(self._motions), []
        for command in self.commands:
            is_motion.append(unused[command.values] > 0)
            unused[command.values] -= 1
        return is_motion

    def forget(self) -> None:
        for messages in (self.commands, self._motions, self.reports):
            messages.clear()

    def _advance(self) -> None:
        before, self._advanced_at = self._advanced_at, time.monotonic()
        if self.ignoring:
            self.plant.data.qvel[:] = 0.0  # its brakes are on
        else:
            self.plant.advance(min(self._advanced_at - before, LONGEST_STEP))

    def _take_command(self, message: Float64MultiArray, info: dict[str, Any]) -> None:
        self._advance()
        self.commands.append(Sent(info["source_timestamp"] * 1e-9, tuple(message.data)))
        self.plant.command(message.data)

    def _take_heartbeat(self, message: Float64MultiArray) -> None:
        if message.layout.dim:
            self._motions.append(tuple(self.plant.commands.to_command(np.array(message.data)).tolist()))

    def _publish_state(self) -> None:
        self._advance()
        measured, now = self.plant.measure(), time.time()
        reading = self.driver.report(JointReading(now, measured.positions, measured.velocities))
        if not (self.silent or self.driver.fault):
            self.state_sent, self.states_sent = now, self.states_sent + 1
        for index, (state, share) in enumerate(zip(self._states, self._shares, strict=True)):
            if index not in self.silent:
                state.header.stamp = to_stamp(reading.stamp)
                state.position = to_doubles(reading.positions[share])
                state.velocity = to_doubles(reading.velocities[share])
                self._publishers[index].publish(state)
