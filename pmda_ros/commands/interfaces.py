"""The command interfaces: which messages can carry which commands. Each has a file in `ros/interfaces/`."""

from typing import NamedTuple

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.robot.robot import Robot

JOINTS = ("position", "velocity", "effort")
OTHER = "other"  # thrusters, muscles, and models that mix quantities


class Interface(NamedTuple):
    message: str
    quantities: tuple[str, ...]
    controller_topic: str = "commands"  # under the name of a ros2_control controller
    looks_ahead: bool = False  # a message holds the motion's future, and ends on its own stop


# The first that carries a quantity is its default.
INTERFACES = {
    "array": Interface("std_msgs/msg/Float64MultiArray", (*JOINTS, OTHER)),
    "trajectory": Interface("trajectory_msgs/msg/JointTrajectory", ("position",), "joint_trajectory", looks_ahead=True),
    "joint_state": Interface("sensor_msgs/msg/JointState", JOINTS),
    "per_joint": Interface("std_msgs/msg/Float64", (*JOINTS, OTHER)),
    "twist_stamped": Interface("geometry_msgs/msg/TwistStamped", ("twist",), "cmd_vel"),
    "twist": Interface("geometry_msgs/msg/Twist", ("twist",), "cmd_vel"),
}


def quantity_of(robot: Robot) -> str:
    """Return what the robot's controller takes: one of JOINTS, twist, or a description of anything else."""
    stated, own = robot.spec.command, " and ".join(sorted(set(robot.actuators.kind)))
    if stated and own != ("velocity" if stated == "twist" else stated):
        raise InputError(f"robot.command: is {stated}, but the model's actuators take {own}")
    return stated or own


def choose_interface(interface: str, robot: Robot) -> str:
    """Return the interface, or the default for an empty one. Refuse one that the robot would misread."""
    quantity = quantity_of(robot)
    carried = quantity if quantity in (*JOINTS, "twist") else OTHER
    possible = [name for name, each in INTERFACES.items() if carried in each.quantities]
    if interface and interface not in INTERFACES:
        raise unknown_name("command interface", interface, INTERFACES)
    if interface and interface not in possible:
        raise InputError(
            f"parameter command_interface: {interface} cannot carry {quantity} commands; "
            f"use {' or '.join(possible)}, or change robot.command"
        )
    return interface or possible[0]
