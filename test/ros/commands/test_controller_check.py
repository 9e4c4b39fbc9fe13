"""The check of a base's controller, of message types, and of a controller that has another's place."""

import pytest
from ros_harness import open_probe

# isort: split
import rclpy
from controlled_robot import Example
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from trajectory_msgs.msg import JointTrajectory

from pmda_ros import load_task
from pmda_ros.commands.command import CommandMap
from pmda_ros.ros.commands.controller_check import check_controller
from pmda_ros.ros.common.topics import CommandPublisher, command_topic

pytestmark = pytest.mark.ros
BASE, SCALED, PLAIN = "diff_drive_controller", "scaled_joint_trajectory_controller", "joint_trajectory_controller"


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    with open_probe(tmp_path_factory.mktemp("check")) as probe:
        yield probe


@pytest.fixture
def new_node(probe, tmp_path):
    """Each test has a namespace of its own."""
    nodes = []

    def make(name, parameters=None):
        nodes.append(node := rclpy.create_node(name, namespace=tmp_path.name, context=probe.node.context))
        for key, value in (parameters or {}).items():
            if not isinstance(value, dict):
                node.declare_parameter(key, value)
        probe.node.executor.add_node(node)
        return node

    yield make
    for node in nodes:
        probe.node.executor.remove_node(node)
        node.destroy_node()


def objection_of(probe, node, task, interface, controller):
    check = check_controller(node, interface, task.robot, CommandMap(task.actuators), controller)
    probe.wait_for(lambda: check.refused or not check.objection)
    check.close()
    return check.objection


@pytest.mark.parametrize(
    ("changes", "odometry", "objection"),
    [
        ({}, f"{BASE}/odom", ""),
        ({"cmd_vel_timeout": 0.0}, f"{BASE}/odom", "has no cmd_vel_timeout"),
        ({"open_loop": True}, f"{BASE}/odom", "has open_loop"),
        ({"open_loop": True}, "remapped", "has open_loop"),
        ({"open_loop": True}, "from_a_camera", ""),
    ],
)
def test_a_base_must_time_out_and_measure_its_motion(probe, new_node, changes, odometry, objection):
    example = Example("diff_base")
    controller = new_node(BASE, example.parameters | changes)
    controller.create_publisher(Odometry, "remapped", 1)
    controller.create_subscription(TwistStamped, "~/cmd_vel", print, 1)
    task = load_task(example.task.path, {"robot.bodies.base.odometry": odometry})
    found = objection_of(probe, new_node("planner"), task, "twist_stamped", BASE)
    assert objection in found
    assert bool(found) == bool(objection)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("kind", "interface"), [(TwistStamped, "twist"), (Twist, "twist_stamped")])
def test_a_base_that_takes_the_other_twist_is_refused(probe, new_node, named, kind, interface):
    example = Example("diff_base")
    new_node(BASE, example.parameters).create_subscription(kind, "~/cmd_vel" if named else "commands", print, 1)
    found = objection_of(probe, new_node("planner"), example.task, interface, BASE if named else "")
    assert f"takes geometry_msgs/msg/{kind.__name__} on " in found


def test_a_subscriber_of_another_type_is_not_taken_for_the_controller(probe, new_node):
    task = load_task("cartpole")
    new_node("recorder").create_subscription(Twist, "commands", print, 1)
    check = check_controller(new_node("planner"), "array", task.robot, CommandMap(task.actuators))
    probe.wait_for(lambda: "recorder takes geometry_msgs/msg/Twist" in check.objection or not check.objection)
    assert "has yet to subscribe" in check.objection
    assert not check.refused


@pytest.mark.parametrize("loaded", [[SCALED], [PLAIN], [SCALED, PLAIN]])
def test_the_plain_trajectory_controller_serves_only_where_the_scaled_one_is_not_loaded(probe, new_node, loaded):
    example, planner, received = Example("ur5e"), new_node("planner"), []
    publisher = CommandPublisher(planner, JointTrajectory, command_topic(planner, "trajectory", SCALED))
    for name in loaded:
        # One that is not used may be another device's.
        controller = new_node(name, example.parameters | ({} if name == loaded[0] else {"joints": ["rail"]}))
        controller.create_subscription(JointTrajectory, "~/joint_trajectory", lambda _, to=name: received.append(to), 9)
    assert not objection_of(probe, planner, example.task, "trajectory", SCALED)
    probe.wait_for(lambda: publisher.publish(JointTrajectory()) or len(received) > 5)
    assert set(received) == {loaded[0]}


def test_the_plain_trajectory_controller_is_checked_too(probe, new_node):
    example = Example("ur5e")
    controller = new_node(PLAIN, example.parameters | {"joints": ["rail"]})
    controller.create_subscription(JointTrajectory, "~/joint_trajectory", print, 1)
    assert f"/{PLAIN} has the joints rail" in objection_of(
        probe, new_node("planner"), example.task, "trajectory", SCALED
    )
