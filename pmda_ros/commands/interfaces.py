"""Which messages can carry which commands."""

from pmda_ros.errors import InputError
from pmda_ros.robot.robot import Robot

TWISTS = ("twist_stamped", "twist")
# By quantity; the first is the default.
INTERFACES = {
    "position": ("array", "trajectory", "joint_state", "per_joint"),
    "velocity": ("array", "joint_state", "per_joint"),
    "effort": ("array", "joint_state", "per_joint"),
    "twist": TWISTS,
}
UNTYPED = ("array", "per_joint")  # for thrusters, muscles, and models that mix quantities


def quantity_of(robot: Robot) -> str:
    """Return what the robot's controller takes: a key of INTERFACES, or a description of anything else."""
    stated, own = robot.spec.command, " and ".join(sorted(set(robot.actuators.kind)))
    if stated and own != ("velocity" if stated == "twist" else stated):
        raise InputError(f"robot.command: is {stated}, but the model's actuators take {own}")
    return stated or own


def choose_interface(interface: str, robot: Robot) -> str:
    """Return the interface, or the default for an empty one. Refuse one that the robot would misread."""
    quantity = quantity_of(robot)
    possible = INTERFACES.get(quantity, UNTYPED)
    if interface and interface not in possible:
        raise InputError(
            f"parameter command_interface: {interface} cannot carry {quantity} commands; "
            f"use {' or '.join(possible)}, or change robot.command"
        )
    return interface or possible[0]
