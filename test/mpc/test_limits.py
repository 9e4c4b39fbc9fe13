"""Plans keep to the robot's limits, hold still when there is nothing to do, and come to rest at the goal."""

import numpy as np
import pytest
from task_files import write_task

from pmda_ros import Controller, load_task
from pmda_ros.sim.episode import SAMPLE_SECONDS
from pmda_ros.sim.lockstep import run_episode

ACTUATORS = {
    "position": '<position joint="{0}" kp="2000" kv="100" ctrlrange="-3 3"/>',
    "velocity": '<velocity joint="{0}" kv="300" ctrlrange="-5 5"/>',
    "effort": '<motor joint="{0}" gear="60" ctrlrange="-1 1"/>',
}
ARM = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <default><joint axis="0 1 0" range="-1 1" armature="0.1"/><geom type="capsule" size="0.03" mass="1"/></default>
  <worldbody>
    <body><joint name="a"/><geom fromto="0 0 0 0.4 0 0"/>
      <body pos="0.4 0 0"><joint name="b"/><geom fromto="0 0 0 0.4 0 0"/></body>
    </body>
  </worldbody>
  <actuator>{}</actuator>
</mujoco>
"""


def drive(folder, kind, target, seconds=1.5, **robot):
    xml = ARM.format("".join(ACTUATORS[kind].format(joint) for joint in "ab"))
    costs = {"reach": {"qpos": "all", "target": target, "weight": 100}}
    task = load_task(write_task(folder, xml, costs=costs, horizon=0.6, robot=robot))
    with Controller(task, threads=1) as controller:
        return run_episode(controller, 0, seconds, steps=900)


@pytest.mark.parametrize("kind", ACTUATORS)
def test_joints_go_as_fast_as_allowed_and_no_faster(tmp_path, kind):
    episode = drive(tmp_path, kind, [0.9, -0.9], max_velocity=0.5)
    assert 0.4 < np.abs(episode.qvel).max() <= 0.5


@pytest.mark.parametrize("kind", ["position", "effort"])
def test_acceleration_is_limited(tmp_path, kind):
    episode = drive(tmp_path, kind, [0.9, -0.9], max_acceleration=2.0)
    window = 10  # samples: a servo rings a little around its setpoint
    change = np.abs(episode.qvel[window:] - episode.qvel[:-window]).max()
    assert 1.4 < change / (window * SAMPLE_SECONDS) <= 2.0 * 1.05


def test_effort_is_limited(tmp_path):
    torque = 60 * np.abs(drive(tmp_path, "effort", [-0.9, -0.9], max_effort=12).ctrl).max()
    assert 11 < torque <= 12 + 1e-9


@pytest.mark.parametrize(("kind", "rate", "unit"), [("position", 0.3, 1), ("velocity", 1.0, 1), ("effort", 30.0, 60)])
def test_commands_change_no_faster_than_allowed(tmp_path, kind, rate, unit):
    episode = drive(tmp_path, kind, [0.9, -0.9], max_command_rate=rate)
    window = 2  # samples in a period
    change = unit * np.abs(episode.ctrl[window:] - episode.ctrl[:-window]).max()
    assert 0.7 * rate < change / (window * SAMPLE_SECONDS) <= rate * (1 + 1e-6)


@pytest.mark.parametrize("kind", ACTUATORS)
def test_a_goal_beyond_the_range_stops_short_of_the_end(tmp_path, kind):
    episode = drive(tmp_path, kind, [2, -2], max_velocity=2.0)
    assert 0.9 < np.abs(episode.qpos).max() < 1.0


@pytest.mark.parametrize("kind", ["position", "effort"])
def test_a_robot_at_its_goal_holds_still_against_gravity(tmp_path, kind):
    episode = drive(tmp_path, kind, [0, 0], seconds=0.5)
    assert np.abs(episode.qpos).max() < 1e-3


@pytest.mark.parametrize("planner", ["pmda", "voot"])
def test_the_arm_settles_and_stays_quiet(planner):
    with Controller(load_task("arm_reach"), planner, threads=1) as controller:
        episode = run_episode(controller, 100, steps=3000)
    last_second = episode.times > episode.times[-1] - 1
    assert episode.distances[last_second, episode.terms.index("reach")].max() < 0.002
    assert np.abs(episode.qvel[last_second]).max() < 0.02


@pytest.mark.parametrize("gear", [1, -2])
def test_no_plan_drives_a_velocity_servo_into_its_stop(tmp_path, gear):
    xml = f"""<mujoco><option integrator="implicitfast"/><worldbody><body>
      <joint name="x" type="slide" axis="1 0 0" range="-0.02 0.02"/><geom size="0.05" mass="0.1"/></body></worldbody>
      <actuator><velocity joint="x" kv="20" gear="{gear}"/></actuator></mujoco>"""
    task = load_task(write_task(tmp_path, xml, robot={"max_velocity": 0.5}))  # the target lies far beyond the stop
    with Controller(task, threads=1) as controller:
        positions = run_episode(controller, 0, 2.0, steps=300).qpos
    assert 0.018 < positions.max() < 0.0195
