"""The robot's state, assembled from the newest reading of each joint and observed body."""

import math
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

import mujoco

from pmda_ros.control.clocks import Clock
from pmda_ros.control.poses import IDENTITY, Motion, Pose, Twist, update_motions
from pmda_ros.physics.names import is_scalar_joint, joint_names, joint_span
from pmda_ros.tasks.bodies import ObservedBody
from pmda_ros.tasks.task import Task


def measured_joints(model: mujoco.MjModel) -> dict[str, int]:
    """Return the ids of the joints that JointState carries, the hinges and slides, by name."""
    return {name: joint for joint, name in enumerate(joint_names(model)) if is_scalar_joint(model, joint)}


class Source(NamedTuple):
    """A joint or an observed body."""

    name: str
    body: int  # the body that it moves
    timeout: float


class Arrival(NamedTuple):
    time: float  # when it was measured, on the plans' clock
    arrived: float  # steady clock
    uptime: float  # of the plans' clock, on arrival
    resets: int  # of the plans' clock, on arrival


class Reading(NamedTuple):
    arrival: Arrival
    value: tuple[float, float] | Motion | None  # a joint's is its position and velocity


NO_READING = Reading(Arrival(-math.inf, -math.inf, -math.inf, -1), None)


class RobotState:
    """One thread updates; the readings are replaced whole, so any thread may read."""

    def __init__(self, task: Task, clock: Clock, timeout: float) -> None:
        self.clock = clock
        self.timeout = timeout
        model, joints = task.model, measured_joints(task.model)
        self._bodies = task.bodies
        # The joints come first, then the bodies.
        self._sources = [Source(name, model.jnt_bodyid[joint], timeout) for name, joint in joints.items()]
        self._sources += [Source(body.name, body.id, self.timeout_of(body)) for body in task.bodies]
        self._joint_index = {name: index for index, name in enumerate(joints)}
        self._addresses = [(model.jnt_qposadr[joint], model.jnt_dofadr[joint]) for joint in joints.values()]
        self._readings = [NO_READING] * len(self._sources)

    def timeout_of(self, body: ObservedBody) -> float:
        return body.source.timeout or self.timeout

    def arrival(self, stamp: float, timeout: float) -> Arrival:
        """Date a message that arrives now."""
        clock = self.clock
        return Arrival(clock.time_of(stamp, timeout), time.monotonic(), clock.uptime(), clock.resets)

    def update(
        self, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float], stamp: float
    ) -> None:
        """Take one message. A joint that the model lacks, or without finite position and velocity, is skipped."""
        arrival, readings = self.arrival(stamp, self.timeout), self._readings.copy()
        for name, position, velocity in zip(names, positions, velocities, strict=False):
            if name in self._joint_index and math.isfinite(position) and math.isfinite(velocity):
                readings[self._joint_index[name]] = Reading(arrival, (position, velocity))
        self._readings = readings

    def update_body(self, body: ObservedBody, motion: Motion, arrival: Arrival) -> None:
        readings = self._readings.copy()
        readings[len(self._addresses) + self._bodies.index(body)] = Reading(arrival, motion)
        self._readings = readings

    def missing(self) -> list[str]:
        """Return the sources that have had no reading since the clock last started."""
        return [source.name for source, arrival in self._arrivals() if arrival.resets != self.clock.resets]

    def stale(self) -> list[str]:
        """Return the sources whose reading arrived longer ago than their timeout."""
        return [source.name for source, _ in self._overdue()]

    def unknown(self, bodies: Collection[int]) -> list[str]:
        """Return the missing or stale sources among those that move these bodies."""
        lacking = {*self.missing(), *self.stale()}
        return [source.name for source in self._sources if source.body in bodies and source.name in lacking]

    def age(self) -> float:
        """Return the seconds since the stalest source's reading arrived."""
        return time.monotonic() - min(arrival.arrived for _, arrival in self._arrivals())

    def body_ages(self) -> dict[str, float]:
        now = time.monotonic()
        return {source.name: now - arrival.arrived for source, arrival in self._arrivals()[len(self._addresses) :]}

    def paused(self) -> bool:
        """Tell a paused simulator, whose clock fell silent with its state, from a source that failed."""
        return all(
            self.clock.uptime() - arrival.uptime < source.timeout - min(source.timeout, self.timeout) / 2
            for source, arrival in self._overdue()
        )

    def write(self, data: mujoco.MjData) -> None:
        """Fill in the time and what has been measured. Older readings are carried on to the time of the newest."""
        readings, joints = self._readings, len(self._addresses)
        current = [(index, each) for index, each in enumerate(readings) if each.arrival.resets == self.clock.resets]
        data.time = newest = max((reading.arrival.time for _, reading in current), default=0.0)
        qpos, qvel = data.qpos, data.qvel
        for index, (arrival, value) in current:
            behind = min(newest - arrival.time, self._sources[index].timeout)
            if isinstance(value, Motion):
                _write_body(data, self._bodies[index - joints], value.pose_after(behind), value.twist)
            elif value:
                (position, velocity), (qpos_at, qvel_at) = value, self._addresses[index]
                qpos[qpos_at], qvel[qvel_at] = position + velocity * behind, velocity

    def _arrivals(self) -> list[tuple[Source, Arrival]]:
        return [(source, reading.arrival) for source, reading in zip(self._sources, self._readings, strict=True)]

    def _overdue(self) -> list[tuple[Source, Arrival]]:
        now = time.monotonic()
        return [(source, arrival) for source, arrival in self._arrivals() if now - arrival.arrived > source.timeout]


def _write_body(data: mujoco.MjData, body: ObservedBody, pose: Pose, twist: Twist) -> None:
    """Whatever carries the body must have been written already."""
    model = data.model
    if body.kind == "mocap":
        data.mocap_pos[model.body_mocapid[body.id]], data.mocap_quat[model.body_mocapid[body.id]] = pose
        return
    qpos, qvel = joint_span(model, body.joint, "qpos"), joint_span(model, body.joint, "qvel")
    # MuJoCo has a free joint's linear velocity in the world's axes, and any angular velocity in the body's.
    if body.kind == "free":
        data.qpos[qpos] = [*pose.position, *pose.quaternion]
        data.qvel[qvel] = [*twist.linear, *pose.inverse().rotate(twist.angular)]
        return
    # A ball joint accounts for what is left once the body has moved with everything that carries it.
    data.qpos[qpos], data.qvel[qvel] = IDENTITY.quaternion, 0.0
    update_motions(data)
    carried = Motion.of_body(data, body.id)
    data.qpos[qpos] = carried.pose.inverse().times(pose).quaternion
    data.qvel[qvel] = pose.inverse().rotate(twist.angular - carried.twist.angular)
