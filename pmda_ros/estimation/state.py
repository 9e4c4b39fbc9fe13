"""The state gate: the robot's state, from the newest believable reading of each joint and observed body."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.estimation.clocks import Clock
from pmda_ros.estimation.joint_gate import ZEROS, JointGate, JointMotion
from pmda_ros.estimation.poses import Motion
from pmda_ros.estimation.readings import (
    ANONYMOUS,
    LONGEST_DELAY,
    NEVER,
    Arrival,
    Lateness,
    PublisherArbiter,
    Sender,
    StampGate,
)
from pmda_ros.estimation.state_writing import write_body, write_followers
from pmda_ros.native.record import Matrix
from pmda_ros.physics.couplings import followers
from pmda_ros.physics.names import is_scalar_joint, joint_names
from pmda_ros.physics.rolling import find_wheels, roll, undercarriage
from pmda_ros.robot.bodies import ObservedBody
from pmda_ros.robot.robot import Robot

FROZEN = "its values are frozen in mid-motion, as joint_state_publisher relays them once the driver has gone"
LONGEST_UNSEEN = 0.5  # seconds for which motors are pushed before the tracking monitor finds their readings frozen


def measured_joints(model: mujoco.MjModel) -> dict[str, int]:
    """Return the ids of the joints that JointState carries, the hinges and slides, by name."""
    return {name: joint for joint, name in enumerate(joint_names(model)) if is_scalar_joint(model, joint)}


class StateSource(NamedTuple):
    """A joint or an observed body."""

    name: str
    body: int  # the body that it moves
    timeout: float
    needed: bool = True  # else its motion follows from the others' while it has no fresh reading


class Reading(NamedTuple):
    arrival: Arrival
    value: JointMotion | Motion | None
    invalid: bool = False  # a position that was not finite has come since
    ignored: str = ""  # why those that have come since do not count as new


NO_READING = Reading(NEVER, None)


class RobotState:
    """One thread updates; the readings are replaced whole, so any thread may read."""

    def __init__(self, robot: Robot, clock: Clock, timeout: float) -> None:
        self.clock = clock
        self.timeout = timeout
        self.lateness = Lateness.UNKNOWN
        self._unanswered_at = -math.inf  # steady clock
        self._model = model = robot.model
        self._bodies, self._wheels, joints = robot.bodies, find_wheels(model), measured_joints(model)
        actuators = robot.actuators
        servoed = {joint for joint, kind in zip(actuators.joint, actuators.kind, strict=True) if kind == "position"}
        self._rolling = undercarriage(model, self._wheels) - servoed - {body.joint for body in robot.bodies}
        self._followers = followers(model) - servoed
        derived = self._rolling | self._followers
        # The joints come first, then the bodies.
        self._sources = [
            StateSource(name, model.jnt_bodyid[at], timeout, at not in derived) for name, at in joints.items()
        ]
        self._sources += [StateSource(body.name, body.id, self.timeout_of(body)) for body in robot.bodies]
        self._joints = list(joints.values())
        self._joint_index = {name: index for index, name in enumerate(joints)}
        self._addresses = [(model.jnt_qposadr[joint], model.jnt_dofadr[joint]) for joint in self._joints]
        self._gates = [JointGate(robot, joint, timeout) for joint in self._joints]
        self._stamps = [StampGate(source.timeout) for source in self._sources]
        self._objections: dict[int, tuple[str, float]] = {}  # by source: what is wrong, and until when it counts
        self._arbiters = [PublisherArbiter(timeout) for _ in joints]
        self._readings = [NO_READING] * len(self._sources)

    def timeout_of(self, body: ObservedBody) -> float:
        return body.source.timeout or self.timeout

    def arrival(self, stamp: float, timeout: float) -> Arrival:
        """Date a message that arrives now."""
        clock = self.clock
        measured = clock.time_of(stamp, timeout)
        return Arrival(measured, clock.steady(), clock.uptime(), clock.resets, stamp, clock.stamp() - stamp)

    def update(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
        stamp: float,
        sender: Sender = ANONYMOUS,
    ) -> None:
        """Take one message. A joint that the model lacks, or that has no position in it, is skipped.

        If one needed joint's position cannot be believed, neither can the others'.
        """
        arrival, readings = self.arrival(stamp, self.timeout), self._readings.copy()
        if len(velocities) != len(positions):  # there is no telling which joints a short list is for
            velocities = [math.nan] * len(positions)
        new = {}
        for name, position, velocity in zip(names, positions, velocities, strict=False):
            index = self._joint_index.get(name)
            if index is None or not self._arbiters[index].admits(sender, arrival.arrived):
                continue
            last = readings[index]
            if not math.isfinite(position):
                readings[index] = last._replace(invalid=True)
            elif arrival.is_overtaken_by(last.arrival, self.timeout):
                continue
            elif late := self._stamps[index].objection(arrival, self.lateness):
                readings[index] = last._replace(ignored=late)
            else:
                new[index] = position, velocity
        for index in self._frozen(new, arrival):
            readings[index] = readings[index]._replace(ignored=FROZEN)
            del new[index]
        for index in self._believable(new, arrival):
            readings[index] = Reading(arrival, self._gates[index].take(*new[index], arrival))
        self._readings = readings

    def _frozen(self, new: dict[int, tuple[float, float]], arrival: Arrival) -> list[int]:
        """One joint that froze in motion gives away those that repeat with it."""
        if not any(self._gates[index].frozen(*values, arrival) for index, values in new.items()):
            return []
        return [index for index, (raw, _) in new.items() if self._gates[index].repeats(raw, arrival)]

    def _believable(self, new: dict[int, tuple[float, float]], arrival: Arrival) -> list[int]:
        gates = self._gates
        wrong = {index: why for index, (raw, _) in new.items() if (why := gates[index].objection(raw, arrival))}
        # However long the gap before it, several joints do not arrive at exactly zero together.
        if not any(raw for raw, _ in new.values()):
            vanished = [index for index in new if gates[index].vanished(0.0, arrival)]
            wrong |= dict.fromkeys(vanished if len(vanished) > 1 else [], ZEROS)
        if faults := {
            at: (why, arrival.arrived + self.timeout) for at, why in wrong.items() if self._sources[at].needed
        }:
            self._objections = self._objections | faults
            return []
        return [index for index in new if index not in wrong]

    def update_body(self, body: ObservedBody, motion: Motion, arrival: Arrival) -> None:
        index = self._index_of(body)
        late = self._stamps[index].objection(arrival, self.lateness)
        self._replace(index, self._readings[index]._replace(ignored=late) if late else Reading(arrival, motion))

    def invalidate_body(self, body: ObservedBody) -> None:
        """Note that the body's pose came with values that are not finite."""
        index = self._index_of(body)
        self._replace(index, self._readings[index]._replace(invalid=True))

    def is_overtaken(self, body: ObservedBody, arrival: Arrival) -> bool:
        return arrival.is_overtaken_by(self._readings[self._index_of(body)].arrival, self.timeout_of(body))

    def faults(self) -> list[str]:
        """Return the reasons to stop at once. `write` keeps to the last good readings meanwhile."""
        now, pairs = self.clock.steady(), zip(self._sources, self._readings, strict=True)
        joints = zip(self._joint_index, self._arbiters, strict=True)
        culprits = {
            "the position is not finite for": [source.name for source, each in pairs if each.invalid and source.needed],
            "two publishers claim": [name for name, claim in joints if now < claim.contested_until],
        }
        faults = [f"{fault} {', '.join(names)}" for fault, names in culprits.items() if names]
        if wrong := [(self._sources[at].name, why) for at, (why, until) in self._objections.items() if now < until]:
            (first, why), others = wrong[0], ", ".join(name for name, _ in wrong[1:])
            faults.append(f"the reading of {first} cannot be believed: {why}" + (others and f"; nor can {others}"))
        return faults

    def fault(self) -> str:
        """Return why the robot may not move on this state, or nothing. State that is missing or paused is no fault."""
        if faults := self.faults():
            return "; ".join(faults)
        if not (stale := self.stale()) or self.missing() or self.paused():
            return ""
        pairs = zip(self._sources, self._readings, strict=True)
        cause = next((f": {each.ignored}" for source, each in pairs if each.ignored and source.name in stale), "")
        return f"stale state for {', '.join(stale)}{cause}"

    def clock_offset(self) -> float | None:
        """Return by how much the joints' stamps are behind this computer's clock; None if they have none."""
        pairs = zip(self._stamps, self._readings[: len(self._joints)], strict=False)
        return max((stamps.offset for stamps, each in pairs if each.arrival.stamp), key=abs, default=None)

    def possible_delay(self) -> float:
        """Return how much older than they are dated the joints' readings may be."""
        offset = 0.0 if self.lateness is Lateness.CLOCK_OFFSET else self.clock_offset() or 0.0
        return offset if self.timeout < offset <= LONGEST_DELAY else 0.0

    @property
    def unanswered(self) -> bool:
        """Motors have been told to move, and no reading has changed at all. The tracking monitor sets this."""
        return self._unanswered_at > -math.inf

    @unanswered.setter
    def unanswered(self, unanswered: bool) -> None:
        if unanswered != self.unanswered:
            self._unanswered_at = self.clock.steady() if unanswered else -math.inf

    def frozen_seconds(self) -> float:
        """Return for how long the robot may have moved unseen; zero as soon as a reading changes."""
        changed = np.max(self.joint_motions(self._joints).changed, initial=0.0) if self.unanswered else math.inf
        since = max(changed, self._unanswered_at - LONGEST_UNSEEN)
        return self.clock.steady() - since if since < self._unanswered_at else 0.0

    def unchecked(self) -> bool:
        """Tell whether the driver reports a speed that the positions have had no time to bear out."""
        return any(gate.unchecked for gate, source in zip(self._gates, self._sources, strict=False) if source.needed)

    def joint_motions(self, joints: Sequence[int]) -> JointMotion:
        """Return the last believed readings of hinges and slides, with an array in each field; zeros for none."""
        by_joint, nothing = dict(zip(self._joints, self._readings, strict=False)), (0.0,) * len(JointMotion._fields)
        rows = np.array([by_joint[joint].value or nothing for joint in joints])
        return JointMotion(*rows.reshape(-1, len(nothing)).T)

    def oldest_arrival(self, joints: Collection[int]) -> Arrival:
        return min(each.arrival for joint, each in zip(self._joints, self._readings, strict=False) if joint in joints)

    def blank(self) -> bool:
        """Tell whether all that has come is zeros, as a publisher sends that knows nothing of the robot."""
        return not self._bodies and not np.any(self.joint_motions(self._joints).position)

    def missing(self) -> list[str]:
        """Return the sources that have had no reading since the clock last started, and the clock if it has yet to."""
        lacking = ["the simulated clock"] if self.clock.awaited else []
        return lacking + [source.name for source, arrival in self._arrivals() if arrival.resets != self.clock.resets]

    def stale(self) -> list[str]:
        """Return the sources whose reading arrived longer ago than their timeout."""
        return [source.name for source, _ in self._overdue()]

    def unknown(self, bodies: Collection[int]) -> list[str]:
        """Return the missing or stale sources among those that move these bodies."""
        lacking = {*self.missing(), *self.stale()}
        return [source.name for source in self._sources if source.body in bodies and source.name in lacking]

    def arrived(self) -> float:
        """Return when the stalest source's reading arrived, on the steady clock."""
        return min((arrival.arrived for _, arrival in self._arrivals()), default=-math.inf)

    def age(self) -> float:
        return self.clock.steady() - self.arrived()

    def ages(self) -> dict[str, float]:
        """Return the seconds since each needed source's reading arrived."""
        now = self.clock.steady()
        return {source.name: now - arrival.arrived for source, arrival in self._arrivals()}

    def paused(self) -> bool:
        """Tell a paused simulator, whose clock fell silent with its state, from a source that failed."""
        return all(
            self.clock.uptime() - arrival.uptime < source.timeout - min(source.timeout, self.timeout) / 2
            for source, arrival in self._overdue()
        )

    def write(self, data: mujoco.MjData) -> None:
        """Fill in the time and what has been measured. Older readings are carried on to the time of the newest."""
        current, joints, measured = self._current(), len(self._joints), set()
        data.time = newest = max((reading.arrival.time for reading in current.values()), default=0.0)
        qpos, qvel = data.qpos, data.qvel
        for index, (arrival, value, *_) in current.items():
            if isinstance(value, JointMotion):
                (qpos_at, qvel_at), behind = self._addresses[index], min(newest - arrival.time, self.timeout)
                qpos[qpos_at], qvel[qvel_at] = value.position + value.velocity * behind, value.velocity
                measured.add(self._joints[index])
        if self._followers - measured:
            write_followers(data, measured)
        for index, (arrival, value, *_) in current.items():
            if isinstance(value, Motion):
                behind = min(newest - arrival.time, self._sources[index].timeout)
                write_body(data, self._bodies[index - joints], value.pose_after(behind), value.twist)
        if unmeasured := self._rolling - measured:
            roll(data, self._wheels, unmeasured)

    def mocap_velocities(self) -> Matrix:
        """Return the linear velocities (nmocap, 3) in the world; zero for a body that is not observed."""
        velocities = np.zeros((self._model.nmocap, 3))
        for index, (_, value, *_) in self._current().items():
            if isinstance(value, Motion) and (mocap := self._model.body_mocapid[self._sources[index].body]) >= 0:
                velocities[mocap] = value.twist.linear
        return velocities

    def _current(self) -> dict[int, Reading]:
        """Return the readings to use, by the index of their source."""
        resets, oldest = self.clock.resets, self.clock.steady() - self.timeout
        return {
            index: each
            for index, each in enumerate(self._readings)
            if each.arrival.resets == resets and (self._sources[index].needed or each.arrival.arrived >= oldest)
        }

    def _index_of(self, body: ObservedBody) -> int:
        return len(self._joints) + self._bodies.index(body)

    def _replace(self, index: int, reading: Reading) -> None:
        self._readings = [*self._readings[:index], reading, *self._readings[index + 1 :]]

    def _arrivals(self) -> list[tuple[StateSource, Arrival]]:
        pairs = zip(self._sources, self._readings, strict=True)
        return [(source, reading.arrival) for source, reading in pairs if source.needed]

    def _overdue(self) -> list[tuple[StateSource, Arrival]]:
        now = self.clock.steady()
        return [(source, arrival) for source, arrival in self._arrivals() if now - arrival.arrived > source.timeout]
