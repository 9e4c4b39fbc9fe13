"""MJCF as users have it: each kind of actuator holds its pose and reaches a goal, with no settings."""

import mujoco
import numpy as np
import pytest
import trimesh
from task_files import write_task

from pmda_ros import Controller, load_task
from pmda_ros.sim.lockstep import run_episode

LEVER = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast"/>
  <worldbody>
    <body name="lever">
      <joint name="x" axis="0 1 0" range="-1.5 1.5" damping="0.3"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02" mass="1"/>
      <site name="end" pos="0.3 0 0"/>
    </body>
    {world}
  </worldbody>
  <tendon><fixed name="cord"><joint joint="x" coef="0.5"/></fixed></tendon>
  <actuator>{actuator}</actuator>
  {rest}
</mujoco>
"""
ACTUATORS = {
    "none": "",
    "unlimited motor": '<motor joint="x" gear="3"/>',
    "unlimited servo": '<position joint="x" kp="40" kv="3"/>',
    "filtered servo": '<position joint="x" kp="40" kv="3" timeconst="0.05"/>',
    "filtered motor": '<general joint="x" dyntype="filterexact" dynprm="0.05" ctrlrange="-5 5"/>',
    "integrator": '<intvelocity joint="x" kp="400" kv="10" actrange="-2 2"/>',
    "tendon": '<motor tendon="cord"/>',
    "muscles": "".join(f'<muscle joint="x" gear="{g}" force="8" lengthrange="-1.5 1.5"/>' for g in (1, -1)),
}
REACH = {"reach": {"qpos": "x", "target": 0.8, "weight": 10, "norm": "smooth_l2"}, "calm": {"qvel": "x", "weight": 0.1}}


def lever(folder, actuator="", world="", rest="", **keys):
    xml = LEVER.format(actuator=actuator, world=world, rest=rest)
    return load_task(write_task(folder, xml, **{"costs": REACH, "success": {"reach": 0.05}} | keys))


def succeeds(task):
    with Controller(task, threads=1) as controller:
        return run_episode(controller, 0, 2.5, steps=1500).success


@pytest.mark.parametrize("actuator", ACTUATORS.values(), ids=ACTUATORS)
def test_an_actuator_holds_the_start_and_reaches_a_goal(tmp_path, actuator):
    task = lever(tmp_path, actuator, start={"qpos": {"x": 0.3}})
    data = task.start(None)
    mujoco.mj_step(task.model, data, 40)
    assert data.qpos[0] == pytest.approx(0.3, abs=0.01)
    assert np.isfinite([task.limits.low, task.limits.high]).all()
    assert succeeds(task)


def test_includes_meshes_keyframes_and_unnamed_mocap_free_and_ball_bodies(tmp_path):
    (tmp_path / "parts").mkdir()
    trimesh.creation.box([0.1] * 3).export(tmp_path / "parts/block.stl")
    (tmp_path / "parts/assets.xml").write_text('<mujoco><asset><mesh file="parts/block.stl"/></asset></mujoco>')
    world = """
      <body mocap="true" pos="0 0 -0.3"/>
      <body pos="2 0 0"><freejoint/><geom type="mesh" mesh="block"/></body>
      <body pos="0 2 0"><joint type="ball"/><geom size="0.1" pos="0 0 -0.2"/></body>"""
    rest = '<include file="parts/assets.xml"/><keyframe><key qpos="0.4  2 0 0 1 0 0 0  1 0 0 0"/></keyframe>'
    costs = {"reach": {"position": "end", "target": {"position": "body_2"}, "weight": 30, "norm": "smooth_l2"}}
    task = lever(tmp_path, ACTUATORS["unlimited servo"], world, rest, costs=costs)
    assert task.start(None).qpos[0] == 0.4
    assert succeeds(task)


def test_a_motor_carries_the_joint_that_an_equality_ties_to_it(tmp_path):
    world = '<body pos="0 1 0"><joint name="y" axis="0 1 0"/><geom size="0.05" pos="0.2 0 0" mass="1"/></body>'
    rest = '<equality><joint joint1="y" joint2="x" polycoef="0 2 0 0 0"/></equality>'
    data = lever(tmp_path, '<motor joint="x"/>', world, rest, start={"qpos": {"x": 0.3}}).start(None)
    assert data.qpos == pytest.approx([0.3, 0.6])
    assert data.ctrl[0] == pytest.approx(-9.81 * (0.15 * np.cos(0.3) + 2 * 0.2 * np.cos(0.6)))


def test_a_weld_to_a_mocap_body_gives_way_to_derived_actuators(tmp_path):
    weld = '<equality><weld body1="handle" body2="lever"/></equality>'
    assert succeeds(lever(tmp_path, world='<body name="handle" mocap="true"/>', rest=weld))


def test_another_quantity_keeps_the_motors_name_and_strength(tmp_path):
    task = lever(tmp_path, '<motor name="m" joint="x" gear="4" ctrlrange="-1 1"/>', robot={"command": "position"})
    assert (task.actuators.kind, task.model.actuator(0).name) == (["position"], "m")
    assert task.model.jnt_actfrcrange[0].tolist() == [-4, 4]
    assert succeeds(task)
