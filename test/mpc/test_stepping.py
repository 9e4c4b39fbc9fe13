"""Compiled stepping against MuJoCo's Python bindings."""

import copy

import mujoco
import numpy as np
import pytest
from small_problems import FEW_PLANNERS
from task_files import PUSH, PUSHER, write_task

from pmda_ros import Controller, load_task
from pmda_ros.mpc.robot_search import RobotSearch
from pmda_ros.mpc.rollout.parameterisation import SETPOINT_RATE, parameterise
from pmda_ros.physics.capi import INTEGRATION
from pmda_ros.search.registry import PlannerSettings
from pmda_ros.tasks.costs.evaluator import CostEvaluator

MOTOR_ARM = """
<mujoco>
  <worldbody>
    <body><joint name="x" axis="0 1 0"/><geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/>
      <body pos="0.3 0 0"><joint name="y" axis="0 1 0"/><geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/></body>
    </body>
  </worldbody>
  <actuator><motor joint="x" ctrlrange="-20 20"/><motor joint="y" ctrlrange="-20 20"/></actuator>
</mujoco>
"""


@pytest.fixture(scope="module", params=["cartpole", "arm_reach", "pusher", "motor_arm"])
def task(request, tmp_path_factory):
    own = {"pusher": {"xml": PUSHER, "costs": PUSH}, "motor_arm": {"xml": MOTOR_ARM}}.get(request.param)
    return load_task(write_task(tmp_path_factory.mktemp("task"), **own) if own else request.param)


def integration_state(model, data):
    state = np.zeros(mujoco.mj_stateSize(model, INTEGRATION))
    mujoco.mj_getState(model, data, state, INTEGRATION)
    return state


@pytest.mark.parametrize("name", FEW_PLANNERS)
def test_the_states_of_the_best_path_are_those_of_mj_step(task, name):
    model = task.planning_model
    data = task.start(0, model)
    data.mocap_pos += 0.1
    settings, still = PlannerSettings(name=name), np.zeros((model.nmocap, 3))
    search = RobotSearch(task, settings, 0, 1, parameterise(task), np.zeros(model.nv), still)
    (problem,), rows = search.problems, np.zeros((search.steps + 1, search.layout.row_size))
    rows[:, model.nu : 2 * model.nu] = data.ctrl
    rows, (path, *_) = search.improve(data._address, rows, 0.0, np.inf, 3000)
    assert rows[1:, : model.nu].any()
    for depth, ctrls in enumerate(np.split(rows[1:, model.nu : 2 * model.nu], problem.boundaries[1:-1])):
        for after in ctrls:
            # A ramped setpoint is recorded as of the step's end, and MuJoCo reads it at the step's start.
            data.ctrl[:] = np.where(problem.inputs.mode == SETPOINT_RATE, data.ctrl, after)
            mujoco.mj_step(model, data)
            data.ctrl[:] = after
        state = integration_state(model, data)
        np.testing.assert_allclose(path.states[depth + 1, : len(state)], state, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_plan_costs_what_playing_it_costs(task, threads):
    model, evaluator = task.planning_model, CostEvaluator(task)
    data = task.start(0, model)
    before = copy.copy(data)
    with Controller(task, threads=threads) as controller:
        plan = controller.plan(data, steps=2000)
    assert np.array_equal(integration_state(model, data), integration_state(model, before))
    costs = []
    while data.time < plan.end - 1e-6:
        data.ctrl[:] = plan.action(data.time + (1 - 1e-6) * model.opt.timestep)
        mujoco.mj_step(model, data)
        costs.append(evaluator.read(data).costs.sum())
    # The planner's cost also holds its penalties near limits, which only a task with such limits has.
    penalised = len(task.limits.soft) or len(task.limits.forbidden)
    assert plan.cost == pytest.approx(np.mean(costs), rel=0.05 if penalised else 1e-6)


@pytest.mark.parametrize(
    ("name", "overrides", "integrator"),
    [
        ("push", {}, "DISCRETE"),
        ("push", {"allow_contact": False}, "IMPLICITFAST"),
        ("push", {"solver.integrator": "implicitfast"}, "IMPLICITFAST"),
        ("walker", {}, "IMPLICITFAST"),
    ],
)
def test_stiff_servos_that_may_touch_things_are_solved_with_their_contacts(name, overrides, integrator):
    assert load_task(name, overrides).planning_model.opt.integrator == getattr(
        mujoco.mjtIntegrator, f"mjINT_{integrator}"
    )
