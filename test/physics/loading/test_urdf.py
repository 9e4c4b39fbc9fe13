"""URDF and xacro as ROS users have them, and the actuators made for them."""

import json
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh

from pmda_ros import load_task
from pmda_ros.errors import InputError
from pmda_ros.physics.loading.model_file import load_model
from pmda_ros.sim.plant import Plant, PlantSettings

PACKAGE = Path(__file__).parents[3] / "models/desk_arm"
ARM = PACKAGE / "urdf/desk_arm.urdf.xacro"
BOX = '<collision><origin xyz="{} 0 0"/><geometry><box size="0.1 0.1 0.1"/></geometry></collision>'
LIMIT = '<limit lower="-3" upper="3" effort="50" velocity="1"/>'


def arm_task(folder, **keys):
    path = folder / "task.yaml"
    path.write_text(json.dumps({"model": str(ARM), "costs": {"reach": {"position": "tool0"}}} | keys))
    return load_task(path)


def joint(parent, child, kind="revolute", inside=LIMIT):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="to_{child}" type="{kind}">{ends}<axis xyz="0 0 1"/>{inside}</joint>'


def load_urdf(folder, links, *joints):
    text = "".join(f'<link name="{name}">{inside}</link>' for name, inside in links.items())
    (folder / "robot.urdf").write_text(f'<robot name="r">{text}{"".join(joints)}</robot>')
    return load_model(folder / "robot.urdf")


def mesh(role, name):
    return f'<{role}><geometry><mesh filename="{name}"/></geometry></{role}>'


def simulate(task, data, seconds):
    mujoco.mj_step(task.model, data, round(seconds / task.model.opt.timestep))
    assert not data.warning.number.any()


def test_the_tool_link_is_where_the_description_puts_it(tmp_path):
    start = {"qpos": {"turn": 4.0, "shoulder": 0.5, "elbow": 0.7}}
    task = arm_task(tmp_path, xacro_args={"forearm": 0.4}, start=start)
    out, up = 0.3 * np.sin(0.5) + 0.4 * np.sin(1.2), 0.14 + 0.3 * np.cos(0.5) + 0.4 * np.cos(1.2)
    assert task.start(None).body("tool0").xpos == pytest.approx([out * np.cos(4), out * np.sin(4), up])


def test_the_limits_and_the_start_follow_from_the_description(tmp_path):
    task = arm_task(tmp_path)
    assert task.actuators.names == ["turn", "shoulder", "elbow", "left"]
    assert task.limits.velocity.tolist() == [2, 1.5, 2.5, 0.1]
    assert (task.limits.low[2], task.limits.high[2]) == (0.2, 2.4)
    assert task.limits.high[0] > 100
    assert task.start(None).qpos == pytest.approx([0, 0, 1.3, 0.01, -0.01])
    assert task.start(None).ncon == 0


@pytest.mark.parametrize("command", ["position", "velocity", "effort"])
def test_every_quantity_holds_the_arm_against_gravity(tmp_path, command):
    task = arm_task(tmp_path, robot={"command": command}, start={"qpos": {"shoulder": 1.0}})
    data = task.start(None)
    simulate(task, data, 0.3)
    assert set(task.actuators.kind) == {command}
    assert data.qpos == pytest.approx(task.start(None).qpos, abs=1e-3)


def test_position_commands_are_followed_and_mimicked(tmp_path):
    task = arm_task(tmp_path)
    data = task.start(None)
    data.ctrl[:] = [7, 0.5, 2, 0.018]
    simulate(task, data, 3)
    assert data.qpos == pytest.approx([7, 0.5, 2, 0.018, -0.018], abs=1e-3)


def test_velocity_commands_are_followed_in_the_controllers_order(tmp_path):
    task = arm_task(tmp_path, robot={"command": "velocity", "joints": ["elbow", "turn"]})
    data = task.start(None)
    data.ctrl[:] = [0.3, -1]
    simulate(task, data, 0.5)
    assert data.qvel[:3] == pytest.approx([-1, 0, 0.3], abs=0.01)


@pytest.mark.parametrize("compensated", [False, True])
def test_effort_commands_include_gravity_unless_the_robot_adds_it(tmp_path, compensated):
    robot = {"command": "effort", "gravity_compensated": compensated}
    task = arm_task(tmp_path, robot=robot, start={"qpos": {"elbow": np.pi / 2}})
    data = task.start(None)
    weight = 9.81 * (0.5 * 0.125 + 2 * 0.05 * 0.275)
    assert data.ctrl[2] == pytest.approx(0 if compensated else -weight, abs=1e-6)
    assert task.limits.high.tolist() == [20, 30, 15, 10]


def test_a_plant_model_gets_the_same_actuators(tmp_path):
    task = arm_task(tmp_path, robot={"command": "velocity"}, xacro_args={"forearm": 0.3})
    plant = Plant(task, PlantSettings(plant_model=str(ARM)))
    plant.command([1, 0, 0, 0])
    plant.advance(0.5)
    assert plant.measure().velocities[0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("variable", "inside"), [("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", ".")])
def test_a_package_is_found_through_the_environment(tmp_path, monkeypatch, variable, inside):
    address = "package://desk_arm/urdf/desk_arm.urdf.xacro"
    with pytest.raises(InputError, match="cannot find the package 'desk_arm'"):
        arm_task(tmp_path, model=address)
    shutil.copytree(PACKAGE, tmp_path / "é space" / inside / "desk_arm")
    monkeypatch.setenv(variable, str(tmp_path / "é space"))
    assert arm_task(tmp_path, model=address).model.nmesh == 1


@pytest.mark.parametrize("suffix", ["stl", "obj", "dae"])
def test_meshes_of_one_name_keep_their_own_sizes(tmp_path, suffix):
    for folder, side in (("a", 0.1), ("b", 0.2)):
        (tmp_path / folder).mkdir()
        trimesh.creation.box([side] * 3).export(tmp_path / folder / f"part.{suffix}")
    links = {"base": ""} | {name: mesh("collision", f"{name}/part.{suffix}") for name in "ab"}
    model = load_urdf(tmp_path, links, joint("base", "a"), joint("a", "b"))
    assert [model.body(name).mass[0] for name in "ab"] == pytest.approx([1, 8], rel=1e-4)


def test_an_unreadable_mesh_matters_only_if_it_collides(tmp_path):
    (tmp_path / "bad.dae").write_text("no mesh")
    assert load_urdf(tmp_path, {"base": mesh("visual", "bad.dae"), "a": ""}, joint("base", "a")).ngeom == 0
    with pytest.raises(InputError, match=r"collision mesh of link 'base'.*bad\.dae"):
        load_urdf(tmp_path, {"base": mesh("collision", "bad.dae"), "a": ""}, joint("base", "a"))


def test_an_impossible_inertia_is_mended(tmp_path):
    inertial = '<inertial><mass value="2"/><inertia ixx="0" iyy="0.1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
    body = load_urdf(tmp_path, {"base": "", "a": inertial}, joint("base", "a")).body("a")
    small, middle, large = np.sort(body.inertia)
    assert (body.mass[0], large) == pytest.approx((2, 1))
    assert small + middle >= large


def test_a_part_of_the_first_link_may_overlap_the_base(tmp_path):
    links = {"base": BOX.format(0), "a": "", "cover": BOX.format(0)}
    model = load_urdf(tmp_path, links, joint("base", "a"), joint("a", "cover", "fixed", ""))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert data.ncon == 0


def test_distant_links_that_touch_at_zero_start_apart_and_still_collide(tmp_path):
    links = {"base": BOX.format(0.5), "a": "", "b": BOX.format(0.5), "other": ""}
    model = load_urdf(tmp_path, links, joint("base", "a"), joint("a", "b"), joint("base", "other"))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert data.ncon > 0
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    assert data.ncon == 0
    assert data.joint("to_other").qpos == 0


def test_a_floating_joint_frees_the_base_to_stand_on_the_floor(tmp_path):
    floor = '<collision><origin xyz="0 0 -0.1"/><geometry><box size="2 2 0.1"/></geometry></collision>'
    links = {"ground": floor, "base": BOX.format(0), "a": BOX.format(0.2)}
    model = load_urdf(tmp_path, links, joint("ground", "base", "floating", ""), joint("base", "a"))
    assert (model.nv, model.nu) == (7, 1)
    assert not model.body_gravcomp.any()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 250)
    assert data.qpos[:3] == pytest.approx([0, 0, 0], abs=0.002)
    assert not model.nexclude


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"robot": {"joints": ["elbo"]}}, "nearest first: elbow"),
        ({"robot": {"joints": ["right"]}}, "mimics another joint"),
        ({"robot": {"joints": ["turn", "turn"]}}, "named once"),
        ({"robot": {"command": "twist"}}, "none can be derived"),
        ({"xacro_args": {"forearm": "long"}}, "xacro cannot expand"),
        ({"model": str(PACKAGE / "urdf/parts.xacro")}, "no links"),
        ({"model": str(PACKAGE / "meshes/foot.obj")}, "cannot load"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        arm_task(tmp_path, **keys)


def test_a_joint_without_a_range_is_refused(tmp_path):
    with pytest.raises(InputError, match="'to_a' cannot move"):
        load_urdf(tmp_path, {"base": "", "a": ""}, joint("base", "a", inside='<limit effort="1" velocity="1"/>'))
