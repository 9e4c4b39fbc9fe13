"""judo's side of `pmda bench judo`: a script for judo's environment, which answers each line of JSON with another."""

import json
import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np
from judo.controller import make_controller
from mujoco.rollout import Rollout

closed_loop = runpy.run_path(str(Path(__file__).with_name("plant.py")))["closed_loop"]

RANDOM_STATES = 200


class CallingThread:
    """Stands in for judo's pool of one thread per rollout, whose hand-overs cost CPU time."""

    def __init__(self) -> None:
        self._rollout = Rollout(nthread=0)

    def rollout(self, models: list[Any], datas: list[Any], *inputs: Any) -> Any:
        return self._rollout.rollout(models[0], datas[0], *inputs)


def describe(task: str, seeds: list[int]) -> dict[str, Any]:
    """Return what both sides share, and judo's rewards for random rows of qpos, qvel and ctrl."""
    controller = make_controller(task, "ps")
    own, model, starts = controller.task, controller.model, []
    for seed in seeds:
        np.random.seed(seed)  # noqa: NPY002
        own.reset()
        starts.append([*own.data.qpos, *own.data.qvel])
    rows = np.random.default_rng(0).normal(0, 2, (RANDOM_STATES, 1, model.nq + model.nv + model.nu))
    rewards = own.reward(rows[..., : -model.nu], None, rows[..., -model.nu :])
    return {
        "model": str(own.model_path),
        "horizon": controller.horizon,
        "period": 1 / controller.controller_cfg.control_freq,
        "starts": starts,
        "rows": rows[:, 0].tolist(),
        "rewards": rewards.tolist(),
    }


def episode(task: str, optimiser: str, threaded: bool, seed: int, start: list[float], seconds: float) -> dict[str, Any]:
    controller = make_controller(task, optimiser)
    controller.update_traces = lambda: None  # they are only drawn
    pool = controller.rollout_backend._rollout_obj
    if not threaded:
        controller.rollout_backend._rollout_obj = CallingThread()

    def plan(data: Any) -> Any:
        controller.current_state, controller.time = np.concatenate([data.qpos, data.qvel]), data.time
        controller.update_action()
        return controller.action

    np.random.seed(seed)  # noqa: NPY002
    with pool:
        result = closed_loop(
            controller.task.sim_model, start, seconds, 1 / controller.controller_cfg.control_freq, plan
        )
    return {**result, "steps": int(controller.optimizer_cfg.num_rollouts * controller.num_timesteps)}


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps((describe if name == "describe" else episode)(**arguments)), flush=True)
