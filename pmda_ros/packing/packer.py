"""Plans of placements, each from where the boxes really are."""

import itertools
import math
import threading
import time
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from pmda_ros.errors import InputError, PlanningError
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.floor.confirm import Confirmer
from pmda_ros.packing.floor.problem import RECHECK_SHARE, packing_problem
from pmda_ros.packing.floor.trips import PATH_SPACING, Placement, Trips
from pmda_ros.packing.task import PackingTask
from pmda_ros.search.engine.parallel import ParallelSearch, thread_count
from pmda_ros.search.engine.path import Path, feasible_length

# Of a deadline, the search leaves time for MuJoCo's check of the trips, and a share for the rest.
WRAP_UP_SHARE, MOST_RESERVED_SHARE = 0.05, 0.75
TIMED_POSES = 20
PROBE_ROUNDS = 8  # of random places, before a box is taken to have no trip at all
ROUTES_TRIED = 40  # for a box that the search did not place


class PackingPlan(NamedTuple):
    first: int  # boxes that were placed already
    placements: list[Placement]  # of the next boxes, in order, each confirmed by MuJoCo
    reason: str  # why boxes are left after those; empty if none are
    searched: int  # how many boxes the tree placed in this search
    simulations: int
    steps: int  # actions tried
    search_seconds: float
    elapsed: float

    @property
    def packed(self) -> int:
        return self.first + len(self.placements)

    @property
    def reward(self) -> float:
        return sum(placement.reward for placement in self.placements)


class Packer:
    """Plans for a packing task. It keeps to its last plan unless that no longer works or a search beats it."""

    def __init__(
        self, task: PackingTask, planner: str | None = None, seed: int = 0, threads: int | None = None
    ) -> None:
        if seed < 0:
            raise InputError(f"seed: should not be negative, not {seed}")
        self.task, self._seed, self._random = task, seed, np.random.default_rng(seed)
        first = packing_problem(task)
        self._problems = [first, *(packing_problem(task, first) for _ in range(thread_count(threads) - 1))]
        self._trips, self._confirmer = Trips(first), Confirmer(task)
        self._settings = self._running = task.spec.planner.named(planner, "paper")
        self._planner = ParallelSearch(self._problems, self._settings, seed)
        self._last: dict[int, Vector] = {}
        self._planning, self._closed = threading.Lock(), False
        # Compile now what would otherwise be compiled within the first deadline.
        self._trips.carry(task.first_poses, 0, task.held_at(task.start))
        self._first_trip(task.first_poses, 0)
        # A first guess, from a trip across the floor; each plan measures it anew.
        began, poses = time.monotonic(), np.linalg.norm(task.bounds[1] - task.bounds[0]) / PATH_SPACING
        self._confirmer.collision(task.first_poses, 0, np.tile(task.start, (TIMED_POSES, 1)))
        self._seconds_per_trip = (time.monotonic() - began) * poses / TIMED_POSES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Any thread may call this. A plan that is under way is cut short, and raises a PlanningError."""
        self._closed = True
        self._planner.close()

    @property
    def planner(self) -> str:
        return self._settings.name

    def set_planner(self, name: str) -> None:
        """Swap the planner, from any thread; it acts on the next plan."""
        self._settings = self.task.spec.planner.named(name, "paper")

    def plan(
        self, poses: Matrix | None = None, deadline: float | None = None, simulations: int | None = None
    ) -> PackingPlan:
        """Plan for `deadline` seconds, by default the task's, or for a number of simulations.

        `poses` holds every box's (x, y, yaw), or NaN if it has not arrived; by default they are as in the model.
        """
        if self._planning.locked():
            raise RuntimeError("another thread is in Packer.plan; give each thread a Packer of its own")
        with self._planning:
            return self._plan(poses, deadline, simulations)

    def _plan(self, poses: Matrix | None, deadline: float | None, simulations: int | None) -> PackingPlan:
        began, task = time.monotonic(), self.task
        poses = self._checked(task.first_poses if poses is None else poses, deadline, simulations)
        if deadline is None and simulations is None:
            deadline = task.spec.deadline
        first = task.count_placed(poses)
        if first == len(poses):
            return PackingPlan(first, [], "", 0, 0, 0, 0.0, time.monotonic() - began)
        kept = self._follow(poses, first, self._rest_of_last(first), RECHECK_SHARE)
        searching, due, until = time.monotonic(), math.inf, math.inf
        if deadline is not None:
            due, needed = began + deadline, self._seconds_per_trip * (len(poses) - first)
            until = due - min(WRAP_UP_SHARE * deadline + needed, MOST_RESERVED_SHARE * deadline)
        path, done, steps = self._search(poses, first, until, simulations or 0)
        search_seconds = time.monotonic() - searching
        state = path.states[feasible_length(path)]
        places = state[1:].reshape(-1, 3)[first : int(state[0])]
        found = self._follow(poses, first, places, 1.0)
        placements = max(kept, found, key=lambda plan: (len(plan), sum(placement.reward for placement in plan)))
        self._last = {placement.box: placement.pose for placement in placements}
        reason = self._confirm(poses, placements, due)
        if not reason:
            reason = self._finish(poses, first, placements, "its simulations" if deadline is None else "the deadline")
            self._last = {placement.box: placement.pose for placement in placements}
        elapsed = time.monotonic() - began
        return PackingPlan(first, placements, reason, len(places), done, steps, search_seconds, elapsed)

    def _checked(self, poses: Matrix, deadline: float | None, simulations: int | None) -> Matrix:
        if deadline is not None and not 0 <= deadline < math.inf:
            raise InputError(f"deadline: should be a number of seconds from now, not {deadline}")
        if simulations is not None and simulations < 1:
            raise InputError(f"simulations: should be at least 1, not {simulations}")
        poses = np.array(poses, float)
        if poses.shape != self.task.first_poses.shape:
            raise InputError(f"poses: should be an (x, y, yaw) for each of the {len(self.task.boxes)} boxes")
        poses[~np.isfinite(poses).all(1)] = np.nan
        for box in np.flatnonzero(np.isnan(poses[: self.task.count_placed(poses), 0])):
            raise InputError(f"poses: {self.task.box_names[box]} has none, though later boxes are placed")
        return poses

    def _require_open(self) -> None:
        if self._closed:
            raise PlanningError("the planner is closed")

    def _rest_of_last(self, first: int) -> list[Vector]:
        return [self._last[box] for box in itertools.takewhile(self._last.__contains__, itertools.count(first))]

    def _search(self, poses: Matrix, first: int, until: float, simulations: int) -> tuple[Path, int, int]:
        if (settings := self._settings) is not self._running:
            self._planner.close()
            self._planner, self._running = ParallelSearch(self._problems, settings, self._seed), settings
        # A box that could never be placed would fail every action that it is part of, and hide those before it.
        wanted = next((box for box in range(first, len(poses)) if not self._has_a_trip(poses, box)), len(poses))
        for problem in self._problems:
            problem.start[:], problem.wanted = np.append(first, poses), wanted
        self._require_open()  # it may have closed the planner that was swapped out
        return self._planner.search(None, until, 0, simulations)

    def _has_a_trip(self, poses: Matrix, box: int) -> bool:
        self._require_open()
        draws = (self._trips.free_places(poses, box, self._random) for _ in range(PROBE_ROUNDS))
        places = itertools.islice(itertools.chain.from_iterable(draws), PROBE_ROUNDS * ROUTES_TRIED)
        return any(self._trips.reaches(box, place) for place in places)

    def _follow(self, poses: Matrix, first: int, places: Iterable[Vector], margin_share: float) -> list[Placement]:
        """Return the trips to a sequence of places, as far as they can be made."""
        poses, placements, floor = poses.copy(), [], self._problems[0].floor
        floor.margin = margin_share * self.task.spec.margin
        try:
            for box, place in enumerate(places, first):
                self._require_open()
                if not (placement := self._trips.carry(poses, box, place)):
                    break
                placements.append(placement)
                poses[box] = place
        finally:
            floor.margin = self.task.spec.margin
        return placements

    def _confirm(self, poses: Matrix, placements: list[Placement], due: float) -> str:
        """Keep the placements that MuJoCo confirms in time, one action's at least. Say why any were dropped."""
        began, poses, names = time.monotonic(), poses.copy(), self.task.box_names
        for count, (box, place, path, _) in enumerate(placements):
            self._require_open()
            late = count >= self.task.spec.boxes_per_action and time.monotonic() + self._seconds_per_trip > due
            if late or (contact := self._confirmer.collision(poses, box, path)):
                del placements[count:]
                if late:
                    return f"the deadline came before MuJoCo had checked the trip of {names[box]}"
                self._last = {placement.box: placement.pose for placement in placements}
                return f"on the trip of {names[box]}, MuJoCo finds a contact between {contact}"
            poses[box] = place
            self._seconds_per_trip = (time.monotonic() - began) / (count + 1)
        return ""

    def _first_trip(self, poses: Matrix, box: int) -> tuple[Placement | None, bool]:
        """Return a trip to some free place, and whether there is a free place at all."""
        fits = False
        for place in itertools.islice(self._trips.free_places(poses, box, self._random), ROUTES_TRIED):
            self._require_open()
            fits = True
            placement = self._trips.carry(poses, box, place)
            if placement and not self._confirmer.collision(poses, box, placement.path):
                return placement, True
        return None, fits

    def _finish(self, observed: Matrix, first: int, placements: list[Placement], budget: str) -> str:
        """Add what can be placed of the action that the search could not take whole. Say why the plan ends there."""
        poses, names = observed.copy(), self.task.box_names
        for earlier in placements:
            poses[earlier.box] = earlier.pose
        for box in range(first + len(placements), len(names))[: self.task.spec.boxes_per_action]:
            placement, fits = self._first_trip(poses, box)
            if not placement:
                if contact := self._confirmer.collision(poses, box, self.task.start[None]):
                    return f"the carrier cannot start with {names[box]}: there is a contact between {contact}"
                problem = "no path leads to a free place for" if fits else "there is no room for"
                if placements and self._first_trip(observed, box)[0]:
                    way = f"the search reached {budget} without a better way"
                    return f"{problem} {names[box]}, once the boxes before it are placed; {way}"
                return f"{problem} {names[box]}"
            placements.append(placement)
            poses[box] = placement.pose
        left = names[first + len(placements) :]
        return f"the search reached {budget} before it placed {left[0]}" if left else ""
