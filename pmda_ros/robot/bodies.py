"""The bodies whose state JointState cannot carry, and the topic that carries each."""

import re
from typing import Literal, NamedTuple

import mujoco

from pmda_ros.document import Document
from pmda_ros.errors import InputError
from pmda_ros.physics.names import find, is_scalar_joint, names_of
from pmda_ros.physics.rolling import find_wheels
from pmda_ros.robot.schema import BodySource, RobotSection


class ObservedBody(NamedTuple):
    name: str
    id: int
    kind: Literal["free", "ball", "mocap"]
    joint: int  # -1 for a mocap body
    source: BodySource


def observed_bodies(robot: RobotSection, model: mujoco.MjModel, document: Document) -> list[ObservedBody]:
    """Return the bodies on free or ball joints, casters apart, and those that `robot.bodies` names; parents first."""
    names = names_of(model, "body")
    joints = {int(model.jnt_bodyid[joint]): joint for joint in range(model.njnt) if not is_scalar_joint(model, joint)}
    casters = {wheel.body for wheel in find_wheels(model)}
    sources = {body: BodySource(odometry=f"{_topic_word(names[body])}/odom") for body in joints if body not in casters}
    for name, source in robot.bodies.items():
        with document.blame("robot", "bodies", name):
            body = find(model, name, "body")[1]
            if body not in joints and model.body_mocapid[body] < 0:
                raise InputError("only a mocap body, or one on a free or ball joint, can be observed")
        sources[body] = source
    owners: dict[str, str] = {}
    for body, source in sources.items():
        if (owner := owners.setdefault(source.topic.lstrip("/"), names[body])) != names[body]:
            with document.blame("robot", "bodies"):
                raise InputError(f"{owner} and {names[body]} need a topic each, but share {source.topic}")
    return [
        ObservedBody(names[body], body, _kind(model, joints.get(body, -1)), joints.get(body, -1), sources[body])
        for body in sorted(sources)
    ]


def _kind(model: mujoco.MjModel, joint: int) -> Literal["free", "ball", "mocap"]:
    if joint < 0:
        return "mocap"
    return "free" if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE else "ball"


def _topic_word(name: str) -> str:
    word = "_".join(re.findall("[A-Za-z0-9]+", name))
    return word if word[:1].isalpha() else f"body_{word}".rstrip("_")
