"""A thin part does not pass through a thin obstacle between two steps: not in a plan, the last check or a result."""

import mujoco
import numpy as np
import pytest
from task_files import write_task
from thin_scenes import PLANT_STEP, GapWatch, thin_task

from pmda_ros import Controller, load_task
from pmda_ros.mpc.plan import Plan, Schedule
from pmda_ros.safety.validation.validator import CommandValidator, UnsafeCommandError
from pmda_ros.sim.lockstep import run_episode
from pmda_ros.tasks.costs.evaluator import CostEvaluator

pytestmark = pytest.mark.slow

# At full speed the 10 mm needle goes 50 mm in a planning step. The pane is 2 mm thick, and the elbow can avoid it.
NEEDLE = f"""
<mujoco>
  <compiler angle="radian"/>
  <option timestep="{PLANT_STEP}" integrator="implicitfast"/>
  <default><joint axis="0 0 1" range="-2.6 2.6"/><geom type="capsule"/></default>
  <worldbody>
    <geom name="pane" type="box" pos="0.8 0 0.1" size="0.3 0.001 0.1"/>
    <body pos="0 0 0.35"><joint name="shoulder"/><geom fromto="0 0 0 0.45 0 0" size="0.035"/>
      <body pos="0.45 0 0"><joint name="elbow"/><geom fromto="0 0 0 0.4 0 0" size="0.03"/>
        <geom name="needle" fromto="0.4 0 0 0.4 0 -0.25" size="0.005"/><site name="tool" pos="0.4 0 -0.25"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""
SPEED = 3.0
PHASES = np.linspace(0, SPEED * 0.02, 7, endpoint=False)  # rad; most put the pane between the ends of two steps
SCENES = [(seed, None) for seed in range(18)]  # and `max_acceleration`
# A coarse step predicts weak servos worst, the more so if the task claims more acceleration than they have.
SCENES += [(129, None), (207, None), (243, 60), (119, 60), (143, 60)]


def needle_task(folder, command):
    reach = {"position": "tool", "target": [0.35, 0.7, 0.1], "weight": 10, "norm": "smooth_l2", "smoothing": 0.02}
    return load_task(
        write_task(
            folder,
            NEEDLE,
            costs={"reach": reach, "calm": {"qvel": "all", "weight": 0.1}},
            success={"reach": 0.01},
            allow_contact=False,
            start={"qpos": {"shoulder": -1.2, "elbow": 0.5}, "spread": 0.2},
            robot={"command": command, "max_velocity": SPEED},
        )
    )


def nothing_sent(_):
    return None


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("command", ["effort", "velocity"])
def test_the_needle_goes_round_the_pane_and_the_last_check_lets_it(tmp_path, command, seed):
    task = needle_task(tmp_path, command)
    gaps, check = GapWatch(task), CommandValidator(task, task.spec.period)

    def look_ahead(data, plan):
        check.look_ahead(plan, data.time, data, nothing_sent)

    with Controller(task, seed=seed, threads=1) as controller:
        episode = run_episode(controller, seed, 3.0, steps=2000, watch=look_ahead, show=gaps)
    assert gaps.least > 0.25 * task.spec.contact_margin
    assert episode.success
    assert np.abs(episode.qvel).max() > 0.8 * SPEED


@pytest.mark.parametrize(("command", "ctrl"), [("effort", [0, 0]), ("velocity", [SPEED, 0])])
def test_the_last_check_refuses_a_swing_through_the_pane(tmp_path, command, ctrl):
    task = needle_task(tmp_path, command)
    check, data = CommandValidator(task, task.spec.period), task.start(None)
    swing = Plan((Schedule(0.0, 1.0, np.tile([*ctrl, *ctrl], (2, 1)).astype(float), np.zeros(2, bool)),), 0, 0, 0, 0)
    for phase in PHASES:
        data.qpos[:], data.qvel[:] = [-0.05 - phase, 0], [SPEED, 0]
        with pytest.raises(UnsafeCommandError, match="pane and needle would touch"):
            check.look_ahead(swing, 0.0, data, nothing_sent)
        data.qpos[0] = 0.05 + phase
        check.look_ahead(swing, 0.0, data, nothing_sent)


@pytest.mark.parametrize(("seconds", "touching"), [(0.01, True), (1.0, False), (-0.01, False)])
def test_a_result_counts_a_contact_between_two_readings_that_follow_closely(tmp_path, seconds, touching):
    task = needle_task(tmp_path, "effort")
    evaluator, data = CostEvaluator(task), mujoco.MjData(task.model)
    data.qpos[0] = -0.015
    assert not evaluator.read(data).touching
    data.qpos[0], data.time = 0.015, seconds
    assert evaluator.read(data).touching == touching


@pytest.mark.parametrize(("seed", "acceleration"), SCENES)
def test_no_thin_part_touches_a_thin_obstacle_at_full_speed(tmp_path, seed, acceleration):
    task = thin_task(tmp_path, seed, max_acceleration=acceleration)
    gaps = GapWatch(task)
    with Controller(task, seed=seed, threads=1) as controller:
        episode = run_episode(controller, seed, 1.5, steps=2000, show=gaps)
    assert gaps.least > 0
    assert not episode.touched
    assert np.abs(episode.qvel).max() > 1.5  # an arm that crept would prove nothing
