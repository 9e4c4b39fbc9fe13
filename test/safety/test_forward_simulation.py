"""Playing plans and sent commands in compiled code, against NumPy and MuJoCo's own bindings."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmda_ros import Controller, load_task
from pmda_ros.mpc.plan import Plan, Schedule, ctrls_in_effect
from pmda_ros.safety.validation.forward_simulation import USUAL_STEPS, ForwardSimulation

STEP, STEPS = 0.125, 4


def plan_of(*starts):
    """The first control is a setpoint, and the second is held through each step."""
    rows = np.random.default_rng(0).normal(size=(len(starts), STEPS + 1, 4))
    ramped = np.array([True, False])
    return Plan(
        tuple(Schedule(start, STEP, each, ramped) for start, each in zip(starts, rows, strict=True)), 0, 0, 0, 0
    )


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(-64, 128), st.integers(0, 16))
def test_the_newest_schedule_that_has_started_acts(first, every):
    plan, ctrls = plan_of(0.5, 0.25, 0.0), np.full((6, 2), np.nan)
    plan.sample(ctrls, first / 64, every / 64)
    for ctrl, time in zip(ctrls, (first + every * np.arange(6)) / 64, strict=True):
        start, _, rows, _ = next((each for each in plan.schedules if each.start <= time), plan.schedules[-1])
        ends = start + STEP * np.arange(STEPS + 1)
        held = rows[np.clip(np.searchsorted(ends, time, "right"), 1, STEPS), 3]
        assert ctrl == pytest.approx([np.interp(time, ends, rows[:, 2]), held], abs=1e-7)
        assert ctrl == pytest.approx(plan.action(time))


def test_where_nothing_is_known_to_be_sent_the_plan_acts_or_the_last_ctrl_holds():
    plan, ctrls, sent = plan_of(0.0), np.empty((3, 2)), {0.25: np.array([7.0, 8.0])}.get
    ctrls_in_effect(ctrls, 0.0, 0.25, sent, plan)
    assert np.array_equal(ctrls, [plan.action(0.0), [7, 8], plan.action(0.5)])
    ctrls_in_effect(ctrls, 0.0, 0.25, sent, np.array([1.0, 2.0]))
    assert ctrls.tolist() == [[1, 2], [7, 8], [7, 8]]


def test_a_long_forecast_goes_the_way_that_mujoco_does():
    task = load_task("cartpole")
    model, forecast, data = task.planning_model, ForwardSimulation(task), task.start(0, task.planning_model)
    step, states = model.opt.timestep, [np.concatenate([data.qpos, data.qvel])]

    def sent(time):
        return np.array([0.2 * np.sin(5 * time)])

    assert not forecast.start(data, 0.0)
    for steps in (3, 2 * USUAL_STEPS):
        assert not list(forecast.touches(steps * step, step, sent))
    for _ in range(2 * USUAL_STEPS):
        data.ctrl = sent(data.time + step / 2)
        mujoco.mj_step(model, data)
        states.append(np.concatenate([data.qpos, data.qvel]))
    assert forecast.states == pytest.approx(np.array(states), abs=1e-6)


def test_a_mujoco_error_in_a_forecast_is_raised_and_the_next_one_works():
    task = load_task("push")
    forecast, data = ForwardSimulation(task), task.start(0)
    solver, forecast.model.opt.solver = forecast.model.opt.solver, 99

    def play():
        forecast.start(data, 0.0)
        list(forecast.touches(0.4, 0.04, None))

    with pytest.raises(mujoco.FatalError, match="solver"):
        play()
    forecast.model.opt.solver = solver
    play()
    assert forecast.data.time == pytest.approx(0.4)


def test_the_searchs_cpu_time_adds_up_across_a_swap():
    task = load_task("cartpole")
    with Controller(task, threads=2) as controller:
        controller.plan(task.start(0), steps=5000)
        search, prediction = controller.cpu_seconds
        assert search > prediction == 0
        controller.set_planner("voot")
        controller.plan(task.start(0), steps=100, delay=0.02)
        assert controller.cpu_seconds[0] > search
        assert controller.cpu_seconds[1] > 0
