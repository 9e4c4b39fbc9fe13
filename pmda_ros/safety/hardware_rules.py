"""What a task must state before it may command a real robot."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import InputError
from pmda_ros.physics.collision.resting import resting_contacts
from pmda_ros.robot.robot import Robot
from pmda_ros.tasks.shipped import find_task
from pmda_ros.tasks.task import Task

HARDWARE_SPEED_SCALE = 0.2
GRAVITY_ADVICE = ": true if the robot adds gravity torque itself, as a UR does; false if zero torque lets it fall"


def load_on_hardware[Loaded: (Task, Robot)](
    load: Callable[..., Loaded], name: str, overrides: Mapping[str, Any]
) -> Loaded:
    """Load a task or its robot, guessing nothing: slow and touching nothing, unless the task says otherwise."""
    values = Document(find_task(name), overrides).values
    section = values.get("robot")
    defaults: dict[str, Any] = {}
    if section is None or (isinstance(section, Mapping) and section.get("speed_scale") is None):
        defaults["robot.speed_scale"] = HARDWARE_SPEED_SCALE
    if values.get("allow_contact") is None:
        defaults["allow_contact"] = False
    # Last, or an override of the whole section would undo them.
    loaded = load(name, {key: value for key, value in overrides.items() if key not in defaults} | defaults)
    robot = loaded if isinstance(loaded, Robot) else loaded.robot
    _require_interface(robot)
    require_fallback(robot)
    _require_speed_limits(robot)
    if "allow_contact" in defaults:
        _require_no_footing(robot)
    return loaded


def _require_interface(robot: Robot) -> None:
    required = ["command", "joints", *(["gravity_compensated"] if robot.spec.command == "effort" else [])]
    if lacking := [f"robot.{key}" for key in required if getattr(robot.spec, key) is None]:
        advice = GRAVITY_ADVICE if "robot.gravity_compensated" in lacking else ""
        raise InputError(f"{robot.path}: on hardware, the task must state {' and '.join(lacking)}{advice}")


def _require_speed_limits(robot: Robot) -> None:
    """A control's range is none: it may be a guess, and nothing checks the measured speed against it."""
    actuators = robot.actuators
    has_speed = (actuators.joint >= 0) | (np.array(actuators.kind) == "velocity")
    if lacking := [actuators.names[control] for control in np.flatnonzero(has_speed & ~robot.limits.speed_stated)]:
        raise InputError(
            f"{robot.path}: on hardware, every commanded joint needs a speed limit, and there is none for "
            f"{', '.join(lacking)}; state robot.max_velocity in rad/s or m/s, as one number or by joint name"
        )


def _require_no_footing(robot: Robot) -> None:
    """Which contacts a wheeled base or a pushed box needs is for the user to say; the model only suggests them."""
    contacts = resting_contacts(robot.model, robot.start(None), robot.actuators.joint, robot.limits.forbidden)
    if footing := [contact.sides for contact in contacts if contact.loose]:
        raise InputError(
            f"{robot.path}: on hardware, contact is forbidden unless the task allows it, but something in this model "
            f"rests on another; if only those may touch, write allow_contact: {json.dumps(footing, ensure_ascii=False)}"
        )


def require_fallback(robot: Robot) -> None:
    if "effort" in robot.actuators.kind and not (robot.spec.holding_controller or robot.spec.drive_watchdog):
        raise InputError(
            f"{robot.path}: a controller holds its last torque for ever, so an effort robot must name "
            "robot.holding_controller or robot.drive_watchdog"
        )
