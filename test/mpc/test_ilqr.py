"""iLQR in a warm search: its Jacobians, its steps, and when it is not used."""

import math

import mujoco
import numpy as np
import pytest
from task_files import PUSH, PUSHER, SLIDER, write_task

from pmda_ros import Controller, InputError, load_task
from pmda_ros.bench.efficiency.scaling import chain_task
from pmda_ros.mpc.ilqr.jacobians import NUDGE, linearise
from pmda_ros.mpc.ilqr.schedule import begin_search, end_iteration, new_schedule, note_first_plan
from pmda_ros.mpc.rollout.parameterisation import horizon_steps
from pmda_ros.search.engine.loop import UNLIMITED
from pmda_ros.search.engine.path import new_path
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.costs.kernel import planning_cost, weigh_errors

# With a passive joint it is driven by bare forces, and not as an arm is.
FREE_SLIDER = SLIDER.replace("<geom", '<joint type="slide" axis="0 1 0"/><geom')
REACH = {"reach": {"qpos": "x", "target": 0.3}, "effort": {"ctrl": "all", "weight": 0.1}}


@pytest.mark.parametrize("name", ["pusher", "walker", "quadrotor"])
def test_jacobians_are_mujocos_and_count_as_steps(name, tmp_path):
    task = load_task(write_task(tmp_path, PUSHER, costs=PUSH) if name == "pusher" else name)
    model = task.exact_planning_model
    with Controller(task, threads=1) as controller:
        controller.plan(task.start(0), steps=600)
        problem = controller._planner.problems[0]
    states, jacobians = problem.layout.tangent_size, problem.ilqr.jacobians
    problem.step_limit, problem.deadline = UNLIMITED, math.inf
    for step in (5, 20, 30):
        before = problem.steps
        assert linearise(jacobians, problem, step, 0)
        assert problem.steps - before == 1 + states + model.nu
        row, data = problem.nominal[step], mujoco.MjData(model)
        point = row[problem.layout.vector_at : problem.layout.errors_at]
        data.qpos, data.qvel, data.act = np.split(point, [model.nq, model.nq + model.nv])
        data.ctrl = row[model.nu : 2 * model.nu]
        by_state, by_ctrl = np.zeros((states, states)), np.zeros((states, model.nu))
        mujoco.mjd_transitionFD(model, data, NUDGE, False, by_state, by_ctrl, None, None)
        ours = jacobians.matrices[: states + model.nu, :states].T
        np.testing.assert_allclose(ours, np.hstack([by_state, by_ctrl]), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("norm", ["quadratic", "l2", "smooth_l2", "at_least", "at_most"])
def test_weighted_errors_are_the_slope_of_the_cost(norm, tmp_path):
    term = {"qvel": "ball", "target": 0.1, "norm": norm, "weight": 3}
    task = load_task(
        write_task(tmp_path, PUSHER.replace("<freejoint/>", '<freejoint name="ball"/>'), costs={"t": term})
    )
    data = task.start(0)
    costs, speeds = task.costs.bind(task.model, data, task.limits), np.random.default_rng(0).normal(size=6)

    def cost(at):
        data.qvel[1:] = at
        return planning_cost(costs)

    slope = [(cost(speeds + 1e-6 * axis) - cost(speeds - 1e-6 * axis)) / 2e-6 for axis in np.eye(6)]
    cost(speeds)
    weights = np.zeros(7)
    weigh_errors(costs, costs.errors, weights)
    np.testing.assert_allclose((weights * costs.errors)[:6], slope, rtol=0.03, atol=1e-6)


@pytest.mark.parametrize("planner", ["pmda", "voot", "ilqr"])
def test_a_linear_robot_gets_the_least_squares_plan_from_few_rollouts(planner, tmp_path):
    task = load_task(write_task(tmp_path, FREE_SLIDER, costs=REACH, horizon=1.0, timestep=0.02))
    steps = horizon_steps(task)
    positions = 5 * 0.02**2 * np.tril(1 + np.subtract.outer(range(steps), range(steps)))  # by each step's ctrl
    wanted = np.r_[np.full(steps, 0.3), np.zeros(steps)]
    ctrls, (least,), *_ = np.linalg.lstsq(np.vstack([positions, 0.1**0.5 * np.eye(steps)]), wanted)
    with Controller(task, planner, threads=1) as controller:
        plan = [controller.plan(task.start(0), steps=12 * steps) for _ in range(3)][-1]
    assert plan.steps <= 12 * steps
    assert plan.cost == pytest.approx(least / steps, rel=0.003)
    np.testing.assert_allclose(plan.schedules[0].rows[1:, 1], ctrls, atol=0.05)


@pytest.mark.parametrize("start", [0.0, 7.0])
def test_a_cost_that_reads_the_clock_gets_the_least_squares_plan(start, tmp_path):
    model = FREE_SLIDER.replace("</mujoco>", '<sensor><clock name="t"/></sensor></mujoco>').replace('"-1 1"', '"-9 9"')
    costs = {"track": {"qpos": "x", "target": {"sensor": "t"}}, "effort": {"ctrl": "all", "weight": 0.1}}
    task = load_task(write_task(tmp_path, model, costs=costs, horizon=1.0, timestep=0.02))
    steps, data = horizon_steps(task), task.start(None)
    data.time = data.qpos[0] = start
    positions = 5 * 0.02**2 * np.tril(1 + np.subtract.outer(range(steps), range(steps)))
    wanted = np.r_[0.02 * np.arange(1, steps + 1), np.zeros(steps)]
    _, (least,), *_ = np.linalg.lstsq(np.vstack([positions, 0.1**0.5 * np.eye(steps)]), wanted)
    with Controller(task, "ilqr", threads=1) as controller:
        plan = [controller.plan(data, steps=12 * steps) for _ in range(3)][-1]
    assert plan.cost == pytest.approx(least / steps, rel=0.01)


def test_ilqr_alone_takes_a_step_where_the_first_regularisation_hides_its_gain(tmp_path):
    model = FREE_SLIDER.replace("</worldbody>", '<body name="lure" mocap="true"/></worldbody>')
    costs = {"track": {"position": "cart", "target": {"position": "lure"}}, "effort": {"ctrl": "all", "weight": 0.01}}
    task = load_task(write_task(tmp_path, model, costs=costs, horizon=1.0, timestep=0.02))
    velocity = np.zeros((task.model.nmocap, 3))
    velocity[-1, 0] = 1.0
    with Controller(task, "ilqr", threads=1) as controller:
        plans = [controller.plan(task.start(None), steps=600, mocap_velocity=velocity) for _ in range(4)]
    assert plans[-1].cost < 0.01  # holding still costs 0.34


def test_ilqr_alone_draws_nothing_and_ends_once_it_has_converged(tmp_path):
    task, plans = load_task(write_task(tmp_path, FREE_SLIDER, costs=REACH, horizon=1.0, timestep=0.02)), []
    for seed in range(2):
        with Controller(task, "ilqr", seed, threads=1) as controller:
            plans.append(controller.plan(task.start(None), steps=10**6))
    assert plans[0].cost == plans[1].cost
    assert plans[0].steps < 5000


def test_ilqr_is_refused_where_it_cannot_run_and_the_planner_stays():
    with Controller(load_task("cartpole", {"planner.variant": "paper"}), threads=1) as controller:
        with pytest.raises(InputError, match="ilqr needs"):
            controller.set_planner("ilqr")
        assert controller.planner == "pmda"


def test_it_finds_the_way_round_an_obstacle_that_perturbations_take_longer_for():
    def cost(guided):
        task = load_task("mobile_base", {"planner.guided": guided})
        with Controller(task, threads=1) as controller:
            return run_episode(controller, 0, 4.0, steps=10 * horizon_steps(task)).summary()["mean_cost"]

    assert cost(True) < 0.97 * cost(False)


def test_a_cost_that_is_nan_right_beside_the_plan_leaves_the_search_to_the_tree(tmp_path):
    (tmp_path / "edge.py").write_text(
        "def edge(qpos, qvel, ctrl, sensordata, params):\n    return (-qpos[0]) ** 0.5 - 1\n"
    )
    task = load_task(write_task(tmp_path, SLIDER, costs={"edge": {"function": "edge.py:edge"}}))
    with Controller(task, threads=1) as controller:
        plan = controller.plan(task.start(None), steps=3000)
    assert plan.cost < 0.8
    assert np.isfinite(plan.schedules[0].rows).all()


@pytest.mark.parametrize("limit", ["forcerange", "actuatorfrcrange"])
@pytest.mark.parametrize("gear", [1, -2])
def test_a_setpoint_leads_far_enough_for_all_its_servos_force_and_hardly_further(limit, gear, tmp_path):
    ranges = {"forcerange": "", "actuatorfrcrange": "", limit: f'{limit}="-4 4"'}
    model = f"""<mujoco><option gravity="0 0 0" timestep="0.02"/><worldbody><body>
        <joint name="x" type="slide" axis="1 0 0" {ranges["actuatorfrcrange"]}/><geom size="0.1" mass="8"/>
        </body></worldbody><actuator>
        <position joint="x" kp="50" kv="2" gear="{gear}" ctrlrange="-9 9" {ranges["forcerange"]}/>
        </actuator></mujoco>"""
    task = load_task(write_task(tmp_path, model, costs={"far": {"qpos": "x", "target": 4}}, horizon=1.0))
    data, most = task.start(None), 4 * abs(gear) if limit == "forcerange" else 4
    with Controller(task, threads=1) as controller:
        for _ in range(40):
            data.ctrl = controller.plan(data, steps=1000).action(data.time)
            mujoco.mj_step(task.model, data)
    assert data.qvel[0] == pytest.approx(most / 8 * data.time, rel=0.06)
    assert 0 < data.ctrl[0] / gear - data.qpos[0] < 0.15


@pytest.mark.parametrize(("settings", "omega"), [({}, 0.8), ({"guided": False}, 0.5), ({"choice": "visits"}, 0.5)])
def test_voot_explores_more_only_while_it_has_ilqr(settings, omega):
    with Controller(load_task("cartpole", {"planner": settings}), "voot", threads=1) as controller:
        (search,) = controller._planner.searches
    assert (search.omega, search.perturbation.refined) == (omega, not settings)


def layout_of(task, planner=None):
    with Controller(task, planner, threads=1) as controller:
        return controller._planner.layout, hasattr(controller._planner.problems[0], "ilqr")


def test_samplers_large_models_and_published_variants_carry_no_ilqr():
    layout, carried = layout_of(chain_task(30, 1.0, 4))
    assert (layout.tangent_size, carried) == (60, True)
    large, published = (chain_task(40, 1.0, 4), chain_task(30, 20.0, 4)), {"planner.variant": "paper"}
    for task in (*large, load_task("cartpole", published), load_task("cartpole", {"planner": "mppi"})):
        layout, carried = layout_of(task)
        assert not carried
        assert layout.row_size <= 4 * task.model.nu + 3


@pytest.mark.parametrize("planners", [("pmda", "mppi"), ("mppi", "pmda")])
def test_a_swap_between_a_tree_and_a_sampler_carries_the_plan_on(planners):
    task = load_task("cartpole")
    with Controller(task, planners[0], threads=1) as controller:
        before = [controller.plan(task.start(0), steps=3000) for _ in range(3)][-1]
        controller.set_planner(planners[1])
        after = controller.plan(task.start(0), steps=1)  # only replays
    assert after.cost == pytest.approx(before.cost, rel=1e-6)


@pytest.mark.parametrize(("upkeep", "kept", "confident"), [(0.01, 0.3, True), (0.5, 0.3, False), (0.5, 1.0, True)])
def test_confidence_goes_when_plans_need_mending_that_the_model_does_not_explain(upkeep, kept, confident):
    schedule, path = new_schedule(0), new_path(2, 1, 1)
    path.length, path.value = 2, -2.0
    for _ in range(5):
        path.rewards[:] = -1 - upkeep, -5
        note_first_plan(schedule, path)
        schedule.expected, schedule.tries = 1.0, 1
        end_iteration(schedule, kept)
        path.rewards[:] = -1
        begin_search(schedule, path, 32.0)
    assert schedule.confidence == pytest.approx(float(confident), abs=0.01)


@pytest.mark.parametrize(("kept", "damped"), [(0.2, True), (0.95, False)])
def test_a_model_with_a_low_gain_ratio_stays_regularised_though_every_step_helps(kept, damped):
    schedule = new_schedule(0)
    for _ in range(20):
        schedule.expected, schedule.tries = 1.0, 1
        end_iteration(schedule, kept)
    assert schedule.regularisation > 1 if damped else schedule.regularisation < 1e-3


def test_a_plan_whose_end_keeps_coming_apart_gets_less_of_ilqr():
    def credit(first_value):
        schedule, path = new_schedule(0), new_path(2, 1, 1)
        path.length, path.rewards[:] = 2, -1
        for _ in range(30):
            path.value = first_value
            note_first_plan(schedule, path)
            path.value = -2.0
            begin_search(schedule, path, 32.0)
        assert schedule.confidence == 1
        return schedule.credit

    assert 0 < credit(-3.0) < 0.2 * credit(-2.0)
