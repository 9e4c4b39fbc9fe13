"""What of a MuJoCo model has no counterpart in Gazebo."""

import re
from collections.abc import Iterator

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.physics.names import is_scalar_joint, joint_names, names_of
from pmda_ros.sim.gazebo.shapes import SHAPES, collides
from pmda_ros.tasks.task import Task

PLAIN_GAINS = (mujoco.mjtGain.mjGAIN_FIXED, mujoco.mjtDyn.mjDYN_NONE)


def check_support(task: Task) -> None:
    if obstacles := list(_obstacles(task)):
        more = f"; and {len(obstacles) - 3} more" if len(obstacles) > 3 else ""
        raise InputError(f"{task.name} does not carry over to Gazebo: {'; '.join(obstacles[:3])}{more}")


def _obstacles(task: Task) -> Iterator[str]:
    model, actuators = task.model, task.actuators
    # A servo hides the missing inertia, and those derived for a URDF always have some.
    servoed = actuators.joint[np.isin(actuators.kind, ["position", "velocity"])]
    for joint, name in enumerate(joint_names(model)):
        rotor = model.dof_armature[model.jnt_dofadr[joint]]
        if not is_scalar_joint(model, joint):
            yield f"joint {name!r} is neither a hinge nor a slide"
        elif not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            yield f"joint {name!r} cannot name a topic"
        elif model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE and rotor and joint not in servoed:
            yield f"slide {name!r} has armature and no servo"
    for body, name in enumerate(names_of(model, "body")):
        if model.body_jntnum[body] > 1:
            yield f"body {name!r} has several joints"
        if model.body_gravcomp[body] not in (0, 1):
            yield f"body {name!r} has a gravcomp other than 0 or 1"
    yield from (f"body {body.name!r} is observed on a topic of its own" for body in task.robot.bodies)
    for name, kind, joint, actuator in zip(
        actuators.names, actuators.kind, actuators.joint, actuators.actuator, strict=True
    ):
        plain = (model.actuator_gaintype[actuator], model.actuator_dyntype[actuator]) == PLAIN_GAINS
        if not plain or kind == "other" or joint < 0 or np.count_nonzero(actuators.joint == joint) > 1:
            yield f"actuator {name!r} is not a plain motor, position servo or velocity servo with a joint to itself"
    for geom, name in enumerate(names_of(model, "geom")):
        if collides(model, geom) and int(model.geom_type[geom]) not in SHAPES:
            yield f"geom {name!r} is neither a primitive nor a mesh"
    features = {
        "equality constraints": model.eq_active0.any(),
        "tendons": model.ntendon,
        "flexes": model.nflex,
        "plugins": model.nplugin,
        "fluid forces": model.opt.density or model.opt.viscosity,
    }
    yield from (f"the model has {feature}" for feature, present in features.items() if present)
