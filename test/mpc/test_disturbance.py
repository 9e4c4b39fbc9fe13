"""Robots that differ from their model: wrong masses, a load, a slow servo, a moving obstacle, noise."""

import copy

import mujoco
import numpy as np
import pytest

from pmda_ros import Controller, load_task
from pmda_ros.errors import InputError

pytestmark = pytest.mark.slow

EFFORT = {"robot.command": "effort", "robot.gravity_compensated": False}


def heavier(task, scale):
    model = copy.copy(task.model)
    model.body_mass[:] *= scale
    model.body_inertia[:] *= scale
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def run(task, model, seconds, before_step=lambda data: None, seed=0, **options):
    """Return the last state and the controller. `before_step` may change the ctrl, or anything else."""
    data = task.start(seed, model)
    with Controller(task, seed=seed, threads=1) as controller:
        while data.time < seconds:
            plan = controller.plan(data, steps=2000, **options)
            for _ in range(round(task.spec.period / model.opt.timestep)):
                data.ctrl[:] = plan.action(data.time + model.opt.timestep / 2)
                before_step(data)
                mujoco.mj_step(model, data)
    mujoco.mj_forward(model, data)
    return data, controller


def miss(data):
    return np.linalg.norm(data.site("tool").xpos - [0.45, 0.38, 0.2])


@pytest.mark.parametrize("scale", [0.8, 1.2])
def test_an_effort_arm_with_wrong_masses_learns_the_missing_weight_and_arrives(scale):
    task = load_task("arm_reach", EFFORT)
    data, controller = run(task, heavier(task, scale), 4)
    assert miss(data) < 0.002
    assert controller.compensation == pytest.approx(-data.qfrc_bias * (1 - 1 / scale), abs=0.3)


def test_without_compensation_it_ends_further_off():
    tasks = [load_task("arm_reach", EFFORT | {"compensation": share}) for share in (0, 0.25)]
    without, with_it = (miss(run(task, heavier(task, 1.2), 4)[0]) for task in tasks)
    assert without > 3 * with_it


def test_compensation_is_bounded():
    task = load_task("arm_reach", EFFORT | {"compensation": 0.02})
    _, controller = run(task, heavier(task, 1.5), 1)
    assert np.max(np.abs(controller.compensation) / task.limits.high) == pytest.approx(0.02)


def test_a_true_model_needs_next_to_none():
    task = load_task("arm_reach")
    _, controller = run(task, task.model, 3)
    assert np.abs(controller.compensation).max() < 0.2
    assert controller.pace == 1


def test_a_drone_with_a_payload_hovers_at_its_goal():
    task = load_task("quadrotor")
    data, _ = run(task, heavier(task, 1.2), 5)
    assert np.linalg.norm(data.qpos[:3] - [2, 1, 1.5]) < 0.05


def test_setpoints_wait_for_a_slow_robot():
    task = load_task("arm_reach")
    executed, leads, touched = task.start(0).ctrl.copy(), [], []
    most = 0.3 * task.limits.velocity * task.model.opt.timestep

    def slowly(data):
        leads.append(np.abs(data.ctrl - executed).max())
        executed[:] += np.clip(data.ctrl - executed, -most, most)
        data.ctrl[:] = executed
        touched.append(data.ncon)

    data, _ = run(task, task.model, 8, slowly)
    assert miss(data) < 0.01
    assert max(leads) < 0.3
    assert not any(touched)


def test_a_plan_allows_for_where_an_obstacle_will_be():
    task = load_task("mobile_base")
    data = task.start(0)
    data.mocap_pos[0] = [0, 2, 0]  # it walks at the robot
    costs = []
    for velocity in ([[0, 0, 0]], [[0, -20, 0]]):
        with Controller(task, threads=1) as controller:
            costs.append(controller.plan(data, steps=1, mocap_velocity=np.array(velocity) / 10).cost)
    assert costs[1] > 2 * costs[0]
    with Controller(task, threads=1) as controller, pytest.raises(InputError, match="mocap_velocity"):
        controller.plan(data, mocap_velocity=np.zeros(2))


CLIFF = """<mujoco><option timestep="0.01"/><worldbody><body><joint name="x" type="slide" axis="1 0 0"/>
<geom size="0.1" mass="1"/></body></worldbody>
<actuator><velocity joint="x" kv="20" ctrlrange="-1 1"/></actuator></mujoco>"""
NEAR_THE_EDGE = """
model: cliff.xml
horizon: 0.4
costs:
  on:   {qpos: x, target: 1, norm: l2}
  edge: {qpos: x, target: 0.2, norm: at_most, weight: 100}
"""


def test_planning_for_noise_keeps_back_from_an_edge(tmp_path):
    (tmp_path / "cliff.xml").write_text(CLIFF)
    (tmp_path / "cliff.yaml").write_text(NEAR_THE_EDGE)
    overshoots = []
    for expected in (0.0, 0.3):
        task, random, places = (
            load_task(tmp_path / "cliff.yaml", {"noise.ctrl": expected}),
            np.random.default_rng(0),
            [],
        )

        def shake(data, random=random, places=places):
            data.ctrl += 0.3 * random.normal()
            places.append(data.qpos[0])

        run(task, task.model, 4, shake)
        assert np.mean(places[100:]) > 0.15
        overshoots.append(np.maximum(np.array(places) - 0.2, 0).mean())
    assert overshoots[1] < overshoots[0] / 2


def test_planning_for_noise_swings_up_a_noisy_cart_pole():
    task = load_task("cartpole", {"noise.ctrl": 0.1})
    random, noise = np.random.default_rng(0), np.zeros(1)

    def shake(data):
        if round(data.time / task.model.opt.timestep) % 10 == 0:
            noise[:] = 0.1 * random.normal()
        data.ctrl += noise

    data, _ = run(task, task.model, 5, shake)
    assert np.cos(data.qpos[1]) > 0.95
