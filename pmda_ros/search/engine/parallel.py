"""One search per thread on any Problem, within a budget."""

import math
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from pmda_ros.errors import InputError, PlanningError
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Matrix, Record
from pmda_ros.physics.workers import Workers
from pmda_ros.search.engine.job import SearchJob, SearchRequest, run_job
from pmda_ros.search.engine.loop import UNLIMITED, exchange_best, run_search
from pmda_ros.search.engine.path import Path, is_better, new_path
from pmda_ros.search.engine.state import BEST_PATH, SharedIncumbent
from pmda_ros.search.problem import Problem
from pmda_ros.search.registry import PlannerSettings, new_search
from pmda_ros.search.tree.nodes import ROOT

MERGE_ROUNDS = 8  # under a budget that is not time, workers merge this often
MOST_THREADS = 256
BRIEF_SEARCH = 0.1  # seconds for which Ctrl-C may have to wait
POLL_PERIOD = 0.002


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


class ParallelSearch:
    """`problems` holds one instance of the same Problem for each thread.

    Each thread calls `hook` with its one of `contexts` and its Search: as it starts, and when it has finished.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        settings: PlannerSettings,
        seed: int,
        hook: Callback | None = None,
        contexts: Sequence[Record] = (),
    ) -> None:
        if settings.variant is None:
            settings = settings.model_copy(update={"variant": "warm"})
        self.searches = [new_search(problem, settings, seed, worker) for worker, problem in enumerate(problems)]
        first = problems[0]
        self._incumbent = SharedIncumbent(
            lock=np.zeros(1), path=new_path(first.depth, len(first.start), len(first.low))
        )
        self._no_nominal = np.zeros((0, len(first.low)))
        self._nominal: Matrix | None = None
        self._request = SearchRequest(
            threads=len(problems), run_search=run_search.address, hook=hook.address if hook else 0
        )
        self._request.keep_alive(*contexts)
        jobs = []
        for worker, search in enumerate(self.searches):
            search.incumbent, search.budget.pause_at = self._incumbent, UNLIMITED
            context = contexts[worker].address if hook else 0
            jobs.append(SearchJob(request=self._request, search=search, worker=worker, context=context))
        self._workers, self._number, self._counts = Workers(run_job, jobs, timed=True), 0, (0, 0)
        self._searching = threading.RLock()  # a signal's handler may call `close` within a search
        self._abandoned = 0.0  # searches up to this number are not wanted any more
        self._seconds = math.inf  # that the last search with these counts took
        self._others = list(enumerate(self.searches))[1:]
        self.chosen_worker = 0  # whose path the last search returned
        self.warm = bool(self.searches[0].warm)
        self._merges = len(problems) > 1 and bool(self.searches[0].greedy)
        if len(problems) > 1:
            # Compile now what would otherwise be compiled within the first deadline.
            exchange_best(self.searches[0])
            is_better(self._incumbent.path, self._incumbent.path)

    @property
    def cpu_seconds(self) -> float:
        """Spent inside the compiled search so far, by all threads."""
        return self._workers.cpu_seconds

    def close(self) -> None:
        """Any thread may call this. A search that is under way is cut short, and raises a PlanningError."""
        self._abandon(math.inf)
        self._workers.close()

    def search(
        self, nominal: Matrix | None = None, deadline: float = math.inf, steps: int = 0, simulations: int = 0
    ) -> Outcome:
        """Search from the Problems' start state until the monotonic clock reaches `deadline` or a count is spent.

        `nominal` is the plan, or the first part of one, that a warm search starts from. Counts are for all threads.
        """
        request = self._request
        request.number = self._number = self._number + 1
        request.deadline = deadline
        if (steps, simulations) != self._counts:
            request.steps, request.simulations = self._counts = steps, simulations
            self._seconds = math.inf
        if nominal is not self._nominal:
            self._set_nominal(nominal)
        began = time.monotonic()
        brief = deadline - began <= BRIEF_SEARCH or ((steps or simulations) and self._seconds <= BRIEF_SEARCH / 2)
        if brief or threading.current_thread() is not threading.main_thread():
            self._search(self._number)
        else:
            self._search_interruptibly()
        self._seconds = time.monotonic() - began
        if self._abandoned >= self._number:
            raise PlanningError("the planner is closed")
        return self._outcome()

    def _search(self, number: int) -> None:
        request = self._request
        with self._searching:
            if self._abandoned >= number:
                return
            if self._merges:
                self._incumbent.path.value, request.shares = -math.inf, request.deadline != math.inf
                if request.steps and not request.shares:
                    self._search_in_rounds(request.steps // len(self.searches))
            self._run()

    def _search_interruptibly(self) -> None:
        """Keep the main thread out of compiled code, where it could not handle a signal."""
        with ThreadPoolExecutor(1, "search") as pool:
            try:
                search = pool.submit(self._search, self._number)
                while not wait([search], BRIEF_SEARCH).done:  # a signal that another thread takes wakes nobody
                    pass
            except BaseException:
                self._abandon(self._number)
                raise
        search.result()

    def _abandon(self, number: float) -> None:
        """Spend the budget of a running search, and wait for its end. The search itself has nothing more to check."""
        self._abandoned = max(self._abandoned, number)
        # Again and again, since a worker renews its limits before each rollout.
        while not self._searching.acquire(timeout=POLL_PERIOD):
            for search in self.searches:
                search.budget.simulation_limit = 0
                search.budget.deadline = search.problem.deadline = -math.inf
        self._searching.release()

    def _set_nominal(self, nominal: Matrix | None) -> None:
        request, whole = self._request, self.searches[0].nominal
        # Compiled code copies it unchecked.
        request.nominal = self._no_nominal if nominal is None else np.broadcast_to(nominal, whole[: len(nominal)].shape)
        # Unless that took a copy, the same array need not be set again, whatever it holds by then.
        self._nominal = (
            nominal if nominal is None or np.may_share_memory(request.nominal, nominal) else self._no_nominal
        )

    def _run(self) -> None:
        while not self._workers.run():
            pass

    def _search_in_rounds(self, steps: int) -> None:
        """Merge at fixed step counts and in a fixed order, so that a seed gives one result."""
        try:
            for round_ in range(1, MERGE_ROUNDS):
                for search in self.searches:
                    search.budget.pause_at = steps * round_ // MERGE_ROUNDS
                self._run()
                for search in self.searches * 2:
                    exchange_best(search)
        finally:
            for search in self.searches:
                search.budget.pause_at = UNLIMITED

    def _outcome(self) -> Outcome:
        chosen, self.chosen_worker = self.searches[0], 0
        simulations, steps = chosen.budget.simulations, chosen.problem.steps
        for worker, search in self._others:
            simulations, steps = simulations + search.budget.simulations, steps + search.problem.steps
            if search.problem.stochastic and search.rules.choice != BEST_PATH and chosen.best.value > -math.inf:
                better = search.best.value > -math.inf and search.tree.value[ROOT] > chosen.tree.value[ROOT]
            else:
                better = is_better(search.best, chosen.best)
            if better:
                chosen, self.chosen_worker = search, worker
        if (best := chosen.best).value == -math.inf:
            cause = self._workers.last_error or "the simulation diverged or the cost was not finite"
            raise PlanningError(f"no rollout gave a valid plan: {cause}")
        return Outcome(best, simulations, steps)
