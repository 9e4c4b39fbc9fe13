"""One task of `pmda bench judo`: what both sides share, and their episodes."""

from typing import Any

import mujoco
import numpy as np

from pmda_ros.bench.judo.environment import Ask
from pmda_ros.bench.judo.plant import closed_loop
from pmda_ros.bench.runner.row_file import Row
from pmda_ros.mpc.controller import Controller
from pmda_ros.native.record import Vector
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.shipped import share_directory
from pmda_ros.tasks.task import Task, load_task


class Contest:
    """`starts` holds qpos and qvel by seed."""

    def __init__(self, task: Task, starts: dict[int, list[float]], seconds: float) -> None:
        self.task, self.starts, self.seconds = task, starts, seconds
        self._evaluator, self._data = CostEvaluator(task), mujoco.MjData(task.model)

    def costs(self, rows: list[list[float]]) -> Vector:
        """Return the cost of each row of qpos, qvel and ctrl."""
        model, data, costs = self.task.model, self._data, []
        for row in rows:
            data.qpos, data.qvel, data.ctrl = row[: model.nq], row[model.nq : -model.nu], row[-model.nu :]
            costs.append(self._evaluator.read(data).costs.sum())
        return np.array(costs)

    def our_episode(self, task: str, planner: str, steps: int, seed: int) -> Row:
        """`task` only names the stored row."""
        with Controller(self.task, planner, seed, threads=1) as controller:
            episode = closed_loop(
                self.task.model,
                self.starts[seed],
                self.seconds,
                self.task.spec.period,
                lambda data: controller.plan(data, steps=steps).action,
            )
        return self._scored(episode)

    def _scored(self, episode: dict[str, Any]) -> Row:
        return {"cost": float(self.costs(episode.pop("rows")).mean()), **episode}


class JudoContest(Contest):
    """The model, horizon, period and starts are judo's own."""

    def __init__(self, ask: Ask, name: str, seeds: range, seconds: float) -> None:
        self._ask, told = ask, ask("describe", task=name, seeds=list(seeds))
        shared = {key: told[key] for key in ("model", "horizon", "period")}
        task = load_task(share_directory() / "config" / "bench" / f"judo_{name}.yaml", shared)
        super().__init__(task, dict(zip(seeds, told["starts"], strict=True)), seconds)
        np.testing.assert_allclose(
            self.costs(told["rows"]), np.negative(told["rewards"]), rtol=1e-9, err_msg="our cost is not judo's"
        )

    def judo_episode(self, task: str, planner: str, threaded: bool, seed: int) -> Row:
        same = {"task": task, "seed": seed, "start": self.starts[seed], "seconds": self.seconds}
        return self._scored(self._ask("episode", optimiser=planner, threaded=threaded, **same))
