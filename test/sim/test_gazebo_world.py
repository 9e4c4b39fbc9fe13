"""The Gazebo world describes the same robot as the MuJoCo model. These tests need no Gazebo."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from task_files import SLIDER, write_task

from pmda_ros import load_task
from pmda_ros.cli.main import main
from pmda_ros.errors import InputError
from pmda_ros.sim.gazebo.server import private_partition
from pmda_ros.sim.gazebo.topic_map import read_topic_map, write_topic_map
from pmda_ros.sim.gazebo.world import write_world


def numbers(element, path):
    return np.array(element.findtext(path).split(), float)


def transform(position, rotation):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), position
    return matrix


def pose(element):
    values = numbers(element, "pose")
    rotation = Rotation.from_quat(values[3:]) if len(values) == 7 else Rotation.from_euler("xyz", values[3:])
    return transform(values[:3], rotation)


def robot_of(task, folder):
    return ElementTree.parse(write_world(task, task.start(0), folder)).find("world/model[@name='robot']")


def link_poses(robot, positions):
    """Forward kinematics by SDF's rules: links are posed in the model, and a joint in its child."""
    rest = {link.get("name"): pose(link) for link in robot.iter("link")}
    moved = {"world": np.eye(4)}
    for joint in robot.iter("joint"):
        child, motion = joint.findtext("child"), np.eye(4)
        if joint.get("type") != "fixed":
            step, frame = numbers(joint, "axis/xyz") * positions[joint.get("name")], rest[child] @ pose(joint)
            shift, turn = (0 * step, step) if joint.get("type") == "revolute" else (step, 0 * step)
            motion = frame @ transform(shift, Rotation.from_rotvec(turn)) @ np.linalg.inv(frame)
        moved[child] = moved[joint.findtext("parent")] @ motion
    return {name: moved[name] @ rest[name] for name in rest}


def assert_same_robot(task, folder, random):
    model, data, robot = task.model, mujoco.MjData(task.model), robot_of(task, folder)
    data.qpos[:] = random.uniform(-3, 3, model.nq)
    mujoco.mj_kinematics(model, data)
    poses = link_poses(robot, {model.joint(joint).name: data.qpos[joint] for joint in range(model.njnt)})
    assert len(poses) == model.nbody - 1
    for link in robot.iter("link"):
        placed, body = poses[link.get("name")], model.body(link.get("name").removesuffix("_body"))
        centre, axes = placed @ pose(link.find("inertial")), data.ximat[body.id].reshape(3, 3)
        assert centre[:3, 3] == pytest.approx(data.xipos[body.id], abs=1e-9)
        assert numbers(link, "inertial/mass") == pytest.approx(body.mass, abs=2e-6)
        assert (link.findtext("gravity") == "false") == bool(model.body_gravcomp[body.id])
        local = [[numbers(link, f"inertial/inertia/i{min(a, b)}{max(a, b)}")[0] for a in "xyz"] for b in "xyz"]
        turn = centre[:3, :3]
        extra = turn @ local @ turn.T - axes * body.inertia @ axes.T
        armature = model.dof_armature[body.dofadr[0]] if body.dofnum[0] else 0.0
        assert np.linalg.eigvalsh(extra) == pytest.approx(armature * np.array([0.5, 0.5, 1]), abs=1e-8)
        if armature:
            assert data.xaxis[body.jntadr[0]] @ extra @ data.xaxis[body.jntadr[0]] == pytest.approx(armature)
        for visual, geom in zip(link.iter("visual"), np.flatnonzero(model.geom_bodyid == body.id), strict=True):
            assert (placed @ pose(visual))[:3, 3] == pytest.approx(data.geom_xpos[geom], abs=1e-9)
            assert (placed @ pose(visual))[:3, :3].ravel() == pytest.approx(data.geom_xmat[geom], abs=1e-9)


@pytest.mark.parametrize("name", ["cartpole", "arm_reach"])
def test_a_shipped_robot_has_the_same_kinematics_and_masses(tmp_path, name):
    assert_same_robot(load_task(name), tmp_path, np.random.default_rng(0))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["hinge", "slide", "weld"]), max_size=4), st.integers(0, 1000))
def test_any_chain_has_the_same_kinematics_and_masses(tmp_path_factory, kinds, seed):
    random, folder, bodies = np.random.default_rng(seed), tmp_path_factory.mktemp("chain"), ""

    def draw(count):
        return " ".join(map(str, random.uniform(0.1, 1, count)))

    for name, kind in [*((f"j{index}", kind) for index, kind in enumerate(kinds)), ("x", "hinge")]:
        rotor = draw(1) if kind == "hinge" else 0
        joint = f'<joint name="{name}" type="{kind}" pos="{draw(3)}" axis="{draw(3)}" ref="0.3" armature="{rotor}"/>'
        geom = f'<geom type="box" size="{draw(3)}" pos="{draw(3)}" quat="{draw(4)}" contype="0" conaffinity="0"/>'
        inside = f"{'' if kind == 'weld' else joint}{geom}{bodies}"
        bodies = f'<body name="{name}" pos="{draw(3)}" quat="{draw(4)}">{inside}</body>'
    xml = f'<mujoco><worldbody>{bodies}</worldbody><actuator><motor joint="x" ctrlrange="-1 1"/></actuator></mujoco>'
    assert_same_robot(load_task(write_task(folder, xml)), folder, random)


def test_a_servo_keeps_its_gains_and_holds_the_start(tmp_path):
    task = load_task("arm_reach")
    robot = robot_of(task, tmp_path)
    servo, axis = robot.find("plugin[joint_name='elbow_joint']"), robot.find("joint[@name='elbow_joint']/axis")
    assert (numbers(servo, "p_gain"), numbers(axis, "dynamics/damping")) == (8000, 400 + 2)
    assert numbers(servo, "initial_position") == pytest.approx(task.start(0).joint("elbow_joint").qpos)
    assert (numbers(axis, "limit/lower"), numbers(axis, "limit/upper")) == (-3.1416, 3.1416)


def test_a_mesh_is_written_at_its_size(tmp_path):
    corners = "0 0 0  0.3 0 0  0 0.2 0  0 0 0.1"
    xml = SLIDER.replace('size="0.1"', 'type="mesh" mesh="wedge"')
    xml = xml.replace("<worldbody>", f'<asset><mesh name="wedge" vertex="{corners}"/></asset><worldbody>')
    collision = robot_of(load_task(write_task(tmp_path, xml)), tmp_path).find("link/collision")
    vertices = trimesh.load(collision.findtext("geometry/mesh/uri")).apply_transform(pose(collision)).vertices
    assert vertices.max(axis=0) == pytest.approx([0.3, 0.2, 0.1], abs=1e-6)


def test_the_topic_map_leads_each_command_to_its_controller(tmp_path):
    task = load_task("arm_reach")
    routes = read_topic_map(write_topic_map(task, tmp_path))
    servos = robot_of(task, tmp_path).findall("plugin[topic]")
    assert len(servos) == 6
    assert {route.ros_topic_name: route.gz_topic_name for route in routes if route.direction == "ROS_TO_GZ"} == {
        f"commands/{servo.findtext('joint_name')}": servo.findtext("topic") for servo in servos
    }


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("<geom", '<joint name="y"/><geom', "body 'cart' has several joints"),
        ("</worldbody>", '<body><freejoint name="f"/><geom size="1"/></body></worldbody>', "neither a hinge nor"),
        ('type="slide"', 'type="slide" armature="1"', "slide 'x' has armature"),
        ('name="cart"', 'name="cart" gravcomp="0.5"', "gravcomp other than 0 or 1"),
        ("<motor", '<general dyntype="filter"', "actuator 'x' is not a plain motor"),
        ("<actuator>", '<equality><joint joint1="x"/></equality><actuator>', "equality constraints"),
    ],
)
def test_what_does_not_carry_over_is_named(tmp_path, old, new, reason):
    task = load_task(write_task(tmp_path, SLIDER.replace(old, new)))
    with pytest.raises(InputError, match=re.escape(reason)):
        write_world(task, task.start(0), tmp_path)


def test_without_gazebo_the_command_says_how_to_get_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["sim", "cartpole", "--gazebo"]) == 2
    assert "make gazebo" in capsys.readouterr().err


def test_gazebo_keeps_to_loopback_and_to_itself(monkeypatch):
    for name in ("GZ_IP", "GZ_PARTITION", "GZ_RELAY"):
        monkeypatch.setenv(name, "theirs")
    one, other = private_partition(), private_partition()
    assert "theirs" not in one.values()
    assert one["GZ_IP"] == "127.0.0.1"
    assert one["GZ_PARTITION"] != other["GZ_PARTITION"]


def test_a_tethered_program_and_its_children_end_with_a_killed_parent():
    code = """if True:
        import os, time
        from pmda_ros.sim.gazebo.server import tethered
        with tethered(["sh", "-c", "trap '' TERM; sleep 100 & echo started; wait"], os.environ):
            time.sleep(100)
    """
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as parent:
        assert parent.stderr.readline() == "started\n"
        parent.kill()
        assert parent.communicate(timeout=30)[1] == ""  # they share the pipe, so it closes with the last of them
