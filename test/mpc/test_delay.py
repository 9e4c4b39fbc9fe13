"""Predicting the state across the time that a plan takes to act."""

import mujoco
import numpy as np
import pytest

from pmda_ros import Controller, load_task
from pmda_ros.mpc.plan import Plan, Schedule

DELAY = 0.1
TIP = "tip"


@pytest.fixture
def controller():
    with Controller(load_task("cartpole"), threads=1) as controller:
        yield controller


def play(model, data, ctrl_at, until):
    while data.time < until - 1e-9:
        data.ctrl[:] = ctrl_at(data.time + model.opt.timestep / 2)
        mujoco.mj_step(model, data)


def first_point_error(task, data, plan, ctrl_at):
    """Return how far the plan's first predicted point is from where the true model gets to."""
    play(task.model, data, ctrl_at, plan.start)
    play(task.model, data, plan.action, plan.start + task.planning_model.opt.timestep)
    mujoco.mj_forward(task.model, data)
    return np.linalg.norm(plan.path[0] - data.site(TIP).xpos)


def moving_start(task):
    data = task.start(0)
    data.qvel[:] = [1.0, 0.0]  # 10 cm within the delay
    return data


def test_the_plan_starts_from_where_the_sent_commands_lead(controller):
    def sent(time):
        return np.array([1.0 if time < 0.06 else -0.5])

    data = moving_start(controller.task)
    plan = controller.plan(data, steps=1000, delay=DELAY, sent=sent)
    assert plan.start == pytest.approx(DELAY)
    assert first_point_error(controller.task, data, plan, sent) < 0.004


@pytest.mark.parametrize("sent", [None, lambda _time: None], ids=["not_given", "not_known"])
def test_without_sent_commands_the_last_plan_is_assumed(controller, sent):
    data = moving_start(controller.task)
    last = controller.plan(data, steps=3000)
    plan = controller.plan(data, steps=1000, delay=DELAY, sent=sent)
    assert first_point_error(controller.task, data, plan, last.action) < 0.004


def test_until_it_starts_a_plan_repeats_the_plans_before_it(controller):
    task = controller.task
    data = moving_start(task)
    last = controller.plan(data, steps=1000, delay=DELAY)
    for _ in range(8):
        play(task.model, data, last.action, data.time + task.spec.period)
        plan = controller.plan(data, steps=1000, delay=DELAY)
        for time in np.linspace(data.time, plan.start - 1e-3, 20):
            assert np.array_equal(plan.action(time), last.action(time))
        last = plan
    assert len(plan.schedules) <= DELAY / task.spec.period + 2


def test_a_held_command_has_the_impulse_of_the_steps_that_it_spans():
    rows = np.array([[0.0, 0.0], [4.0, 4.0], [-2.0, -2.0], [6.0, 6.0]])
    plan = Plan((Schedule(1.0, 0.015, rows, np.zeros(1, bool)),), 0.0, 0, 0, 0.0)
    assert [plan.mean_action(time, 0.01)[0] for time in (1.0, 1.01, 1.02, 1.03)] == [4, 1, -2, 6]
