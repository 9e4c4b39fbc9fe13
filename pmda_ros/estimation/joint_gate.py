"""Whether a joint's reading can be believed: in its range, within reach of the last one, and not frozen."""

import math
from typing import NamedTuple

import mujoco

from pmda_ros.estimation.readings import NEVER, Arrival
from pmda_ros.estimation.velocity import VelocityFilter
from pmda_ros.physics.names import is_continuous, joint_names
from pmda_ros.robot.robot import Robot

HINGE, SLIDE = mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE
# How far past its range a joint may be. One without a speed limit, such as a walker's, may sink deep into its stop.
OVERTRAVEL = {HINGE: 0.35, SLIDE: 0.05}  # rad, m
UNRATED_OVERTRAVEL = {HINGE: 1.0, SLIDE: 0.25}
UNRATED_SPEED = {HINGE: 100.0, SLIDE: 30.0}  # rad/s, m/s
OVERSPEED = 1.5  # of the rated speed, before speed_scale
NOISE = 0.01  # rad or m between two readings of a joint at rest
JITTER = 0.005  # seconds by which a reading may be misdated
UNSEEN_TRAVEL = 0.1  # rad or m that a joint at rest may have moved while its readings were wrong
FROZEN_SPEED = 0.05  # rad/s or m/s at which even a coarse encoder counts within the timeout
FROZEN_ESTIMATE = 0.3  # more than one count of such an encoder makes of the estimate
ZEROS = "it reads zero, as from a driver that has lost the robot or has yet to reach it"


class JointMotion(NamedTuple):
    position: float
    velocity: float
    confirmed_velocity: float  # see VelocityFilter
    unexplained: float
    changed: float  # steady clock: when the position last differed from the one before


class JointGate:
    """After a jump, no reading is believed until the joint has jumped back: time alone makes no wrong value right."""

    def __init__(self, robot: Robot, joint: int, timeout: float) -> None:
        model, self._timeout = robot.model, timeout
        kind, rated = mujoco.mjtJoint(model.jnt_type[joint]), robot.limits.rated_speed(joint_names(model)[joint])
        self._hinge, self._continuous = kind == HINGE, is_continuous(model, joint)
        self._top_speed = min(OVERSPEED * rated, UNRATED_SPEED[kind])
        self._range = model.jnt_range[joint].tolist() if model.jnt_limited[joint] else [-math.inf, math.inf]
        self._overtravel = (OVERTRAVEL if rated < math.inf else UNRATED_OVERTRAVEL)[kind]
        self._has_inertia = "effort" in (
            robot.actuators.kind[at] for at in (robot.actuators.joint == joint).nonzero()[0]
        )
        self._filter = VelocityFilter(self._top_speed)
        self._last = self._changed = NEVER
        self._position = self._raw = self._last_way = 0.0
        self._wraps = False
        self._doubt, self._doubted = "", 0.0  # the cause of a jump that has not been undone, and the value since

    @property
    def unchecked(self) -> bool:
        return self._filter.unchecked

    def objection(self, raw: float, arrival: Arrival) -> str:
        """Return why a finite position cannot be believed, or nothing."""
        if arrival.resets != self._last.resets:
            self._doubt = ""
            return "" if self._in_range(raw) else self._out_of_range(raw)
        seconds = self._interval(arrival)
        speed = max(abs(self._filter.velocity), abs(self._filter.estimate))
        way = abs(self._unwrapped(raw, arrival) - self._position)
        reachable = way <= NOISE + (self._top_speed + 2 * speed) * (seconds + JITTER)
        if self._doubt:
            left_zero = self._doubted == 0.0 != raw
            back = way <= UNSEEN_TRAVEL + 2 * speed * seconds and way < abs(raw - self._doubted)
            self._doubt, self._doubted = "" if reachable and (left_zero or back) else self._doubt, raw
        elif not reachable:
            self._doubt, self._doubted = self._jump(raw), raw
            if self._position == 0.0 and self._filter.estimate == 0.0 and self._in_range(raw):
                # It is the zeros that were wrong.
                self._last, self._doubt = NEVER, ""
                return f"it jumped from zero to {raw:.3f}, as from a driver that has only now reached the robot"
        return self._doubt or ("" if self._in_range(raw) else self._out_of_range(raw))

    def vanished(self, raw: float, arrival: Arrival) -> bool:
        """Tell a position that has turned to exactly zero from well away."""
        return raw == 0.0 and abs(self._raw) > NOISE and arrival.resets == self._last.resets

    def repeats(self, raw: float, arrival: Arrival) -> bool:
        return raw == self._raw and arrival.resets == self._last.resets

    def frozen(self, raw: float, reported: float, arrival: Arrival) -> bool:
        """Tell the exact repeat of a reading that was taken in motion. A servo without velocities may just halt."""
        velocity = self._filter
        if not (self._last_way and self.repeats(raw, arrival)):
            return False
        if velocity.varies and reported == velocity.reported and abs(reported) > FROZEN_SPEED:
            return True
        if velocity.believed:
            return reported == velocity.reported and abs(velocity.confirmed) > FROZEN_SPEED
        return self._has_inertia and abs(velocity.estimate) > FROZEN_ESTIMATE

    def take(self, raw: float, reported: float, arrival: Arrival) -> JointMotion:
        """Take a reading that is believed."""
        last, position = self._last, self._unwrapped(raw, arrival)
        self._wraps = arrival.resets == last.resets and (self._wraps or position != raw)
        self._last_way = position - self._position if arrival.resets == last.resets else 0.0
        if self._last_way or arrival.resets != last.resets:
            self._changed = arrival
        velocity = self._filter
        if not arrival.follows(last, self._timeout):
            velocity.restart(position, reported)
            velocity.unexplained += self._last_way
        elif (step := arrival.since(last)) > 0:
            velocity.update(position, reported, step)
        self._last, self._position, self._raw = arrival, position, raw
        return JointMotion(position, velocity.velocity, velocity.confirmed, velocity.unexplained, self._changed.arrived)

    def _interval(self, arrival: Arrival) -> float:
        """A slow encoder inside a fast stream moves in stairs."""
        since = self._changed if arrival.follows(self._changed, self._timeout) else self._last
        return max(arrival.since(since), arrival.time - since.time)

    def _unwrapped(self, raw: float, arrival: Arrival) -> float:
        last = self._last
        # In a gap, a joint that has never wrapped may truly have turned that far.
        unbroken = arrival.follows(last, self._timeout) or (self._wraps and arrival.resets == last.resets)
        if self._continuous and unbroken and abs(raw) <= math.tau + 0.1:
            return raw + round((self._position - raw) / math.tau) * math.tau
        return raw

    def _in_range(self, position: float) -> bool:
        return self._range[0] - self._overtravel <= position <= self._range[1] + self._overtravel

    def _out_of_range(self, raw: float) -> str:
        if self._hinge and self._in_range(raw - math.copysign(math.tau, raw)):
            cause = "the driver may count from 0 to 2π, or be a whole turn off"
        elif abs(raw) > math.tau and self._hinge and self._in_range(math.radians(raw)):
            cause = "the driver may send degrees"
        elif not self._hinge and self._in_range(raw / 1000):
            cause = "the driver may send millimetres"
        else:
            cause = "the model's limits or its zero may not be the robot's"
        return f"it is outside its range of {self._range[0]:g} to {self._range[1]:g}; {cause}"

    def _jump(self, raw: float) -> str:
        before = self._position
        if raw == 0.0:
            return ZEROS
        if self._hinge and abs(abs(raw - before) - math.tau) < UNSEEN_TRAVEL:
            cause = "a whole turn, as if the driver had wrapped it or counted from 0 to 2π"
        elif math.isclose(math.radians(raw) if self._hinge else raw / 1000, before, rel_tol=0.1):
            cause = f"as if the driver now sent {'degrees' if self._hinge else 'millimetres'}"
        else:
            cause = "faster than it can move, as from an encoder fault or a new zero"
        return f"it jumped from {before:.3f} to {raw:.3f}, {cause}"
