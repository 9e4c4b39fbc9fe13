"""The model as markers, and RViz's set-up."""

from pathlib import Path

import mujoco
import pytest
from ruamel.yaml import YAML

from pmda_ros.cli.commands.rviz import rviz_command
from pmda_ros.cli.main import main
from pmda_ros.ros.common.settings import PLANNER_NODE
from pmda_ros.ros.common.shapes import shapes_of

GEOMS = """
<mujoco>
  <asset><material name="red" rgba="1 0 0 1"/></asset>
  <worldbody>
    <geom type="box" size="1 2 3" material="red"/>
    <geom size="1" group="3"/>
    <geom size="1" rgba="1 1 1 0"/>
    <body><geom type="capsule" fromto="0 0 0 2 0 0" size="0.25"/></body>
  </worldbody>
</mujoco>
"""


def test_visible_geoms_become_shapes():
    box, rod, *ends = shapes_of(mujoco.MjModel.from_xml_string(GEOMS))
    assert (box.kind, box.size.tolist(), box.colour.tolist()) == ("box", [2, 4, 6], [1, 0, 0, 1])
    assert (rod.kind, rod.body, rod.size.tolist()) == ("cylinder", 1, [0.5, 0.5, 2])
    assert sorted(end.pose.position[0] for end in ends) == pytest.approx([0, 2])


def test_rviz_opens_on_the_planners_topics_in_the_tasks_frame():
    program, _, config, *rest = rviz_command(["mobile_base", "--ros-args", "-r", "__ns:=/sim"])
    assert [program, *rest] == ["rviz2", "-f", "odom", "--ros-args", "-r", "__ns:=/sim"]
    manager = YAML(typ="safe").load(Path(config))["Visualization Manager"]
    topics = [each["Topic"]["Value"] for each in manager["Displays"] + manager["Tools"] if "Topic" in each]
    assert topics == [f"{PLANNER_NODE}/markers", f"{PLANNER_NODE}/goal"]


@pytest.mark.parametrize(("arguments", "cause"), [([], "give the task first"), (["push"], "cannot start rviz2")])
def test_rviz_names_what_is_missing(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["rviz", *arguments]) == 2
    assert cause in capsys.readouterr().err
