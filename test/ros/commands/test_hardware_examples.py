"""The shipped hardware configs, against robots that apply the rules of the controllers that they are meant for."""

from contextlib import contextmanager

import numpy as np
import pytest
from ros_harness import open_probe

# isort: split
from controlled_robot import EXAMPLES, ControlledRobot, Example

from pmda_ros import load_task
from pmda_ros.errors import InputError
from pmda_ros.safety.hardware_rules import load_on_hardware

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
    parameters = example.node_parameters | example.stated | {"hardware": True, "guarded": guarded, "state_timeout": 1}
    parameters |= changes
    if example.task.spec.robot.holding_controller:  # there is no controller manager to switch
        parameters |= {"robot.holding_controller": "null", "robot.drive_watchdog": 0.1}
    if guarded:
        probe.start("guard", task=str(example.task.path), **parameters)
    return probe.start_planner(str(example.task.path), **parameters)


@pytest.mark.parametrize(
    ("name", "controller", "scaling", "goal"),
    [
        ("ur5e", "scaled_joint_trajectory_controller", 1.0, [0.45, 0.38, 0.2]),
        ("ur5e", "joint_trajectory_controller", 0.3, [0.5, -0.3, 0.33]),
        ("effort_arm", "effort_controller", 1.0, [0.55, -0.25, 0.35]),
        ("diff_base", "diff_drive_controller", 1.0, [0.4, -0.15]),
    ],
)
def test_an_example_closes_the_loop_and_every_message_is_accepted(tmp_path, name, controller, scaling, goal):
    example = Example(name)
    task, example.controller = example.task, controller
    with open_probe(tmp_path) as probe, robot_for(probe, example, scaling) as robot:
        planner = start(probe, example, following_timeout=0.6, **{f"costs.{task.spec.goal}.target": goal})
        point = robot.plant.data.body("base") if task.robot.bodies else robot.plant.data.site("tool")

        def arrived():
            assert planner.poll() is None
            if not probe.reports:
                return False
            assert probe.reports[-1].get("mode") != "stopped", probe.reports[-1]["reason"]
            near = np.linalg.norm(point.xpos[: len(goal)] - goal) < task.spec.success[task.spec.goal]
            return near and probe.reports[-1].get("goal_reached", "").lower() == "true"

        probe.wait_for(arrived)
        probe.wait_for(lambda: robot.accepted > 50)
        planner.terminate()  # the stop has to be accepted too
        probe.wait_for(lambda: planner.poll() is not None)
        probe.drain()
    assert robot.top_speed < 1.5 * scaling * task.limits.velocity.max()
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
        probe.wait_for(lambda: robot.accepted or "takes position, but" in str(probe.reports))
        probe.drain()
        planner.terminate()
        probe.wait_for(lambda: planner.poll() is not None)
        probe.drain()
    assert robot.accepted == 0


@pytest.mark.parametrize("folder", sorted(EXAMPLES.iterdir()), ids=lambda folder: folder.name)
def test_no_example_supplies_what_only_its_user_can_know(folder):
    robot = load_task(folder / "task.yaml").spec.robot
    assert not robot.model_fields_set & {"gravity_compensated", "drive_watchdog", "lag"}
    stated = Example(folder.name).stated
    if stated:
        with pytest.raises(InputError, match=f"must state {' and '.join(stated)}"):
            load_on_hardware(load_task, str(folder / "task.yaml"), {})
    assert load_on_hardware(load_task, str(folder / "task.yaml"), stated).spec.robot.speed_scale <= 0.2
