"""What a task must state before it may command a real robot."""

import json
from collections.abc import Mapping
from typing import Any

from pmda_ros.errors import InputError
from pmda_ros.tasks.document import Document
from pmda_ros.tasks.shipped import find_task
from pmda_ros.tasks.task import Task, load_task

HARDWARE_SPEED_SCALE = 0.2
GRAVITY_ADVICE = ": true if the robot adds gravity torque itself, as a UR does; false if zero torque lets it fall"
NO_COSTS = {"costs": {"unused": {"ctrl": "all"}}, "goal": None, "success": {}}  # a task needs one term


def load_hardware_task(name: str, overrides: Mapping[str, Any]) -> Task:
    """Load a task, guessing nothing about the robot, and slow unless the task says otherwise."""
    stated = Document(find_task(name), overrides).values.get("robot")
    if not isinstance(stated, Mapping) or "speed_scale" not in stated:
        overrides = {**overrides, "robot.speed_scale": HARDWARE_SPEED_SCALE}
    task = load_task(name, overrides)
    robot = task.spec.robot
    required = ["command", "joints", *(["gravity_compensated"] if robot.command == "effort" else [])]
    if lacking := [f"robot.{key}" for key in required if getattr(robot, key) is None]:
        advice = GRAVITY_ADVICE if "robot.gravity_compensated" in lacking else ""
        raise InputError(f"{task.path}: on hardware, the task must state {' and '.join(lacking)}{advice}")
    require_fallback(task)
    return task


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
