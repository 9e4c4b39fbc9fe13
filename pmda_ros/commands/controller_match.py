"""Whether a ros2_control controller, known by its parameters, would read the commands as they are meant."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pmda_ros.commands.command import CommandMap
from pmda_ros.commands.interfaces import INTERFACES, quantity_of
from pmda_ros.commands.wheels import Wheels
from pmda_ros.robot.robot import Robot

PARAMETERS: dict[str, type] = {
    "joints": list,
    "interface_name": str,  # forward_command_controller; its position, velocity and effort kinds set it themselves
    "command_interfaces": list,  # joint_trajectory_controller
    "wheel_radius": float,  # diff_drive_controller
    "wheel_separation": float,
    "wheel_separation_multiplier": float,
    "cmd_vel_timeout": float,
    "open_loop": bool,
}
WHEEL_TOLERANCE = 0.05  # relative; room for a calibrated radius or separation


def mismatch(parameters: Mapping[str, Any], interface: str, robot: Robot, commands: CommandMap) -> str:
    """Return what is wrong, to follow the controller's name; empty if nothing is, or it is of no known kind."""
    if "wheel_separation" in parameters and "wheel_radius" in parameters:
        # Which twist it takes shows in its topic's type: other base drivers have these parameters too.
        is_twist = "twist" in INTERFACES[interface].quantities
        return _diff_drive(parameters, robot) if is_twist else _wrong_message("twist_stamped", interface)
    if "command_interfaces" in parameters and "joints" in parameters:
        if interface != "trajectory":
            return _wrong_message("trajectory", interface)
        # A trajectory names its joints, so their order is free.
        same = sorted(parameters["joints"]) == sorted(commands.names)
        return "" if same else _wrong_joints(parameters["joints"], commands)
    if "interface_name" in parameters and "joints" in parameters:
        if interface != "array":
            return _wrong_message("array", interface)
        if parameters["interface_name"] != quantity_of(robot):
            return f"takes {parameters['interface_name']}, but the commands are {quantity_of(robot)}; see robot.command"
        return "" if list(parameters["joints"]) == commands.names else _wrong_joints(parameters["joints"], commands)
    return ""


def echoes_commands(parameters: Mapping[str, Any]) -> str:
    """Return what is wrong with using the controller's odometry as the state, like `mismatch`."""
    if not parameters.get("open_loop"):
        return ""
    return (
        "has open_loop, so its odometry repeats the commands and would hide a base that does not follow them; "
        "turn that off, or name measured odometry in robot.bodies"
    )


def _wrong_message(wanted: str, interface: str) -> str:
    return f"needs command_interface {wanted}, not {interface}"


def _wrong_joints(joints: list[str], commands: CommandMap) -> str:
    return f"has the joints {', '.join(joints)}, but the commands are for {', '.join(commands.names)}; see robot.joints"


def _diff_drive(parameters: Mapping[str, Any], robot: Robot) -> str:
    if parameters.get("cmd_vel_timeout", math.inf) <= 0:
        return "has no cmd_vel_timeout, so the base would drive on for ever if the commands ended; set it to 0.25"
    wheels, unit = Wheels(robot), robot.actuators.unit
    # Wheel speeds in rad/s: 1 / radius at 1 m/s, and separation / 2 / radius at 1 rad/s.
    forward, turning = (np.abs(wheels.to_ctrl(*twist) * unit).mean() for twist in ((1, 0, 0), (0, 0, 1)))
    for name, modelled in (("wheel_radius", 1 / forward), ("wheel_separation", 2 * turning / forward)):
        # A multiplier corrects for slip, which the model may or may not have.
        stated = parameters[name]
        values = (stated, stated * parameters.get(f"{name}_multiplier", 1.0))
        if not any(math.isclose(value, modelled, rel_tol=WHEEL_TOLERANCE) for value in values):
            return f"has a {name} of {stated:g} m, but the model's is {modelled:.3g} m"
    return ""
