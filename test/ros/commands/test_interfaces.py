"""Every command interface over real topics, the stock controllers' rules, and the check of a controller."""

import numpy as np
import pytest
from ros_harness import open_probe

# isort: split
import rclpy
from controlled_robot import ControlledPlant, Example
from geometry_msgs.msg import Twist
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from pmda_ros import load_task
from pmda_ros.commands.command import Command, CommandMap
from pmda_ros.commands.interfaces import choose_interface
from pmda_ros.errors import InputError
from pmda_ros.estimation.clocks import Clock
from pmda_ros.estimation.state import RobotState
from pmda_ros.ros.commands.controller_check import check_controller
from pmda_ros.ros.interfaces.base import open_input, open_output

pytestmark = pytest.mark.ros


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    with open_probe(tmp_path_factory.mktemp("interfaces")) as probe:
        yield probe


@pytest.fixture
def new_node(probe):
    nodes = []

    def make(name, **options):
        nodes.append(rclpy.create_node(name, namespace="bench", context=probe.node.context, **options))
        probe.node.executor.add_node(nodes[-1])
        return nodes[-1]

    yield make
    for node in nodes:
        probe.node.executor.remove_node(node)
        node.destroy_node()


def new_output(node, interface, task, commands):
    return open_output(node, interface, task.robot, commands, RobotState(task.robot, Clock(), timeout=1))


def first_received(probe, output, command, received):
    probe.wait_for(lambda: received or output.send(command))
    return received[0]


@pytest.mark.parametrize(
    ("name", "quantity", "interface"),
    [
        ("arm_reach", "position", "trajectory"),
        ("arm_reach", "effort", "joint_state"),
        ("cartpole", "effort", "joint_state"),
        ("cartpole", "effort", "array"),
        ("mobile_base", "velocity", "per_joint"),
        ("mobile_base", "twist", "twist"),
        ("mobile_base", "twist", ""),
    ],
)
def test_a_command_arrives_in_the_joints_units_and_order(probe, new_node, name, quantity, interface):
    task, node, received = load_task(name, {"robot.command": quantity}), new_node("robot"), []
    commands, ctrl = CommandMap(task.actuators, task.actuators.names[::-1]), np.linspace(0.2, 0.7, task.model.nu)
    open_input(node, interface, task.robot, commands, received.append)
    values = first_received(probe, new_output(node, interface, task, commands), Command(ctrl), received)
    assert np.allclose(values, (ctrl * task.model.actuator_gear[:, 0])[::-1])


def test_a_fault_of_the_simulator_is_not_taken_for_a_bad_message(probe, new_node):
    def simulate(_):
        raise InputError("unstable")

    task, node = load_task("cartpole"), new_node("failing")
    commands = CommandMap(task.actuators, [])
    open_input(node, "array", task.robot, commands, simulate)
    with pytest.raises(InputError, match="unstable"):
        first_received(probe, new_output(node, "array", task, commands), Command(np.zeros(1)), [])


def test_a_faster_right_wheel_turns_left(probe, new_node):
    task, node, received = load_task("mobile_base", {"robot.command": "twist"}), new_node("robot"), []
    node.create_subscription(Twist, "commands", received.append, 1)
    output = new_output(node, "twist", task, CommandMap(task.actuators))
    twist = first_received(probe, output, Command(np.array([1.0, 3.0])), received)
    assert (twist.linear.x, twist.angular.z) == pytest.approx((0.08 * 2, 0.08 * 2 / 0.34))


@pytest.mark.parametrize(
    ("name", "quantity", "interface"),
    [
        ("arm_reach", "effort", "trajectory"),
        ("mobile_base", "velocity", "twist"),
        ("mobile_base", "twist", "array"),
        ("quadrotor", None, "trajectory"),
    ],
)
def test_an_impossible_pair_is_refused(name, quantity, interface):
    with pytest.raises(InputError, match=f"{interface} cannot carry"):
        choose_interface(interface, load_task(name, {"robot.command": quantity}).robot)


@pytest.mark.parametrize("from_desired", [False, True])
def test_the_arm_comes_to_rest_when_the_trajectories_end(probe, new_node, from_desired):
    example, node, received = Example("ur5e"), new_node("robot"), []
    example.parameters["interpolate_from_desired_state"] = from_desired
    robot, task = ControlledPlant(example), load_task(example.task.path, {"robot.speed_slider": None})
    start, velocity = robot.plant.data.qpos.copy(), np.array([-0.5, -0.2, 0.0, 0.1, 0.3, 0.5])
    node.create_subscription(JointTrajectory, "commands", received.append, 1)
    output = new_output(node, "trajectory", task, CommandMap(task.actuators, task.actuators.names[::-1]))
    message = first_received(probe, output, Command(start, lambda later: start + velocity * later), received)
    robot.take(message)
    robot.run_until(1.0)
    assert np.allclose(robot.plant.data.qpos, message.points[-1].positions[::-1], atol=1e-3)
    assert (robot.plant.data.qpos - start) @ velocity > 0.01
    assert np.abs(robot.plant.data.qvel).max() < 1e-3

    del message.points[-2:]
    robot.take(message)
    assert (robot.accepted, dict(robot.rejections)) == (1, {"ends in motion": 1})


JOINTS = load_task("arm_reach").actuators.names


@pytest.mark.parametrize(
    ("name", "changes", "objection"),
    [
        ("effort_arm", {}, ""),
        ("effort_arm", {"interface_name": "velocity"}, "takes velocity, but the commands are effort"),
        ("effort_arm", {"joints": JOINTS[::-1]}, "has the joints wrist_3_joint, "),
        ("ur5e", {"joints": JOINTS[::-1]}, ""),
        ("ur5e", {"joints": JOINTS[:5]}, "has the joints"),
        ("diff_base", {}, ""),
        ("diff_base", {"wheel_radius": 0.1}, "wheel_radius of 0.1 m, but the model's is 0.08 m"),
        ("diff_base", {"wheel_separation": 0.5}, "wheel_separation of 0.5 m, but the model's is 0.34 m"),
    ],
)
def test_the_subscribers_parameters_are_checked(probe, new_node, name, changes, objection):
    example, controller = Example(name), new_node("controller")
    for key, value in (example.parameters | changes).items():
        if not isinstance(value, dict):
            controller.declare_parameter(key, value)
    commands, interface = CommandMap(example.task.actuators), example.node_parameters["command_interface"]
    check = check_controller(new_node("planner"), interface, example.task.robot, commands)
    assert "has yet to subscribe" in check.objection
    controller.create_subscription(example.kind.MESSAGE, "commands", print, 1)
    probe.wait_for(lambda: check.refused or not check.objection)
    assert check.refused == bool(objection)
    assert objection in check.objection


def test_a_subscriber_without_parameters_is_waited_for_only_if_it_is_named(probe, new_node):
    task, planner = load_task("cartpole"), new_node("planner")
    mute = new_node("mute", start_parameter_services=False)
    for topic in ("commands", "~/commands"):
        mute.create_subscription(Float64MultiArray, topic, print, 1)
    named, unnamed = (
        check_controller(planner, "", task.robot, CommandMap(task.actuators), name) for name in ("mute", "")
    )
    probe.wait_for(lambda: not unnamed.objection)
    assert (named.objection, named.refused) == ("reading the parameters of /bench/mute", False)
