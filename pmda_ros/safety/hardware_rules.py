"""What a task must state before it may command a real robot."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from pmda_ros.document import Document
from pmda_ros.errors import InputError
from pmda_ros.physics.collision.resting import resting_contacts
from pmda_ros.tasks.shipped import find_task
from pmda_ros.tasks.task import Task, load_task

HARDWARE_SPEED_SCALE = 0.2
GRAVITY_ADVICE = ": true if the robot adds gravity torque itself, as a UR does; false if zero torque lets it fall"
NO_COSTS = {"costs": {"unused": {"ctrl": "all"}}, "goal": None, "success": {}}  # a task needs one term


def load_hardware_task(name: str, overrides: Mapping[str, Any]) -> Task:
    """Load a task, guessing nothing about the robot: slow and touching nothing, unless the task says otherwise."""
    values = Document(find_task(name), overrides).values
    robot = values.get("robot")
    defaults: dict[str, Any] = {}
    if robot is None or (isinstance(robot, Mapping) and robot.get("speed_scale") is None):
        defaults["robot.speed_scale"] = HARDWARE_SPEED_SCALE
    if values.get("allow_contact") is None:
        defaults["allow_contact"] = False
    # Last, or an override of the whole section would undo them.
    task = load_task(name, {key: value for key, value in overrides.items() if key not in defaults} | defaults)
    _require_interface(task)
    require_fallback(task)
    _require_speed_limits(task)
    if "allow_contact" in defaults:
        _require_no_footing(task)
    return task


def _require_interface(task: Task) -> None:
    robot = task.spec.robot
    required = ["command", "joints", *(["gravity_compensated"] if robot.command == "effort" else [])]
    if lacking := [f"robot.{key}" for key in required if getattr(robot, key) is None]:
        advice = GRAVITY_ADVICE if "robot.gravity_compensated" in lacking else ""
        raise InputError(f"{task.path}: on hardware, the task must state {' and '.join(lacking)}{advice}")


def _require_speed_limits(task: Task) -> None:
    """A control's range is none: it may be a guess, and nothing checks the measured speed against it."""
    actuators = task.actuators
    has_speed = (actuators.joint >= 0) | (np.array(actuators.kind) == "velocity")
    if lacking := [actuators.names[control] for control in np.flatnonzero(has_speed & ~task.limits.speed_stated)]:
        raise InputError(
            f"{task.path}: on hardware, every commanded joint needs a speed limit, and there is none for "
            f"{', '.join(lacking)}; state robot.max_velocity in rad/s or m/s, as one number or by joint name"
        )


def _require_no_footing(task: Task) -> None:
    """Which contacts a wheeled base or a pushed box needs is for the user to say; the model only suggests them."""
    contacts = resting_contacts(task.model, task.start(None), task.actuators.joint, task.limits.forbidden)
    if footing := [contact.sides for contact in contacts if contact.loose]:
        raise InputError(
            f"{task.path}: on hardware, contact is forbidden unless the task allows it, but something in this model "
            f"rests on another; if only those may touch, write allow_contact: {json.dumps(footing, ensure_ascii=False)}"
        )


def without_costs(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A guard uses no costs, so it should neither wait for a cost function to compile, nor fail with it."""
    kept = {name: value for name, value in parameters.items() if name.partition(".")[0] not in NO_COSTS}
    return kept | {name: json.dumps(value) for name, value in NO_COSTS.items()}


def require_fallback(task: Task) -> None:
    robot = task.spec.robot
    if "effort" in task.actuators.kind and not (robot.holding_controller or robot.drive_watchdog):
        raise InputError(
            f"{task.path}: a controller holds its last torque for ever, so an effort robot must name "
            "robot.holding_controller or robot.drive_watchdog"
        )
