"""A planner's settings judged on a task: the mean cost of closed loops, or of packing plans."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from pmda_ros.bench.packing.rivals import plan_once
from pmda_ros.bench.runner.intervals import CONFIDENCE, margin
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.bench.tuning.search import Settings
from pmda_ros.errors import InputError, PlanningError
from pmda_ros.mpc.controller import Controller
from pmda_ros.native.record import Matrix, Vector
from pmda_ros.packing.task import PackingTask, load_packing
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.costs.functions import locate_module
from pmda_ros.tasks.task import Task, load_task

TUNING_SEEDS, FRESH_SEEDS = range(3), range(100, 110)


class Judge:
    """`case` has the keys `task` and `overrides`, as `task` was loaded, `planner`, and the budget of a plan."""

    def __init__(self, session: Session, task: Task | PackingTask, case: Row) -> None:
        self._session, self._case = session, case | {"digest": task_digest(task)}
        self._function = packing_cost if isinstance(task, PackingTask) else control_cost

    def runs(self, batch: Sequence[Settings], seeds: range, label: str) -> tuple[Matrix, Matrix]:
        """Return the costs and the successes, each (settings, seeds)."""
        jobs = [self._case | {"settings": settings, "seed": seed} for settings in batch for seed in seeds]
        rows = self._session.rows(self._function, jobs, label)
        costs, successes = (np.reshape([row[key] for row in rows], (len(batch), -1)) for key in ("cost", "success"))
        return costs, successes


def task_digest(task: Task | PackingTask) -> str:
    """Digest what a task's files say, so that rows from before an edit are not used."""
    model = np.zeros(mujoco.mj_sizeModel(task.model), np.uint8)
    mujoco.mj_saveModel(task.model, None, model)
    digest = hashlib.sha256(model.tobytes() + task.spec.model_dump_json(exclude={"planner"}).encode())
    for source in task.costs.sources() if isinstance(task, Task) else ():
        if reference := source.signal.function:
            digest.update(locate_module(reference.rpartition(":")[0], task.path.parent)[0].read_bytes())
    return digest.hexdigest()[:16]


def _with_settings(overrides: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    return {**overrides, **{f"planner.{key}": value for key, value in settings.items()}}


def _unchanged(task: Task | PackingTask, digest: str) -> None:
    if task_digest(task) != digest:
        raise InputError(f"{task.path}: the task was edited while it was being tuned, or differs on a worker")


def control_cost(
    task: str, overrides: Row, digest: str, planner: str, settings: Settings, seed: int, **budget: Any
) -> Row:
    loaded = load_task(task, _with_settings(overrides, settings))
    _unchanged(loaded, digest)
    try:
        with Controller(loaded, planner, seed, threads=1) as controller:
            episode = run_episode(controller, seed, **budget)
    except PlanningError:
        return {"cost": math.inf, "success": False}
    return {"cost": episode.summary()["mean_cost"], "success": episode.success}


def packing_cost(
    task: str, overrides: Row, digest: str, planner: str, settings: Settings, seed: int, **budget: Any
) -> Row:
    loaded = load_packing(task, _with_settings(overrides, settings))
    _unchanged(loaded, digest)
    plan = plan_once(loaded, planner, seed, **budget)
    return {"cost": -plan.reward / len(loaded.boxes), "success": plan.packed == len(loaded.boxes)}


class Comparison(NamedTuple):
    keep: bool  # the tuned settings, rather than the defaults
    words: str


def compare(default_costs: Vector, tuned_costs: Vector, default_successes: int, tuned_successes: int) -> Comparison:
    """Judge the winner by runs on the same fresh seeds as the defaults."""
    if tuned_successes < default_successes:
        return Comparison(False, "the winner achieves the task less often than the defaults")
    if not tuned_costs.mean() < default_costs.mean():
        return Comparison(False, "the winner is no better than the defaults")
    gains = default_costs - tuned_costs
    if not np.isfinite(gains).all():
        return Comparison(True, "the winner always finds a plan, and the defaults do not")
    gain = f"the winner lowers the cost by {gains.mean():.3g} ± {margin(gains):.2g} ({CONFIDENCE:.0%} interval)"
    return Comparison(True, gain if gains.mean() > margin(gains) else f"{gain}, which may be chance")
