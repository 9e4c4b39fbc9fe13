"""The stop command, on a simulated robot."""

import math

import mujoco
import numpy as np
import pytest
from checked_loop import PERIOD, Rig

from pmda_ros import load_task
from pmda_ros.control import stop as stop_module
from pmda_ros.control.stop import Stop

SPEEDS = np.array([1.2, -0.6, -0.8, 1.0, -1.0, 1.4])


def effort_arm(compensated=False, lag=0.0, **plant):
    overrides = {"robot.command": "effort", "robot.gravity_compensated": compensated, "robot.lag": lag}
    rig = Rig(load_task("arm_reach", overrides), **plant)
    rig.plant.data.qvel[:] = SPEEDS
    rig.observe()
    return rig, Stop(rig.task, rig.state, PERIOD)


def weight(rig):
    data = mujoco.MjData(rig.task.model)
    data.qpos[:] = rig.plant.data.qpos
    mujoco.mj_forward(rig.task.model, data)
    return data.qfrc_bias


@pytest.mark.parametrize(("lag", "latency"), [(0, 0), (0.04, 0.04), (0.1, 0.1), (0, 0.04)])
def test_damping_brings_an_effort_arm_to_rest_within_its_limits(lag, latency):
    rig, stop = effort_arm(compensated=True, lag=lag, latency=latency)
    for _ in range(250):
        ctrl = stop.ctrl()
        assert (np.abs(ctrl) <= [150, 150, 150, 28, 28, 28]).all()
        rig.send(ctrl)
        assert np.abs(rig.plant.data.qvel).max() < 1.1 * np.abs(SPEEDS).max()
    assert np.abs(rig.plant.data.qvel).max() < 0.01


def test_damping_that_the_limits_cut_still_takes_energy_out():
    rig, stop = effort_arm()
    random = np.random.default_rng(0)
    for _ in range(50):
        rig.plant.data.qvel[:] = velocity = random.normal(0, 20, 6)
        rig.observe()
        assert (stop.ctrl() - weight(rig)) @ velocity < 0


@pytest.mark.parametrize("spoil", ["stale", "nan"])
def test_without_good_state_only_the_weight_is_carried(spoil):
    rig, stop = effort_arm()
    assert stop.ctrl() != pytest.approx(weight(rig), abs=1)
    if spoil == "nan":
        rig.state.update(["elbow_joint"], [math.nan], [0.0], 0.0)
    else:
        rig = Rig(rig.task, timeout=1e-9)
        rig.plant.data.qvel[:] = SPEEDS
        rig.observe()
        stop = Stop(rig.task, rig.state, PERIOD)
    assert stop.ctrl() == pytest.approx(weight(rig))


def test_the_last_command_follows_braking_and_has_no_damping(monkeypatch):
    monkeypatch.setattr(stop_module, "LONGEST_BRAKING", 60)
    (rig, stop), sent = effort_arm(), []
    stop.finish(sent.append, lambda _: rig.send(sent[-1]))
    assert np.abs(rig.plant.data.qvel).max() < 0.02
    assert sent[-1] == pytest.approx(weight(rig))


def moving_arm(timeout, unseen, **plant):
    """Ramp the setpoints for 0.4 s. The state is silent for the last `unseen` commands."""
    rig = Rig(load_task("arm_reach"), timeout, **plant)
    stop, ctrl = Stop(rig.task, rig.state, PERIOD), rig.plant.data.qpos.copy()
    for tick in range(40):
        ctrl = ctrl + SPEEDS * PERIOD * tick / 40
        stop.note(ctrl)
        rig.plant.take_ctrl(ctrl)
        rig.plant.advance(PERIOD)
        rig.clock.tick(rig.plant.time)
        if tick < 40 - unseen:
            rig.observe()
    return rig, stop, ctrl


@pytest.mark.parametrize(("timeout", "unseen"), [(10, 0), (1e-9, 12)], ids=["fresh", "stale"])
def test_a_moving_arm_is_not_sent_back(timeout, unseen):
    rig, stop, last = moving_arm(timeout, unseen)
    assert ((stop.ctrl() - rig.plant.data.qpos) * SPEEDS > 0).all()
    assert ((last - stop.ctrl()) * SPEEDS >= 0).all()


@pytest.mark.parametrize(("timeout", "unseen"), [(10, 0), (1e-9, 12)], ids=["fresh", "stale"])
def test_an_arm_that_ignores_its_setpoints_is_held_where_it_is(timeout, unseen):
    rig, stop, _ = moving_arm(timeout, unseen, execution_speed=0)
    assert stop.ctrl() == pytest.approx(rig.plant.data.qpos, abs=1e-4)


@pytest.mark.parametrize(("shift", "follows"), [(0.01, False), (0.3, True)])
def test_the_hold_follows_a_jog_but_not_a_sag(monkeypatch, shift, follows):
    monkeypatch.setattr(stop_module, "LONGEST_BRAKING", -1)
    rig = Rig(load_task("arm_reach"))
    stop = Stop(rig.task, rig.state, PERIOD)
    held = stop.ctrl()
    rig.plant.data.qpos[0] += shift
    rig.observe()
    assert stop.ctrl() == pytest.approx(rig.plant.data.qpos if follows else held)
