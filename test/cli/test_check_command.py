"""`pmda check`, and what pictures take from a search."""

import re

import numpy as np
import pytest
from task_files import write_task

from pmda_ros import Controller, load_task
from pmda_ros.cli.main import main
from pmda_ros.tasks.objective import Objective


def test_check_describes_a_valid_task(capfd, tmp_path):
    assert main(["check", str(write_task(tmp_path, horizon=0.5))]) == 0
    said = " ".join(capfd.readouterr().out.split())
    assert "is valid" in said
    assert "1 degrees of freedom; controls: 1 effort" in said
    assert "50 steps of 10 ms" in said


@pytest.mark.parametrize(
    ("robot", "supplied"),
    [
        ({}, ["max_velocity", "max_acceleration"]),
        ({"max_velocity": 2}, ["max_acceleration"]),
        ({"max_velocity": 2, "max_acceleration": 9}, []),
    ],
)
def test_check_prints_the_limits_that_nobody_stated(capfd, tmp_path, robot, supplied):
    assert main(["check", str(write_task(tmp_path, robot=robot))]) == 0
    assert re.findall(r"robot\.(\w+) is not stated", capfd.readouterr().out) == supplied


def test_check_refuses_an_invalid_task(capfd, tmp_path):
    assert main(["check", str(write_task(tmp_path, horizon=-1))]) == 2
    assert "horizon" in capfd.readouterr().err


def test_explored_paths_follow_the_goal_point():
    task = load_task("arm_reach")
    data = task.start(0)
    with Controller(task, threads=1) as controller:
        plan = controller.plan(data, steps=1000)
        explored = controller.explored()
    tool = data.site("tool").xpos
    assert np.linalg.norm(plan.path[0] - tool) < 0.01
    assert any(np.allclose(piece[0], tool) for piece in explored)
    assert len({piece.tobytes() for piece in explored}) > 10


def test_the_goal_point_leaves_unused_axes_free():
    task = load_task("push")
    np.testing.assert_equal(Objective(task).goal_point(), [-0.25, 0.15, np.nan])
    assert Objective(load_task("push", {"goal": "near"})).goal_point() is None
