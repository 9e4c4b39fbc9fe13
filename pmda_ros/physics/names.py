"""Finding a model's parts by name. Unnamed parts answer to their kind and id, such as `joint_3`."""

import mujoco

from pmda_ros.errors import unknown_name

KINDS = {
    "joint": (mujoco.mjtObj.mjOBJ_JOINT, "njnt"),
    "body": (mujoco.mjtObj.mjOBJ_BODY, "nbody"),
    "geom": (mujoco.mjtObj.mjOBJ_GEOM, "ngeom"),
    "site": (mujoco.mjtObj.mjOBJ_SITE, "nsite"),
    "sensor": (mujoco.mjtObj.mjOBJ_SENSOR, "nsensor"),
    "actuator": (mujoco.mjtObj.mjOBJ_ACTUATOR, "nactuator"),
    "keyframe": (mujoco.mjtObj.mjOBJ_KEY, "nkey"),
}


def names_of(model: mujoco.MjModel, kind: str) -> list[str]:
    code, count = KINDS[kind]
    return [mujoco.mj_id2name(model, code, index) or f"{kind}_{index}" for index in range(getattr(model, count))]


def joint_names(model: mujoco.MjModel) -> list[str]:
    return names_of(model, "joint")


def find(model: mujoco.MjModel, name: str, *kinds: str) -> tuple[str, int]:
    """Return the kind and id of the first part with this name, trying the kinds in order."""
    known = {kind: names_of(model, kind) for kind in kinds}
    for kind, names in known.items():
        if name in names:
            return kind, names.index(name)
    raise unknown_name(" or ".join(kinds), name, (valid for names in known.values() for valid in names))


def joint_span(model: mujoco.MjModel, joint: int, field: str) -> range:
    """Return the joint's indices in `qpos` or `qvel`."""
    starts, total = (model.jnt_qposadr, model.nq) if field == "qpos" else (model.jnt_dofadr, model.nv)
    return range(starts[joint], starts[joint + 1] if joint + 1 < model.njnt else total)


def is_scalar_joint(model: mujoco.MjModel, joint: int) -> bool:
    return len(joint_span(model, joint, "qvel")) == 1


def is_continuous(model: mujoco.MjModel, joint: int) -> bool:
    return bool(model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE and not model.jnt_limited[joint])
