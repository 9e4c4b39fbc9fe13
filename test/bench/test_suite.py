"""The suite's tasks, and its plain sampler."""

import importlib.util

import mujoco
import numpy as np
import pytest

from pmda_ros import load_task
from pmda_ros.bench.suite import held_out, tuning_half
from pmda_ros.bench.suite.plain_sampler import PlainSampler, plain_cost
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.shipped import share_directory

FILES = sorted((share_directory() / "config/bench/suite").glob("*.yaml"))


def test_every_file_is_in_exactly_one_half():
    named = [*(name for name, seconds in tuning_half.TASKS.items() if not seconds), *held_out.TASKS]
    assert sorted(named) == [file.stem for file in FILES]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_task_loads_and_starts_away_from_its_goal(file):
    if "dm_control" in file.read_text() and not importlib.util.find_spec("dm_control"):
        pytest.skip("needs the models of dm-control")
    task = load_task(file)
    assert 0 < CostEvaluator(task).read(task.start(0)).costs.sum() < np.inf


def test_the_plain_samplers_plan_costs_what_playing_it_costs():
    task = load_task("cartpole")
    model, evaluator, sampler = task.planning_model, CostEvaluator(task), PlainSampler(task, 0)
    data, costs = task.start(0, model), []
    predicted = sampler.plan(data, 16)
    for _ in range(horizon_steps(task)):
        data.ctrl[:] = sampler.action(data.time + model.opt.timestep / 2)
        mujoco.mj_step(model, data)
        costs.append(evaluator.read(data).costs.sum())
    assert data.ctrl.any()
    assert predicted == pytest.approx(np.mean(costs))


def test_the_plain_sampler_does_better_than_holding_still():
    assert plain_cost("cartpole", "", 32, 4.0, 0)["cost"] < 0.7 * plain_cost("cartpole", "", 1, 4.0, 0)["cost"]
