"""The stop command, on a simulated robot."""

import math

import mujoco
import numpy as np
import pytest
from checked_loop import PERIOD, Rig

from pmda_ros import load_task
from pmda_ros.commands.command import Command
from pmda_ros.safety.commander import Commander

SPEEDS = np.array([1.2, -0.6, -0.8, 1.0, -1.0, 1.4])


def effort_arm(compensated=False, lag=0.0, **plant):
    def thrown(rig):
        rig.plant.data.qvel[:] = SPEEDS

    overrides = {"robot.command": "effort", "robot.gravity_compensated": compensated, "robot.lag": lag}
    rig = Rig(load_task("arm_reach", overrides), start=thrown, **plant)
    return rig, Commander(rig.task.robot, rig.state, PERIOD)


def keep_stopping(rig, commander, seconds):
    for _ in range(round(seconds / PERIOD)):
        rig.receive(commander.stop())
        rig.advance()


def weight(rig):
    data = mujoco.MjData(rig.task.model)
    data.qpos[:] = rig.plant.data.qpos
    mujoco.mj_forward(rig.task.model, data)
    return data.qfrc_bias


@pytest.mark.parametrize(("lag", "latency"), [(0, 0), (0.04, 0.04), (0.1, 0.1), (0, 0.04)])
def test_damping_brings_an_effort_arm_to_rest_within_its_limits(lag, latency):
    rig, commander = effort_arm(compensated=True, lag=lag, latency=latency)
    keep_stopping(rig, commander, 2.5)
    assert (np.abs([each.ctrl for each in rig.sent]) <= [150, 150, 150, 28, 28, 28]).all()
    assert max(rig.speeds) < 1.1 * np.abs(SPEEDS).max()
    assert rig.speed < 0.01


def test_damping_that_the_limits_cut_still_takes_energy_out():
    task, random = effort_arm()[0].task, np.random.default_rng(0)
    for velocity in random.uniform(-4.5, 4.5, (50, 6)):
        rig = Rig(task, start=lambda rig, velocity=velocity: np.copyto(rig.plant.data.qvel, velocity))
        assert (Commander(task.robot, rig.state, PERIOD).stop().ctrl - weight(rig)) @ velocity < 0


@pytest.mark.parametrize("compensated", [False, True])
@pytest.mark.parametrize("spoil", ["silence", "nan"])
def test_without_good_state_an_effort_arm_is_braked_on_its_model(spoil, compensated):
    rig, commander = effort_arm(compensated)
    keep_stopping(rig, commander, 0.05)
    rig.silent = True
    if spoil == "nan":
        rig.state.update(["elbow_joint"], [math.nan], [0.0], 0.0)
    keep_stopping(rig, commander, 0.9)
    assert max(rig.speeds) < 1.1 * np.abs(SPEEDS).max()
    assert rig.speed < 0.1


def test_the_last_command_follows_braking_and_has_no_damping():
    rig, commander = effort_arm()
    commander.finish(rig.receive, rig.advance)
    assert rig.speed < 0.02
    assert rig.sent[-1].ctrl == pytest.approx(weight(rig))


def moving_arm(unseen, **plant):
    """Ramp the setpoints for 0.4 s. The state is silent for the last `unseen` commands."""
    rig = Rig(load_task("arm_reach"), **plant)
    commander, ctrl = Commander(rig.task.robot, rig.state, PERIOD), rig.qpos
    for tick in range(40):
        ctrl, rig.silent = ctrl + SPEEDS * PERIOD * tick / 40, tick >= 40 - unseen
        rig.receive(commander.move(Command(ctrl, lambda later, ctrl=ctrl: ctrl + later * SPEEDS / 2)))
        rig.advance()
    return rig, commander


@pytest.mark.parametrize("unseen", [0, 12], ids=["fresh", "stale"])
def test_a_moving_arm_is_not_sent_back(unseen):
    rig, commander = moving_arm(unseen)
    keep_stopping(rig, commander, 1)
    assert len(rig.sent) > 50
    assert (np.diff([each.ctrl for each in rig.sent], axis=0) * SPEEDS >= 0).all()
    assert rig.speed < 0.01


def test_an_arm_that_ignores_its_setpoints_is_sent_none_but_its_own_pose():
    rig, commander = moving_arm(0, execution_speed=0)
    keep_stopping(rig, commander, 2)
    assert all(each.ctrl == pytest.approx(rig.qpos, abs=1e-4) for each in rig.sent[40:])
