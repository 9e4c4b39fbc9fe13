"""A planner at work: one search per thread on any Problem, within a budget."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmda_ros.errors import InputError, PlanningError
from pmda_ros.native.record import Matrix
from pmda_ros.physics.workers import Workers
from pmda_ros.search.loop import UNLIMITED, exchange_best, run_search
from pmda_ros.search.path import Path, is_better, new_path
from pmda_ros.search.planners import new_search
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import PlannerSettings
from pmda_ros.search.state import BEST_PATH, Board
from pmda_ros.search.tree import ROOT

MERGE_ROUNDS = 8  # under a budget that is not time, workers merge this often
MOST_THREADS = 256


class Outcome(NamedTuple):
    path: Path  # valid until the next search
    simulations: int
    steps: int


def thread_count(threads: int | None) -> int:
    """Default to all cores but one, which is left for the robot's drivers and the command loop."""
    if threads is None:
        return max(1, len(os.sched_getaffinity(0)) - 1)
    if not 1 <= threads <= MOST_THREADS:
        raise InputError(f"threads: should be between 1 and {MOST_THREADS}, not {threads}")
    return threads


class Planner:
    """`problems` holds one instance of the same Problem for each thread."""

    def __init__(self, problems: Sequence[Problem], settings: PlannerSettings, seed: int) -> None:
        if settings.variant is None:
            settings = settings.model_copy(update={"variant": "warm"})
        self.searches = [new_search(problem, settings, seed, worker) for worker, problem in enumerate(problems)]
        first = problems[0]
        self._board = Board(lock=np.zeros(1), path=new_path(first.depth, len(first.start), len(first.low)))
        for search in self.searches:
            search.board = self._board
        self._workers = Workers(run_search, self.searches, timed=True)
        self.warm = bool(self.searches[0].warm)
        self._merges = len(problems) > 1 and bool(self.searches[0].greedy)
        if len(problems) > 1:
            # Compile now what would otherwise be compiled within the first deadline.
            exchange_best(self.searches[0])
            is_better(self._board.path, self._board.path)

    @property
    def cpu_seconds(self) -> float:
        """Spent inside the compiled search so far, by all threads."""
        return self._workers.cpu_seconds

    def close(self) -> None:
        self._workers.close()

    def search(
        self, centre: Matrix | None = None, deadline: float = math.inf, steps: int = 0, simulations: int = 0
    ) -> Outcome:
        """Search from the Problems' start state until the monotonic clock reaches `deadline` or a count is spent.

        `centre` is the plan, or the first part of one, that a warm search starts from. Counts are for all threads.
        """
        threads = len(self.searches)
        in_rounds = self._merges and deadline == math.inf
        self._board.path.value = -math.inf
        for worker, search in enumerate(self.searches):
            search.deadline = deadline
            search.step_limit = (steps + worker) // threads if steps else UNLIMITED
            search.simulation_limit = (simulations + worker) // threads if simulations else UNLIMITED
            search.pause_at = UNLIMITED
            search.shares = self._merges and not in_rounds
            search.started = search.finished = search.in_flight = False
            search.centre_length = 0
            if centre is not None and self.warm:
                search.centre[: len(centre)] = centre
                search.centre_length = len(centre)
        if in_rounds and steps:
            self._search_in_rounds(steps // threads)
        self._run()
        return self._outcome()

    def _run(self) -> None:
        while not self._workers.run():
            pass

    def _search_in_rounds(self, steps: int) -> None:
        """Merge at fixed step counts and in a fixed order, so that a seed gives one result."""
        for round_ in range(1, MERGE_ROUNDS):
            for search in self.searches:
                search.pause_at = steps * round_ // MERGE_ROUNDS
            self._run()
            for search in self.searches * 2:
                exchange_best(search)
        for search in self.searches:
            search.pause_at = UNLIMITED

    def _outcome(self) -> Outcome:
        chosen = self.searches[0]
        for search in self.searches[1:]:
            if search.problem.stochastic and search.choice != BEST_PATH and chosen.best.value > -math.inf:
                better = search.best.value > -math.inf and search.tree.value[ROOT] > chosen.tree.value[ROOT]
            else:
                better = is_better(search.best, chosen.best)
            chosen = search if better else chosen
        if chosen.best.value == -math.inf:
            cause = self._workers.last_error or "the simulation diverged or the cost was not finite"
            raise PlanningError(f"no rollout gave a valid plan: {cause}")
        simulations = steps = 0
        for search in self.searches:
            simulations, steps = simulations + search.simulations, steps + search.problem.steps
        return Outcome(chosen.best, simulations, steps)
