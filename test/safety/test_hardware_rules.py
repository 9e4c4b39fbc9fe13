"""On hardware a task needs speed limits, and touches nothing unless it says so."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from task_files import write_task
from thin_scenes import GapWatch

from pmda_ros import Controller, InputError, load_task
from pmda_ros.cli.main import main
from pmda_ros.physics.names import names_of
from pmda_ros.safety.hardware_rules import HARDWARE_SPEED_SCALE, load_on_hardware
from pmda_ros.sim.lockstep import run_episode

EXAMPLES = Path(__file__).parents[2] / "config/hardware"
DIFF_BASE = str(EXAMPLES / "diff_base/task.yaml")
COMMANDS = {"position": {}, "velocity": {}, "effort": {"gravity_compensated": False, "drive_watchdog": 0.1}}
BOOM = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 1"/>
    <body pos="0 0 0.3"><joint name="x" axis="0 1 0" range="-1.5 1.5"/>
      <geom name="boom" type="capsule" fromto="0 0 0 0.6 0 0" size="0.03"/><site name="tool" pos="0.6 0 0"/>
    </body>
  </worldbody>
</mujoco>
"""
UNDER_THE_FLOOR = {"reach": {"position": "tool", "target": [0.4, 0, -0.15], "weight": 10}}
WHEEL = """
<robot name="wheel">
  <link name="base"/>
  <link name="disc"><collision><geometry><cylinder radius="0.2" length="0.05"/></geometry></collision></link>
  <joint name="x" type="{}"><parent link="base"/><child link="disc"/><axis xyz="0 0 1"/>{}</joint>
</robot>
"""
# A base on a wheel and two feet, with a skid just above the floor and an arm; and a loose box.
TROLLEY = """
<mujoco>
  <option integrator="implicitfast"/>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 1"/>
    <body name="base" pos="0 0 0.1"><freejoint/>
      <geom name="deck" type="box" size="0.2 0.2 0.02"/><geom name="skid" size="0.045" pos="0.2 0.15 -0.05"/>
      <geom name="left" size="0.05" pos="-0.2 0.2 -0.05"/><geom name="right" size="0.05" pos="-0.2 -0.2 -0.05"/>
      <body name="wheel" pos="0.2 0 -0.05"><joint name="x" axis="0 1 0"/><geom size="0.05"/></body>
      <body name="arm" pos="0 0 0.2"><joint name="y" axis="0 1 0"/><geom name="hand" size="0.02" pos="0.5 0 0"/></body>
    </body>
    <body name="box" pos="1 1 0.06"><freejoint/><geom type="box" size="0.05 0.05 0.05"/></body>
  </worldbody>
</mujoco>
"""
CUSHIONED = TROLLEY.replace('name="floor"', 'name="floor" margin="0.02" pos="0 0 -0.02"')


def boom_file(folder, command="position", **keys):
    robot = {"command": command, "joints": ["x"], "max_velocity": 3, **COMMANDS[command]}
    return str(write_task(folder, BOOM, costs=UNDER_THE_FLOOR, robot=robot, **keys))


def wheel_file(folder, command, kind="revolute", limit='<limit lower="-3" upper="3" effort="0" velocity="0"/>'):
    (folder / "wheel.urdf").write_text(WHEEL.format(kind, limit))
    robot = {"command": command, "joints": ["x"], **COMMANDS[command]}
    costs = {"reach": {"qpos": "x", "target": 2.5, "weight": 100}}
    (folder / "task.yaml").write_text(json.dumps({"model": "wheel.urdf", "costs": costs, "robot": robot}))
    return str(folder / "task.yaml")


def run(task, seconds=1.0, show=None):
    with Controller(task, threads=1) as controller:
        return run_episode(controller, 0, seconds, steps=600, show=show)


@pytest.mark.parametrize("joint", [(), ("continuous", "")], ids=["limit of zero", "continuous"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_speed_limit_is_required_and_then_scaled(tmp_path, command, joint):
    path = wheel_file(tmp_path, command, *joint)
    with pytest.raises(InputError, match=r"needs a speed limit, and there is none for x; state robot\.max_velocity"):
        load_on_hardware(load_task, path, {})
    top_speed = np.abs(run(load_on_hardware(load_task, path, {"robot.max_velocity": 2})).qvel).max()
    assert 0.7 < top_speed / (2 * HARDWARE_SPEED_SCALE) <= 1


@pytest.mark.parametrize("limit", [0, -1])
def test_a_models_placeholder_is_no_speed_limit(tmp_path, limit):
    xml = BOOM.replace("</mujoco>", f'<custom><numeric name="max_velocity/x" data="{limit}"/></custom></mujoco>')
    with pytest.raises(InputError, match="none for x"):
        load_on_hardware(load_task, str(write_task(tmp_path, xml, robot={"command": "position", "joints": "x"})), {})


def test_a_base_needs_a_limit_for_each_wheel_and_keeps_to_its_share():
    with pytest.raises(InputError, match="none for left_wheel_joint, right_wheel_joint;"):
        load_on_hardware(load_task, DIFF_BASE, {"robot.max_velocity": None, "robot.max_acceleration": None})
    with pytest.raises(InputError, match="none for right_wheel_joint;"):
        load_on_hardware(load_task, DIFF_BASE, {"robot.max_velocity": {"left_wheel_joint": 12}})
    task = load_on_hardware(load_task, DIFF_BASE, {"robot.max_velocity": 10, "robot.speed_scale": None})
    assert 0.7 < np.abs(run(task).ctrl).max() / (10 * HARDWARE_SPEED_SCALE) <= 1


def test_in_simulation_the_range_of_a_velocity_command_is_scaled_instead(tmp_path):
    path = wheel_file(tmp_path, "velocity")
    full, slow = (np.abs(run(load_task(path, {"robot.speed_scale": share})).ctrl).max() for share in (1, 0.2))
    assert slow == pytest.approx(0.2 * full, rel=0.05)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_goal_under_the_floor_is_not_pressed_for(tmp_path, command):
    task = load_on_hardware(load_task, boom_file(tmp_path, command), {})
    run(task, 2.0, gaps := GapWatch(task))
    assert 0 < gaps.least < 2 * task.spec.contact_margin


@pytest.mark.parametrize(
    ("keys", "overrides", "forbidden"),
    [
        ({"allow_contact": None}, {}, 1),
        ({"allow_contact": True}, {"allow_contact": None}, 1),
        ({}, {"robot": {"command": "position", "joints": "x", "max_velocity": 1}}, 1),
        ({"allow_contact": True}, {}, 0),
        ({}, {"allow_contact": [["floor", "boom"]]}, 0),
    ],
)
def test_only_a_statement_undoes_a_default(tmp_path, keys, overrides, forbidden):
    task = load_on_hardware(load_task, boom_file(tmp_path, **keys), overrides)
    assert (len(task.limits.forbidden), task.spec.robot.speed_scale) == (forbidden, HARDWARE_SPEED_SCALE)


def forbidden_with_the_floor(task):
    geoms = names_of(task.model, "geom")
    return {geoms[second] for first, second in task.limits.forbidden if geoms[first] == "floor"}


def test_a_robot_that_stands_on_the_floor_is_told_what_to_allow_and_no_more(tmp_path):
    path = str(write_task(tmp_path, TROLLEY, robot={"command": "velocity", "joints": ["x", "y"], "max_velocity": 1}))
    with pytest.raises(InputError, match="contact is forbidden unless the task allows it") as refusal:
        load_on_hardware(load_task, path, {})
    advice = json.loads(re.search(r"write allow_contact: (.*)", str(refusal.value))[1])
    assert advice == [["floor", side] for side in ("box", "left", "right", "skid", "wheel")]
    assert forbidden_with_the_floor(load_on_hardware(load_task, path, {"allow_contact": advice})) == {"deck", "hand"}


@pytest.mark.parametrize(
    ("xml", "forbidden"),
    [(BOOM, {"boom"}), (TROLLEY, {"deck", "hand"}), (CUSHIONED, {"deck", "hand"})],
    ids=["arm", "base", "base that hovers on a margin"],
)
def test_a_new_task_forbids_every_contact_but_those_at_rest(tmp_path, xml, forbidden):
    (tmp_path / "robot.xml").write_text(xml)
    assert main(["new", str(tmp_path / "robot.xml"), "-o", str(tmp_path / "new.yaml")]) == 0
    task = load_task(tmp_path / "new.yaml")
    assert forbidden_with_the_floor(task) == forbidden
    assert not run(task, 0.5).touched


def test_a_new_task_for_a_link_without_a_shape_runs_but_not_on_hardware(tmp_path):
    shapeless = re.sub(r'<geom name="boom".*?>', '<inertial pos="0.3 0 0" mass="1" diaginertia="1 1 1"/>', BOOM)
    (tmp_path / "robot.xml").write_text(shapeless)
    path = tmp_path / "new.yaml"
    assert main(["new", str(tmp_path / "robot.xml"), "-o", str(path)]) == 0
    assert "hardware will refuse" in path.read_text()
    assert load_task(path).spec.allow_contact is True
    with pytest.raises(InputError, match="neither a collision shape nor a visual one"):
        load_on_hardware(load_task, str(path), {"robot": {"command": "position", "joints": "x", "max_velocity": 1}})


@pytest.mark.parametrize("folder", sorted(EXAMPLES.iterdir()), ids=lambda folder: folder.name)
def test_each_example_forbids_contact_and_limits_its_speed(folder):
    stated = {"robot.gravity_compensated": True} if folder.name == "effort_arm" else {}
    task = load_on_hardware(load_task, str(folder / "task.yaml"), stated)
    assert len(task.limits.forbidden)
    assert not task.limits.touching(task.start(None))
    rated = np.array([task.limits.rated_speed(name) for name in task.actuators.names])
    assert (task.limits.velocity <= HARDWARE_SPEED_SCALE * rated).all()
