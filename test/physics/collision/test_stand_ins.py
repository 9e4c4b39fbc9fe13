"""Where contact is forbidden, a link without a collision shape is kept apart by its visual one, or refused."""

import json

import numpy as np
import pytest
import trimesh
from task_files import write_task
from thin_scenes import GapWatch

from pmda_ros import Controller, InputError, load_task
from pmda_ros.physics.names import names_of
from pmda_ros.sim.lockstep import run_episode

BAR = '<box size="0.4 0.04 0.04"/>'
GATE = """
<robot name="gate">
  <link name="base"/>
  <link name="post">
    <{post}><origin xyz="0 0.4 0"/><geometry><cylinder radius="0.03" length="0.5"/></geometry></{post}>
  </link>
  <link name="bar">
    <inertial><origin xyz="0.3 0 0"/><mass value="2"/>
      <inertia ixx="0.01" iyy="0.03" izz="0.03" ixy="0" ixz="0" iyz="0"/></inertial>
    {bar}
  </link>
  <joint name="mount" type="fixed"><parent link="base"/><child link="post"/></joint>
  <joint name="x" type="revolute"><parent link="base"/><child link="bar"/><axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" effort="20" velocity="2"/></joint>
</robot>
"""
BEYOND_THE_POST = {"costs": {"reach": {"qpos": "x", "target": 2.2, "weight": 10}}, "success": {"reach": 0.02}}


def gate_task(folder, geometry=BAR, post="collision", **keys):
    visual = f'<visual><origin xyz="0.3 0 0"/><geometry>{geometry}</geometry></visual>' if geometry else ""
    (folder / "gate.urdf").write_text(GATE.format(bar=visual, post=post))
    (folder / "task.yaml").write_text(
        json.dumps({"model": "gate.urdf", "allow_contact": False} | BEYOND_THE_POST | keys)
    )
    return load_task(folder / "task.yaml")


def run(task, show=None, seconds=2.5):
    with Controller(task, threads=1) as controller:
        return run_episode(controller, 0, seconds, steps=600, show=show)


@pytest.mark.parametrize(
    ("geometry", "post"), [(BAR, "collision"), (BAR, "visual"), ('<mesh filename="bar.stl"/>', "collision")]
)
def test_a_link_that_is_only_drawn_stops_at_the_post(tmp_path, geometry, post):
    trimesh.creation.box([0.4, 0.04, 0.04]).export(tmp_path / "bar.stl")
    task = gate_task(tmp_path, geometry, post)
    episode = run(task, gaps := GapWatch(task))
    assert 0 < gaps.least < 2 * task.spec.contact_margin
    assert not episode.success
    assert not episode.touched


@pytest.mark.parametrize("allowed", [True, [["bar", "post"]]])
def test_it_passes_where_the_task_allows_that(tmp_path, allowed):
    assert run(gate_task(tmp_path, allow_contact=allowed)).success


def test_a_start_inside_the_post_fails_the_run(tmp_path):
    episode = run(gate_task(tmp_path, start={"qpos": {"x": np.pi / 2}}), seconds=0.1)
    assert episode.touched


@pytest.mark.parametrize("geometry", ["", '<mesh filename="missing.stl"/>', '<box size="0.4 0.04 0"/>'])
def test_a_link_with_no_usable_shape_is_refused_by_name(tmp_path, caplog, geometry):
    with pytest.raises(InputError, match=r"allow_contact: link 'bar' has neither a collision shape nor a visual"):
        gate_task(tmp_path, geometry)
    assert ("left out a visual shape of link bar" in caplog.text) == bool(geometry)
    gate_task(tmp_path, geometry, allow_contact=True)


def test_in_mjcf_fixed_markers_and_the_trim_of_a_solid_link_are_no_obstacles(tmp_path):
    xml = """<mujoco><default><geom size="0.05" contype="0" conaffinity="0"/></default><worldbody>
      <geom name="marker" pos="0 1 0"/><geom name="wall" pos="1 0 0" contype="1" conaffinity="1"/>
      <body><joint name="x" type="slide"/><geom name="solid" contype="1" conaffinity="1"/><geom name="trim"/>
        <body pos="0 0 0.2"><joint name="y"/><geom name="drawn"/></body></body></worldbody></mujoco>"""
    task = load_task(write_task(tmp_path, xml, allow_contact=False))
    pairs = np.array(names_of(task.model, "geom"))[task.limits.forbidden]
    assert pairs.tolist() == [["wall", "solid"], ["wall", "drawn"]]
