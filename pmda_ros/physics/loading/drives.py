"""Actuators in the quantity that the robot's controller takes, made from the joints' inertias and limits."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.record import Vector
from pmda_ros.physics.actuators import USUAL_SPEED, Actuators
from pmda_ros.physics.couplings import followers, leading_joints, moving_joints, random_poses
from pmda_ros.physics.names import find, is_scalar_joint, joint_names, names_of

QUANTITIES = ("position", "velocity", "effort")
VELOCITY_BANDWIDTH = 100.0  # 1/s: a servo's kv per unit of inertia
POSITION_BANDWIDTH = 20.0  # 1/s: its kp per unit of kv
ROTOR_SHARE = 0.1  # of a joint's largest inertia, where the model gives a servo no armature
FULL_EFFORT_ERROR = 0.08  # seconds at the usual speed: the position error at which a servo gives all that it has
STICKING_ERROR = 0.0005  # likewise: the error that dry friction may leave
ENDLESS = 1e4  # rad or m either way: the setpoints of an unlimited joint
POSES_TRIED = 16
GUESSED_SPEED = "guessed_velocity"  # numerics like `max_velocity/JOINT`, which nobody has stated


class Drives(NamedTuple):
    """How the robot is commanded. None leaves a matter to the model."""

    command: str | None = None
    joints: Sequence[str] | None = None
    gravity_compensated: bool | None = None
    planning_step: float = 0.02  # seconds; servos must be stable at it


def compile_driven(spec: mujoco.MjSpec, drives: Drives) -> mujoco.MjModel:
    """Compile a model, with new actuators if it has none or they take another quantity."""
    model = spec.compile()
    own = Actuators(model)
    if not model.nu or (drives.command in QUANTITIES and set(own.kind) != {drives.command}):
        _rebuild(spec, model, own, drives)
    elif drives.gravity_compensated is not None and "effort" in own.kind:
        motors = {int(joint) for joint, kind in zip(own.joint, own.kind, strict=True) if kind == "effort"} - {-1}
        _set_motor_gravity(spec, model, motors, set(own.joint) - motors, drives.gravity_compensated)
    else:
        return model
    return spec.compile()


def _rebuild(spec: mujoco.MjSpec, model: mujoco.MjModel, own: Actuators, drives: Drives) -> None:
    command = drives.command or "position"
    if command not in QUANTITIES:
        raise InputError(f"the model has no actuators, and none can be derived for robot.command: {command}")
    driven, names = _driven_joints(model, own, drives), joint_names(model)
    efforts = [_effort_range(model, own, joint) for joint in range(model.njnt)]
    # A joint with a motor that is not ours to command is taken to be held by its own controller.
    held = {j for j in leading_joints(model) if j not in driven and (efforts[j] is not None or j in own.joint)}
    inertias, elements = _largest_inertias(model), {joint.id: joint for joint in spec.joints}
    if command == "effort":
        _set_motor_gravity(spec, model, set(driven), held, bool(drives.gravity_compensated))
    else:
        _compensate_gravity(spec, model, set(driven), held)
    _release_mocap_welds(spec, model, set(driven))
    old_names = {joint: model.actuator(actuator).name for joint, actuator in zip(own.joint, own.actuator, strict=True)}
    for actuator in list(spec.actuators):
        spec.delete(actuator)
    for key in spec.keys:
        key.ctrl, key.act = [], []
    for joint in (*driven, *held):
        element, effort = elements[joint], efforts[joint]
        element.name = names[joint]
        if effort is not None:
            element.actfrclimited, element.actfrcrange = mujoco.mjtLimited.mjLIMITED_TRUE, effort
        servo = joint in held or command != "effort"
        gain = _size_servo(model, element, inertias[joint], effort) if servo else 0.0
        if joint in held:
            element.damping[0] += gain
        else:
            actuator = _add_actuator(spec, old_names.get(joint) or names[joint], element)
            _set_quantity(spec, model, actuator, element, command, gain, drives.planning_step)
    if spec.option.integrator in (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_RK4) and (
        command != "effort" or held
    ):
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST  # explicit damping this high is unstable


def _driven_joints(model: mujoco.MjModel, own: Actuators, drives: Drives) -> list[int]:
    if drives.joints:
        joints = [find(model, name, "joint")[1] for name in drives.joints]
        for name, joint in zip(drives.joints, joints, strict=True):
            if not is_scalar_joint(model, joint) or joints.count(joint) > 1:
                raise InputError(f"robot.joints: {name!r} should be a hinge or a slide, and named once")
            if joint in followers(model) and joint not in own.joint:
                raise InputError(f"robot.joints: {name!r} mimics another joint; name that one")
        return joints
    for actuator in own.actuator[own.joint < 0]:
        raise InputError(
            f"robot.command is {drives.command}, but actuator {names_of(model, 'actuator')[actuator]!r} drives no "
            "single hinge or slide; list the commanded joints in robot.joints"
        )
    joints = list(dict.fromkeys(own.joint.tolist())) or leading_joints(model)
    if not joints:
        raise InputError("the model has no actuators, and no hinge or slide to derive them for")
    return joints


def _release_mocap_welds(spec: mujoco.MjSpec, model: mujoco.MjModel, driven: set[int]) -> None:
    """Some models drag the hand by a weld to a mocap body, in place of actuators. It would hold the arm still."""
    for weld in (equality for equality in spec.equalities if equality.type == mujoco.mjtEq.mjEQ_WELD):
        ends = np.array([model.eq_obj1id[weld.id], model.eq_obj2id[weld.id]])
        bodies = model.site_bodyid[ends] if model.eq_objtype[weld.id] == mujoco.mjtObj.mjOBJ_SITE else ends
        on_mocap = (model.body_mocapid[model.body_rootid[bodies]] >= 0).any()
        if on_mocap and any(moving_joints(model, body) & driven for body in bodies):
            weld.active = False


def _effort_range(model: mujoco.MjModel, own: Actuators, joint: int) -> Vector | None:
    """Return the tightest of the joint's limit and what its actuator can give."""
    ranges = [model.jnt_actfrcrange[joint]] if model.jnt_actfrclimited[joint] else []
    controls = np.flatnonzero(own.joint == joint)
    if len(set(own.actuator[controls])) == 1:
        control, actuator = controls[0], own.actuator[controls[0]]
        if model.actuator_forcelimited[actuator]:
            ranges.append(model.actuator_forcerange[actuator] * model.actuator_gear[model.actuator_outadr[actuator], 0])
        if own.kind[control] == "effort" and model.actuator_ctrllimited[control]:
            ranges.append(model.actuator_ctrlrange[control] * own.unit[control])
    return np.array([np.sort(ranges)[:, 0].max(), np.sort(ranges)[:, 1].min()]) if ranges else None


def _largest_inertias(model: mujoco.MjModel) -> Vector:
    """Return each joint's inertia in the pose where it is largest."""
    data, largest = mujoco.MjData(model), np.array(model.dof_M0)
    for data.qpos[:] in random_poses(model, POSES_TRIED):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_crb(model, data)
        largest = np.maximum(largest, data.M[model.M_rowadr + model.M_rownnz - 1])
    return np.array(largest[model.jnt_dofadr])


def _size_servo(model: mujoco.MjModel, joint: mujoco.MjsJoint, inertia: float, effort: Vector | None) -> float:
    """Return a servo's kv, and give its joint a rotor to match: a stiff servo on a light link upsets constraints."""
    dof, speed = model.jnt_dofadr[joint.id], USUAL_SPEED[joint.type]
    strength = 0.0 if effort is None else np.abs(effort).max()
    stiffness = max(strength / FULL_EFFORT_ERROR, model.dof_frictionloss[dof] / STICKING_ERROR) / speed
    gain = max(stiffness / POSITION_BANDWIDTH, 5 * model.dof_damping[dof])
    rotor = max(gain / VELOCITY_BANDWIDTH - inertia, 0.0 if joint.armature else ROTOR_SHARE * inertia)
    joint.armature += rotor
    return float(VELOCITY_BANDWIDTH * (inertia + rotor))


def _add_actuator(spec: mujoco.MjSpec, name: str, joint: mujoco.MjsJoint) -> mujoco.MjsActuator:
    """Add a plain motor, whatever the model's default class says."""
    blank = mujoco.MjSpec().add_actuator()
    actuator = spec.add_actuator(name=name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    fields = "gear gainprm biasprm dynprm ctrlrange ctrllimited forcerange forcelimited actrange actlimited"
    for field in (*fields.split(), "actdim", "ctrlspec", "inheritrange"):
        setattr(actuator, field, getattr(blank, field))
    actuator.set_to_motor()
    return actuator


def _set_quantity(
    spec: mujoco.MjSpec,
    model: mujoco.MjModel,
    actuator: mujoco.MjsActuator,
    joint: mujoco.MjsJoint,
    command: str,
    gain: float,
    planning_step: float,
) -> None:
    speed = spec.numeric(f"max_velocity/{joint.name}")
    if command == "position":
        # The damping is integrated implicitly, so the servo is stable while kp × step < 2 kv.
        actuator.set_to_position(gain * min(POSITION_BANDWIDTH, 1 / planning_step), gain)
        limited = model.jnt_limited[joint.id]
        actuator.ctrlrange = model.jnt_range[joint.id] if limited else [-ENDLESS, ENDLESS]
        if not limited and speed is None:  # with a speed limit, the search scales to that and not to the range
            spec.add_numeric(name=f"{GUESSED_SPEED}/{joint.name}", data=[USUAL_SPEED[joint.type]], size=1)
    elif command == "velocity":
        actuator.set_to_velocity(gain)
        if speed is not None:
            actuator.ctrlrange = [-speed.data[0], speed.data[0]]
    elif joint.actfrclimited == mujoco.mjtLimited.mjLIMITED_TRUE:
        actuator.ctrlrange = joint.actfrcrange


def _compensate_gravity(spec: mujoco.MjSpec, model: mujoco.MjModel, driven: set[int], held: Collection[int]) -> None:
    """Have the driven joints carry their links. Not links on a passive joint, which would float."""
    carrying = {*driven, *held, *followers(model)}
    for body in spec.bodies:
        chain = moving_joints(model, body.id)
        if chain & driven and chain <= carrying:
            body.gravcomp = 1.0
    for joint in spec.joints:
        if joint.id in driven:
            joint.actgravcomp = True


def _set_motor_gravity(
    spec: mujoco.MjSpec, model: mujoco.MjModel, motors: set[int], others: set[int], compensated: bool
) -> None:
    carried = [body for body in spec.bodies if moving_joints(model, body.id) & motors]
    for body in carried:
        body.gravcomp = 0.0
    if not compensated:
        return
    _compensate_gravity(spec, model, motors, others)
    for body in (body for body in carried if not body.gravcomp):
        raise InputError(
            f"robot.gravity_compensated: body {names_of(model, 'body')[body.id]!r} also moves on a joint without a "
            "motor, so its weight cannot be compensated"
        )
