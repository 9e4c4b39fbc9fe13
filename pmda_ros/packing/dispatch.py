"""When to plan, when to send a trip, and when to call one off. Knows nothing of ROS."""

import enum
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.packer import Packer, PackingPlan
from pmda_ros.packing.watch import box_in_the_way, moved_boxes, separation

RESTING_SPEED = 0.02  # m/s, of the load
SETTLE_SECONDS = 0.15  # for which the carrier and the boxes stand still before a plan
ARRIVED = 0.05  # metres from its planned place at which a box counts as set down


class Mode(enum.Enum):
    WAITING = "waiting"
    PLANNING = "planning"
    CARRYING = "carrying"
    CANCELLED = "cancelled"
    DONE = "done"
    ENDED = "ended"  # with boxes left


class DispatchLimits(NamedTuple):
    deadline: float | None
    simulations: int | None
    state_timeout: float
    start_timeout: float
    tolerance: float


class Sighting(NamedTuple):
    value: Matrix
    at: float  # steady clock


@dataclass
class Trip:
    placement: Placement
    expected: Matrix  # where its path takes the boxes to be
    sent: float
    departed: bool = False
    delivered: bool = False
    cancelled: str = ""  # why


class Dispatcher:
    """Every method is for one thread and returns at once; searches run in another.

    `send` gets each plan whose first trip is to be made, a plan without trips at the end, and None to cancel.
    """

    def __init__(self, packer: Packer, limits: DispatchLimits, send: Callable[[PackingPlan | None], None]) -> None:
        self._packer, self._task, self.limits, self._send = packer, packer.task, limits, send
        self.mode, self.reason = Mode.WAITING, ""
        self.plan: PackingPlan | None = None  # the last one sent
        self.plans = self.discarded = self.cancellations = 0
        self.boxes = Sighting(self._task.first_poses, -math.inf)
        self.carrier = Sighting(self._task.start, -math.inf)
        self._home_since = math.inf  # the carrier has been at rest at the start
        self._settled = self.boxes  # where the boxes have stood, and since when
        self._planned_for: Matrix | None = None  # the poses behind the running search, or behind the end
        self._fetched_from: dict[int, Vector] = {}  # by delivered box
        self._search: Future[PackingPlan] | None = None
        self._trip: Trip | None = None
        self._worker = ThreadPoolExecutor(1, "packing")

    def close(self) -> None:
        self._packer.close()  # ends a search that is under way
        self._worker.shutdown()

    def see_boxes(self, poses: Matrix) -> None:
        self.boxes = Sighting(poses, time.monotonic())
        if self._settled.at < 0 or len(self._moved_since(self._settled.value)):
            self._settled = self.boxes

    def see_carrier(self, pose: Vector, speed: float, turn_rate: float) -> None:
        self.carrier, arm = Sighting(pose, time.monotonic()), self._task.hold_distance
        # Paths begin at the start, so a carrier that stands off it uses up their margin.
        away = separation(pose, self._task.start, arm) > self._task.spec.margin / 2
        resting = speed + arm * abs(turn_rate) <= RESTING_SPEED
        self._home_since = min(self._home_since, self.carrier.at) if resting and not away else math.inf
        if self._trip and away:
            self._trip.departed = True

    def reconsider(self) -> None:
        """Search again if the last search found no trip, as after a change of planner."""
        if not self._search:
            self._planned_for = None

    def cancel(self, why: str) -> None:
        if self._trip and not self._trip.cancelled:
            self._trip.cancelled, self._home_since = why, math.inf  # it may just have set off
            self.cancellations += 1
            self._send(None)

    def update(self, heard: bool) -> None:
        """`heard` says whether anything would receive a path."""
        if self._trip and self._watch(self._trip):
            return
        hindrance = self._stale() or self._unready() or ("" if heard else "nothing subscribes to path")
        if self._search and self._search.done():
            search, self._search = self._search, None
            self._conclude(search, hindrance)
        elif self._search:
            return
        elif hindrance:
            self.mode, self.reason, self._planned_for = Mode.WAITING, hindrance, None
        elif self._planned_for is None or len(self._moved_since(self._planned_for)):
            self.mode, self.reason, self._planned_for = Mode.PLANNING, "", self.boxes.value
            self._search = self._worker.submit(self._plan, self.boxes.value, self.limits)

    def _plan(self, poses: Matrix, limits: DispatchLimits) -> PackingPlan:
        box = self._task.count_placed(poses)
        # A box that is back where it was fetched from is due again, as after a restart of the simulator.
        if box in self._fetched_from and separation(poses[box], self._fetched_from[box], 0.0) > ARRIVED:
            raise InputError(f"{self._task.box_names[box]} was set down, but is not in its region")
        return self._packer.plan(poses, limits.deadline, limits.simulations)

    def _conclude(self, search: Future[PackingPlan], hindrance: str) -> None:
        assert self._planned_for is not None
        if hindrance or len(self._moved_since(self._planned_for)):
            self.discarded += 1
            self.mode, self.reason, self._planned_for = Mode.WAITING, hindrance or "a box moved during the search", None
            return
        try:
            plan = self.plan = search.result()
        except InputError as error:
            self.mode, self.reason = Mode.ENDED, str(error)
            return
        self.plans += 1
        if plan.placements:
            self._trip = Trip(plan.placements[0], self._planned_for.copy(), time.monotonic())
            self.mode, self.reason = Mode.CARRYING, self._task.box_names[plan.first]
            self._planned_for = None
        else:
            self.mode, self.reason = Mode.ENDED if plan.reason else Mode.DONE, plan.reason
        self._send(plan)

    def _watch(self, trip: Trip) -> bool:
        """Return whether the trip is still under way."""
        box, place, poses = trip.placement.box, trip.placement.pose, self.boxes.value
        left_behind = separation(poses[box], self._task.held_at(self.carrier.value), 0.0) > ARRIVED
        if not trip.delivered and left_behind and separation(poses[box], place, 0.0) < ARRIVED:
            trip.delivered, self._fetched_from[box] = True, trip.expected[box].copy()
            trip.expected[box] = place
        if not trip.cancelled and (danger := self._stale() or self._obstruction(trip) or self._overdue(trip)):
            self.cancel(danger)
        if trip.cancelled:
            self.mode, self.reason = Mode.CANCELLED, trip.cancelled
        if (trip.departed or trip.delivered or trip.cancelled) and self._carrier_is_home():
            self._trip = None
            if separation(poses[box], self._task.held_at(self._task.start), 0.0) < ARRIVED:
                self._fetched_from.pop(box, None)  # it was brought back
        return self._trip is not None

    def _obstruction(self, trip: Trip) -> str:
        task, poses, (box, place, path, _) = self._task, self.boxes.value, trip.placement
        moved = self._moved_since(trip.expected)
        if trip.delivered:
            # Only the way back matters, and the box just set down only once it has been pushed.
            path = path[: np.argmin(separation(path, self.carrier.value, task.hold_distance)) + 2]
            moved = moved if separation(poses[box], place, 0.0) > ARRIVED else moved[moved != box]
        moved = moved[(moved <= box) | ~np.isnan(poses[moved, 0])]  # those in the store may go out of sight
        culprit = box_in_the_way(task, poses, moved, path, None if trip.delivered else box)
        if culprit is None:
            return ""
        return f"{task.box_names[culprit]} " + ("is out of sight" if np.isnan(poses[culprit, 0]) else "is in the way")

    def _overdue(self, trip: Trip) -> str:
        late = not (trip.departed or trip.delivered) and time.monotonic() - trip.sent > self.limits.start_timeout
        return f"the carrier did not set off within {self.limits.start_timeout:g} s" if late else ""

    def _stale(self) -> str:
        oldest = time.monotonic() - self.limits.state_timeout
        late = [name for name, seen in (("boxes", self.boxes), ("odom", self.carrier)) if seen.at < oldest]
        return f"no fresh {' or '.join(late)}" if late else ""

    def _unready(self) -> str:
        if not self._carrier_is_home():
            return "the carrier is not at rest at the start"
        # The boxes must also have been seen since the carrier came back.
        if self.boxes.at - max(self._settled.at, self._home_since) < SETTLE_SECONDS:
            return "the boxes are not yet seen at rest"
        return ""

    def _carrier_is_home(self) -> bool:
        return self.carrier.at - self._home_since >= SETTLE_SECONDS

    def _moved_since(self, poses: Matrix) -> Ints:
        return moved_boxes(self._task, poses, self.boxes.value, self.limits.tolerance)
