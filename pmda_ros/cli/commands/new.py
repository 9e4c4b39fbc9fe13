"""`pmda new`: a working task file for a model."""

import argparse
import json
import os
import shlex
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import IntMatrix
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.collision.resting import resting_contacts
from pmda_ros.physics.collision.stand_ins import require_shapes, watched_pairs
from pmda_ros.physics.couplings import start_pose
from pmda_ros.physics.loading.drives import QUANTITIES
from pmda_ros.physics.loading.model_file import load_model
from pmda_ros.physics.loading.packages import resolve_path
from pmda_ros.tasks.first_goal import first_goal
from pmda_ros.tasks.schema import TaskFile

REACH = """\
costs:  # each step costs the sum of weight * norm(signal - target)
  # Bring a site, body or link to a point, in metres in the model's world. This point is within reach.
  reach: {{position: {frame}, target: {target}, weight: 10, norm: smooth_l2, smoothing: 0.02}}
  calm: {{qvel: all, weight: 0.1}}  # raise the weight for slower motion
goal: reach  # the term whose target ~/goal sets
success: {{reach: 0.01}}  # a run succeeds if it ends this near the target
"""
HOLD = """\
costs:  # each step costs the sum of weight * norm(signal - target)
  # No tool was found that driven joints alone can move, so this task keeps the starting pose.
  hold: {{qpos: all, target: {target}, weight: 10}}
  calm: {{qvel: all, weight: 0.01}}  # raise the weight for slower motion
  # To go somewhere, replace `hold` by a term such as this, and switch on the two keys after it.
  # reach: {{position: BODY, target: [1, 0, 0], weight: 10, norm: smooth_l2}}
# goal: reach  # the term whose target ~/goal sets
# success: {{reach: 0.05}}  # a run succeeds if it ends this near the target
"""
ROBOT = """\
# How the real robot is commanded. As it stands, this is what follows from the model.
# robot:
#   command: {command}  # position, velocity or effort; another quantity rebuilds the actuators
#   joints: {joints}  # in the controller's order
# Hardware also needs `max_velocity` there, for each joint whose speed limit the model does not state.
"""


def main(arguments: argparse.Namespace) -> int:
    source = resolve_path(arguments.model, Path.cwd())
    output = Path(arguments.output or f"{source.name.partition('.')[0] or 'task'}.yaml")
    xacro_args = dict(map(_name_and_value, arguments.xacro_arg))
    model = load_model(source, xacro_args=xacro_args)
    if output.resolve() == source.resolve():
        raise InputError(f"{output} is the model itself; choose another file with -o")
    reference = arguments.model if arguments.model.startswith("package://") else _reference(source, output)
    text = _task_text(model, reference, xacro_args)
    try:
        with output.open("w" if arguments.force else "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{output} exists; choose another file with -o, or replace it with --force") from None
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}") from None
    print(f"Wrote {output}. Try it: pmda run {shlex.quote(str(output))}")
    return 0


def _name_and_value(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--xacro-arg takes NAME=VALUE, not {setting!r}")
    return name.removesuffix(":"), value  # xacro's own command has NAME:=VALUE


def _reference(source: Path, output: Path) -> str:
    """Return the model's path from the task file's folder, or from the root if that is shorter."""
    source = source.parent.resolve() / source.name
    relative = os.path.relpath(source, output.parent.resolve())
    return min(f"./{relative}" if relative.startswith("~") else relative, str(source), key=len)


def _task_text(model: mujoco.MjModel, reference: str, xacro_args: dict[str, str]) -> str:
    actuators = Actuators(model)
    text = f"model: {_yaml(reference)}  # relative to this file, or package://...\n"
    if xacro_args:
        text += f"xacro_args: {_yaml(xacro_args)}\n"
    text += "horizon: 1.0  # seconds that a plan looks ahead\nperiod: 0.02  # seconds between plans\n"
    pairs = watched_pairs(model, start_pose(model))
    if goal := first_goal(model, actuators, pairs, TaskFile.model_fields["contact_margin"].default):
        text += REACH.format(frame=_yaml(goal.frame), target=_yaml(goal.target))
    else:
        text += HOLD.format(target=_yaml(start_pose(model)))
    text += _contact_line(model, actuators, pairs)
    if len(set(actuators.kind)) == 1 and actuators.kind[0] in QUANTITIES and (actuators.joint >= 0).all():
        text += ROBOT.format(command=actuators.kind[0], joints=_yaml(actuators.names))
    return text


def _contact_line(model: mujoco.MjModel, actuators: Actuators, pairs: IntMatrix) -> str:
    try:
        require_shapes(model)
    except InputError as error:
        # Allowing every contact is the user's decision: left unstated, it runs in simulation and not on hardware.
        return f"# Contact is not forbidden, which hardware will refuse: {error}.\n"
    start = mujoco.MjData(model)
    start.qpos[:] = start_pose(model)
    start.ctrl[:] = actuators.hold(start, sag=True)
    actuators.settle(start)
    if sides := [contact.sides for contact in resting_contacts(model, start, actuators.joint, pairs)]:
        return f"allow_contact: {_yaml(sides)}  # these touch at rest; every other contact is kept away from\n"
    return "allow_contact: false  # keep away from every contact; or list the pairs [a, b] that may touch\n"


def _yaml(value: Any) -> str:
    """JSON is YAML on one line, and keeps any name a string."""
    return json.dumps((value.round(3) + 0.0).tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False)
