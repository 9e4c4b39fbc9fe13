"""The shipped hardware configs, against robots that apply the rules of the controllers that they are meant for."""

from contextlib import contextmanager

import numpy as np
import pytest
from ros_harness import open_probe

# isort: split
from controlled_robot import ControlledRobot, Example

pytestmark = pytest.mark.ros


@contextmanager
def robot_for(probe, example, scaling=1.0):
    robot = ControlledRobot(example, probe.node.context, scaling)
    probe.node.executor.add_node(robot)
    try:
        yield robot.loop
    finally:
        probe.node.executor.remove_node(robot)
        robot.destroy_node()


def start(probe, example, guarded=True, **changes):
    """Start the nodes with the example's parameters, and return the planner."""
    parameters = example.node_parameters | {"hardware": True, "guarded": guarded, "state_timeout": 1} | changes
    if example.task.spec.robot.holding_controller:  # there is no controller manager to switch
        parameters |= {"robot.holding_controller": "null", "robot.drive_watchdog": 0.1}
    if guarded:
        probe.start("guard", task=str(example.task.path), **parameters)
    return probe.start_planner(str(example.task.path), **parameters)


@pytest.mark.parametrize(
    ("name", "scaling", "goal"),
    [
        ("ur5e", 1.0, [0.45, 0.38, 0.2]),
        ("ur5e", 0.3, [0.5, -0.3, 0.33]),
        ("effort_arm", 1.0, [0.55, -0.25, 0.35]),
        ("diff_base", 1.0, [0.4, -0.15]),
    ],
)
def test_an_example_closes_the_loop_and_every_message_is_accepted(tmp_path, name, scaling, goal):
    example = Example(name)
    task = example.task
    with open_probe(tmp_path) as probe, robot_for(probe, example, scaling) as robot:
        planner = start(probe, example, following_timeout=0.6, **{f"costs.{task.spec.goal}.target": goal})
        point = robot.plant.data.body("base") if task.bodies else robot.plant.data.site("tool")

        def arrived():
            assert planner.poll() is None
            assert probe.reports[-1].get("mode") != "stopped", probe.reports[-1]["reason"]
            near = np.linalg.norm(point.xpos[: len(goal)] - goal) < task.spec.success[task.spec.goal]
            return near and probe.reports[-1].get("goal_reached", "").lower() == "true"

        probe.wait_for(lambda: probe.reports or planner.poll() is not None)
        probe.wait_for(arrived)
        planner.terminate()  # the stop has to be accepted too
        probe.wait_for(lambda: planner.poll() is not None)
    assert robot.top_speed < 1.5 * scaling * task.limits.velocity.max()
    assert robot.accepted > 50
    assert not robot.rejections
    assert not getattr(robot.controller, "aborts", 0)


def test_an_arm_whose_speed_slider_is_not_heard_stays_still(tmp_path):
    example = Example("ur5e")
    with open_probe(tmp_path) as probe, robot_for(probe, example) as robot:
        start(probe, example, guarded=False, following_timeout=0.6, **{"robot.speed_slider": "elsewhere"})
        assert "not following" in probe.wait_for_report(mode="stopped")["reason"]
    assert robot.top_speed < 0.05


@pytest.mark.parametrize("guarded", [False, True])
def test_a_controller_that_takes_another_quantity_gets_nothing(tmp_path, guarded):
    example = Example("effort_arm")
    example.parameters["interface_name"] = "position"
    with open_probe(tmp_path) as probe, robot_for(probe, example) as robot:
        planner = start(probe, example, guarded)
        probe.wait_for(lambda: robot.accepted or "takes position, but" in str(probe.reports[-1:]))
        probe.drain()
        planner.terminate()
        probe.wait_for(lambda: planner.poll() is not None)
        probe.drain()
    assert robot.accepted == 0
