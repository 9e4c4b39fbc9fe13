"""The planners against each other, and against the best sampler of each task, on the half that may be tuned on."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.stats
from rich.table import Table

from pmda_ros.bench.efficiency.experiment import DEFAULT, FIRST_SEED, FULL, QUICK, Size, best_sampler
from pmda_ros.bench.runner.intervals import margin
from pmda_ros.bench.runner.session import Session
from pmda_ros.bench.suite.plain_sampler import plain_cost
from pmda_ros.bench.tuning.search import Settings
from pmda_ros.bench.tuning.tasks import Judge, task_digest
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.tasks.shipped import share_directory
from pmda_ros.tasks.task import load_task

# The seconds of each run; 0 for a task of config/bench/suite, which states them.
TASKS = {"cheetah": 0.0, "hopper": 0.0, "ball_in_cup": 0.0, "reacher": 0.0}
TASKS |= {name: FULL.tasks[name] for name in ("push", "arm_reach", "walker", "quadrotor")}
SIZE = FULL._replace(tasks=TASKS, rollouts=(32,), seeds=12)
PLAIN = "plain"
PLANNERS = (DEFAULT, "voot", "pw", "ilqr", PLAIN)


class Runs(NamedTuple):
    costs: Vector  # by seed
    successes: int | None  # None without a criterion

    def __str__(self) -> str:
        cost = f"{self.costs.mean():.3g} ± {round(margin(self.costs), 6):.2g}"
        return cost if self.successes is None else f"{cost} ({self.successes})"


class Case:
    def __init__(self, session: Session, name: str, seconds: float) -> None:
        self.name, self._session = name, session
        self._file = name if seconds else str(share_directory() / "config/bench/suite" / f"{name}.yaml")
        self._task = load_task(self._file)
        self._seconds = seconds or self._task.spec.seconds

    def runs(
        self, planner: str, batch: list[Settings], rollouts: int, seeds: range, steering: float = 1.0
    ) -> tuple[Matrix, Matrix]:
        """Return the costs and the successes, each (settings, seeds)."""
        label, case = f"{self.name}: {planner}, {rollouts} rollouts", {"task": self._file, "seconds": self._seconds}
        if planner == PLAIN:
            jobs = [case | {"digest": task_digest(self._task), "rollouts": rollouts, "seed": seed} for seed in seeds]
            rows = self._session.rows(plain_cost, jobs, label)
            return np.array([[row["cost"] for row in rows]]), np.array([[row["success"] for row in rows]])
        overrides, steps = {"steering": steering}, rollouts * horizon_steps(self._task)
        case |= {"overrides": overrides, "planner": planner, "steps": steps}
        return Judge(self._session, load_task(self._file, overrides), case).runs(batch, seeds, label)

    def reported(self, size: Size, planner: str, rollouts: int, settings: Settings, steering: float = 1.0) -> Runs:
        seeds = range(FIRST_SEED, FIRST_SEED + size.seeds)
        costs, successes = self.runs(planner, [settings], rollouts, seeds, steering)
        return Runs(costs[0], int(successes.sum()) if self._task.spec.success else None)

    def opponent(self, size: Size) -> tuple[str, Settings, float]:
        """Return the sampler, its settings and its steering that cost least, on seeds that are not reported."""

        def costs(steering: float, planner: str, batch: list[Settings], rollouts: int, seeds: range) -> Matrix:
            return self.runs(planner, batch, rollouts, seeds, steering)[0]

        entrants: list[tuple[float, str, Settings, float]]
        entrants = [(*best_sampler(partial(costs, steering), size), steering) for steering in (1.0, 0.0)]
        entrants.append((costs(0.0, PLAIN, [{}], size.reference, size.final_range).mean(), PLAIN, {}, 0.0))
        return min(entrants, key=lambda entrant: entrant[0])[1:]


def _add_rows(table: Table, rows: list[tuple[list[str], list[Runs]]]) -> Table:
    for words, runs in rows:
        table.add_row(*words, *map(str, runs))
    ratios = scipy.stats.gmean([[each.costs.mean() / runs[0].costs.mean() for each in runs] for _, runs in rows])
    table.add_row(*[""] * (len(rows[0][0]) - 1), f"over {DEFAULT}", *(f"{ratio:.2f}" for ratio in ratios))
    table.caption = "Mean cost with its interval, and the runs that succeed. The last row is a geometric mean."
    return table


def compare(session: Session, size: Size) -> Iterator[Table]:
    size = QUICK if session.quick else size
    cases, rollouts = [Case(session, *task) for task in size.tasks.items()], size.rollouts[0]
    rows = [([case.name], [case.reported(size, each, rollouts, {}) for each in PLANNERS]) for case in cases]
    yield _add_rows(Table("task", *PLANNERS, title=f"Defaults at {rollouts} rollouts, {size.seeds} seeds"), rows)
    contests = []
    for case, (_, (ours, *_)) in zip(cases, rows, strict=True):
        sampler, settings, steering = case.opponent(size)
        theirs = [case.reported(size, sampler, each, settings, steering) for each in (rollouts, size.reference)]
        words = ", ".join([sampler, *(f"{key} {value}" for key, value in settings.items()), f"steering {steering:g}"])
        contests.append(([case.name, words], [ours, *theirs]))
    columns = (f"{DEFAULT} at {rollouts}", f"it at {rollouts}", f"it at {size.reference}")
    yield _add_rows(Table("task", "best sampler", *columns, title="Against the best sampler of each task"), contests)


def run(session: Session) -> Iterator[Table]:
    return compare(session, SIZE)
