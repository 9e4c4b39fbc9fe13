"""The record of one closed-loop run."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.objective import Objective
from pmda_ros.tasks.task import Task

SAMPLE_SECONDS = 0.01
FRAME_SECONDS = 0.04  # of a video; a GIF counts in hundredths
LATE_SECONDS = 0.001  # a plan that returns later than this after its deadline has missed it


class PlanRow(NamedTuple):
    elapsed: float
    simulations: int
    steps: int
    missed: bool


def plan_statistics(plans: Matrix) -> dict[str, Any]:
    """Sum up PlanRows."""
    elapsed, simulations, steps, missed = plans.T if len(plans) else np.zeros((4, 1))
    return {
        "plans": len(plans),
        "deadline_misses": int(missed.sum()),
        "simulations_per_plan": float(simulations.mean()),
        "steps_per_plan": float(steps.mean()),
        "plan_ms_p50": float(1e3 * np.percentile(elapsed, 50)),
        "plan_ms_p99": float(1e3 * np.percentile(elapsed, 99)),
    }


class Paths(NamedTuple):
    """What one search had in mind for the goal term's point, in the model's world frame."""

    best: Matrix  # (n, 3)
    explored: list[Matrix]
    goal: Vector | None  # NaN in components that the goal leaves free


@dataclasses.dataclass
class Episode:
    task: str
    planner: str
    success: bool
    touched: bool  # a forbidden contact
    terms: list[str]
    times: Vector  # (samples,)
    qpos: Matrix
    qvel: Matrix
    ctrl: Matrix
    mocap: Matrix  # positions, then quaternions
    costs: Matrix  # (samples, terms)
    distances: Matrix
    plans: Matrix  # (plans, 4): PlanRows
    paths: list[tuple[float, Paths]] = dataclasses.field(default_factory=list)  # by time; only if they were recorded

    def summary(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "planner": self.planner,
            "success": self.success,
            "mean_cost": float(self.costs.sum(axis=1).mean()),
            "final_distance": dict(zip(self.terms, self.distances[-1].tolist(), strict=True)),
            "forbidden_contact": self.touched,
            "seconds": float(self.times[-1] - self.times[0]),
            **plan_statistics(self.plans),
        }

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = vars(self) | {"paths": _pack(self.paths)}
        with Path(path).open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Episode":
        with np.load(path) as stored:
            values = {name: stored[name] for name in stored.files}
        values = {name: value if value.dtype.kind == "f" else value.tolist() for name, value in values.items()}
        values["paths"] = _unpack(values["paths"])
        return cls(**values)


def _pack(timed: list[tuple[float, Paths]]) -> Matrix:
    """Return rows of (time, line, x, y, z). Line 0 is the goal, 1 the best path, and the rest were explored."""
    blocks = [np.empty((0, 5))]
    for time, (best, explored, goal) in timed:
        for line, points in enumerate([np.reshape([] if goal is None else goal, (-1, 3)), best, *explored]):
            blocks.append(np.column_stack([np.tile([time, line], (len(points), 1)), np.reshape(points, (-1, 3))]))
    return np.concatenate(blocks)


def _unpack(rows: Matrix) -> list[tuple[float, Paths]]:
    timed = []
    for block in np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1) if len(rows) else []:
        goal, best, *explored = np.split(block[:, 2:], np.searchsorted(block[:, 1], range(1, int(block[-1, 1]) + 2)))
        timed.append((float(block[0, 0]), Paths(best, explored[:-1], goal[0] if len(goal) else None)))
    return timed


class Recorder:
    def __init__(self, task: Task, objective: Objective | None = None) -> None:
        self._task, self.evaluator = task, CostEvaluator(task, objective)
        self._samples: list[tuple[Any, ...]] = []
        self._plans: list[PlanRow] = []
        self._paths: dict[float, Paths] = {}
        self._due, self._last_astray, self._touched = -np.inf, -np.inf, False
        self._forbidden = set(map(tuple, task.limits.forbidden.tolist()))

    def sample(self, data: mujoco.MjData) -> None:
        """Call after every physics step: contacts are checked each time, the rest is thinned."""
        if self._forbidden and data.ncon:
            touching = np.sort(data.contact.geom[data.contact.dist < 0]).tolist()
            self._touched |= not self._forbidden.isdisjoint(map(tuple, touching))
        if data.time < self._due:
            return
        self._due = data.time + SAMPLE_SECONDS - 1e-9
        reading = self.evaluator.read(data)
        self._touched |= reading.touching
        if not reading.reached:
            self._last_astray = data.time
        mocap = np.concatenate([data.mocap_pos.ravel(), data.mocap_quat.ravel()])
        state = (data.qpos.copy(), data.qvel.copy(), data.ctrl.copy(), mocap)
        self._samples.append((data.time, *state, reading.costs, reading.distances))

    def add_plan(self, row: PlanRow) -> None:
        self._plans.append(row)

    def add_paths(self, time: float, paths: Paths) -> None:
        """Keep paths for a video. `time` is on the clock of the sampled mjData."""
        self._paths[time] = paths

    def finish(self, planner: str) -> Episode:
        times, *columns = map(np.array, zip(*self._samples, strict=True))
        success = not self._touched and bool(self._last_astray < times[-1] - self._task.spec.success_seconds)
        plans = np.array(self._plans, float).reshape(-1, len(PlanRow._fields))
        qpos, qvel, ctrl, mocap, costs, distances = columns
        summary = (self._task.name, planner, success, self._touched, self.evaluator.names)
        return Episode(*summary, times, qpos, qvel, ctrl, mocap, costs, distances, plans, sorted(self._paths.items()))
