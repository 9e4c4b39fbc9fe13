"""The input parameterisation: how the search drives each control.

A plan is a sequence of inputs, one per control and planning step. For most controls the input is the ctrl itself.
For an arm it is a joint velocity: then doing nothing holds the pose, and the speed and acceleration limits are
bounds on the input, which no plan can break.

Any other motor is steered: within a rollout, a spring and a damper pull its joint towards where the last plan had it.
Bare torques replayed from a slightly different state soon lead somewhere else, so each search would start anew.
"""

import math

import mujoco
import numpy as np

from pmda_ros.native.record import Ints, Record, Vector
from pmda_ros.physics.planning_model import STEPS_PER_HORIZON
from pmda_ros.robot.limits import RAMP_SECONDS
from pmda_ros.tasks.task import Task

DIRECT = 0
SETPOINT_RATE = 1  # the input is the rate of a position servo's setpoint
JOINT_VELOCITY = 2  # the input is a velocity, which a motor's torque tracks by inverse dynamics

FORCE_SHARE = 0.5  # of a servo's force limit: the most that a change of speed may take
JUMP_SHARE = 0.35  # of a joint's usual speed: the most that a velocity command changes in one step
STIFF_PERIODS = 10.0  # rad of a servo's natural oscillation per horizon, above which it follows its setpoint
SPEED_SHARE = 0.9  # of the limit, leaving room for overshoot
POSES_TRIED = 16
# Shares of the gains that would correct a free joint in one step; much more is unstable.
STEERING_STIFFNESS, STEERING_DAMPING = 0.25, 0.4


class Parameterisation(Record):
    """Arrays are by control."""

    mode: Ints
    input_low: Vector
    input_high: Vector
    reach: Vector  # the share of the inputs' half-range by which a warm search may leave the last plan
    input_rate: Vector  # the most that an input changes in a second
    ctrl_low: Vector
    ctrl_high: Vector
    ctrl_rate: Vector
    travel_low: Vector  # the range of what a rate moves: the setpoint or the joint
    travel_high: Vector
    approach: Vector  # a velocity servo's most ctrl per unit of travel that is left; 0 for other controls
    lead: Vector  # a position servo whose setpoint is further from its joint has no more force to give,
    lead_per_speed: Vector  # plus this much for each unit of the joint's speed
    unit: Vector  # of the joint's position or force, per ctrl
    place: Ints  # the joint's place in qpos,
    dof: Ints  # and in qvel
    compensated: Ints  # whether MuJoCo adds its gravity compensation through the actuator
    tracks: bool  # any JOINT_VELOCITY
    steered: Ints
    stiffness: Vector  # in ctrl
    damping: Vector


def horizon_steps(task: Task) -> int:
    return max(1, math.ceil(task.spec.horizon / task.planning_model.opt.timestep - 1e-6))


def parameterise(task: Task) -> Parameterisation:
    model, actuators, limits = task.model, task.actuators, task.limits
    unit = np.abs(actuators.unit)
    mode = np.array([SETPOINT_RATE if _follows_setpoint(task, c) else DIRECT for c in range(model.nu)])
    mode[_trackable(task)] = JOINT_VELOCITY
    usual = np.array([actuators.usual_speed(c) for c in range(model.nu)]) * task.spec.robot.speed_scale
    speed = np.where(np.isfinite(limits.velocity), SPEED_SHARE * limits.velocity, usual)
    speed = np.where(mode == SETPOINT_RATE, np.minimum(speed, limits.command_rate), speed)
    acceleration = np.where(np.isfinite(limits.acceleration), SPEED_SHARE * limits.acceleration, speed / RAMP_SECONDS)
    # A servo whose setpoint outruns its force overshoots by more than a coarse step can predict.
    strength = FORCE_SHARE * np.array([_top_acceleration(task, joint) for joint in actuators.joint])
    acceleration = np.where(mode == SETPOINT_RATE, np.minimum(acceleration, strength), acceleration)
    per_input = np.where(mode == SETPOINT_RATE, unit, 1.0)
    velocity_servo = np.array([kind == "velocity" for kind in actuators.kind])
    ramps = [_velocity_ramp(task, c) if velocity_servo[c] else math.inf for c in range(model.nu)]
    ctrl_rate = np.minimum(limits.command_rate, ramps) / unit
    direct, tracked = mode == DIRECT, mode == JOINT_VELOCITY
    travel = limits.travel[actuators.joint]
    # Only a machine's joints are kept from their stops, as in Limits.
    braked = velocity_servo & (actuators.joint >= 0) & np.isfinite(np.minimum(limits.velocity, limits.acceleration))
    braking = np.maximum(np.maximum(limits.high, -limits.low) / ctrl_rate, RAMP_SECONDS)
    dof = model.jnt_dofadr[actuators.joint]
    steered = direct & np.isin(range(model.nu), _motors(task)) & (task.spec.steering > 0)
    reaction = max(task.planning_model.opt.timestep, task.spec.horizon / STEPS_PER_HORIZON)
    inertia = np.divide(
        task.spec.steering, model.dof_invweight0[dof] * actuators.unit, np.zeros(model.nu), where=steered
    )
    input_rate = np.where(direct, ctrl_rate, acceleration / per_input)
    lead, lead_per_speed = np.transpose(
        [_saturation(task, c) if direct[c] else (math.inf, 0.0) for c in range(model.nu)]
    )
    return Parameterisation(
        mode=mode,
        input_low=np.where(direct, limits.low, -speed / per_input),
        input_high=np.where(direct, limits.high, speed / per_input),
        reach=np.array([_reach(task, c) if direct[c] else 1.0 for c in range(model.nu)]),
        input_rate=input_rate,
        ctrl_low=limits.low,
        ctrl_high=limits.high,
        ctrl_rate=ctrl_rate,
        travel_low=np.where(tracked | braked, travel[:, 0], limits.low),
        travel_high=np.where(tracked | braked, travel[:, 1], limits.high),
        approach=np.where(braked, 1 / (braking * actuators.unit), 0.0),
        lead=lead,
        lead_per_speed=lead_per_speed,
        unit=actuators.unit,
        place=model.jnt_qposadr[actuators.joint],
        dof=dof,
        compensated=model.jnt_actgravcomp[actuators.joint],
        tracks=tracked.any(),
        steered=steered,
        stiffness=STEERING_STIFFNESS * inertia / reaction**2,
        damping=STEERING_DAMPING * inertia / reaction,
    )


def supplied_limits(task: Task) -> dict[str, dict[str, float]]:
    """Return the limits that plans keep to although nobody stated them: by the key that would, and by control."""
    inputs, limits, unit = parameterise(task), task.limits, np.abs(task.actuators.unit)
    per_input, rates = np.where(inputs.mode == SETPOINT_RATE, unit, 1.0), inputs.mode != DIRECT
    speed = np.where(rates, inputs.input_high * per_input, math.inf)
    ramp = np.where(np.isin(task.actuators.kind, "velocity"), inputs.input_rate * unit, math.inf)
    found = {
        "max_velocity": (speed, ~limits.speed_stated),
        "max_acceleration": (np.where(rates, inputs.input_rate * per_input, ramp), np.isinf(limits.acceleration)),
    }
    return {
        key: {task.actuators.names[c]: float(values[c]) for c in np.flatnonzero(unstated & np.isfinite(values))}
        for key, (values, unstated) in found.items()
    }


def _top_acceleration(task: Task, joint: int) -> float:
    model = task.model
    return float(task.actuators.most_force(joint) / model.dof_M0[model.jnt_dofadr[joint]]) if joint >= 0 else math.inf


def _velocity_ramp(task: Task, control: int) -> float:
    """Return how fast a velocity command may change. On an arm with a contact to keep from, that is predictably.

    A coarse step misjudges a jump by much of a margin. And if the servo is at its force limit as the step begins, it
    stays there throughout, so the plan counts on braking that the robot does not do.
    """
    model, actuators, limits, joint = task.model, task.actuators, task.limits, task.actuators.joint[control]
    stated = float(limits.acceleration[control])
    if joint < 0 or not len(limits.forbidden) or not _fixed_base(model, joint):
        return stated
    step = task.planning_model.opt.timestep
    inertia = model.dof_M0[model.jnt_dofadr[joint]] / FORCE_SHARE + actuators.damping[control] * step
    ramp = min(JUMP_SHARE * actuators.usual_speed(control) / step, actuators.most_force(joint) / inertia)
    top_speed = max(limits.high[control], -limits.low[control]) * abs(actuators.unit[control])
    # A bound on the rate makes the search harder, and a slow joint cannot jump by much anyway.
    return stated if ramp * step >= top_speed else float(min(stated, ramp))


def _fixed_base(model: mujoco.MjModel, joint: int) -> bool:
    """Is every joint between this one and the world driven, or tied to another by an equality?"""
    driven = set(model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT, 0])
    driven |= set(model.eq_obj1id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT])
    dof = model.jnt_dofadr[joint]
    while dof >= 0 and model.dof_jntid[dof] in driven:
        dof = model.dof_parentid[dof]
    return bool(dof < 0)


def _follows_setpoint(task: Task, control: int) -> bool:
    model, actuators, limits = task.model, task.actuators, task.limits
    if actuators.kind[control] != "position":
        return False
    if np.isfinite([limits.velocity[control], limits.acceleration[control]]).any() or task.spec.robot.speed_scale < 1:
        return True
    joint = actuators.joint[control]
    if joint < 0 or not _fixed_base(model, joint):
        return False
    frequency = math.sqrt(actuators.stiffness[control] / model.dof_M0[model.jnt_dofadr[joint]])
    return frequency * task.spec.horizon > STIFF_PERIODS


def _saturation(task: Task, control: int) -> tuple[float, float]:
    """Return a control's `lead` and `lead_per_speed`. They allow for the joint's travel in a step."""
    model, actuators, timestep = task.model, task.actuators, task.planning_model.opt.timestep
    actuator, joint = actuators.actuator[control], actuators.joint[control]
    plain = (
        actuators.kind[control] == "position"
        and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
        and model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_NONE
        and model.actuator_biasprm[actuator, 0] == 0
    )
    if not plain or joint < 0 or np.count_nonzero(actuators.joint == joint) > 1 or model.jnt_actgravcomp[joint]:
        return math.inf, 0.0
    stiffness, unit = actuators.stiffness[control], abs(actuators.unit[control])
    lead = actuators.most_force(joint) / stiffness + actuators.usual_speed(control) * timestep
    return lead / unit, (actuators.damping[control] / stiffness + timestep) / unit


def _reach(task: Task, control: int) -> float:
    """A servo's range may dwarf any useful change: its joint's travel in one segment, and the lead that drives it."""
    model, actuators, joint = task.model, task.actuators, task.actuators.joint[control]
    if actuators.kind[control] != "position" or joint < 0 or actuators.stiffness[control] <= 0:
        return 1.0
    dof, speed = model.jnt_dofadr[joint], actuators.usual_speed(control)
    damping = model.dof_damping[dof] + actuators.damping[control]
    force = speed * (model.dof_M0[dof] / RAMP_SECONDS + damping) + model.dof_frictionloss[dof]
    travel = speed * task.spec.horizon / task.spec.knots
    useful = (travel + force / actuators.stiffness[control]) / abs(actuators.unit[control])
    return float(useful / max(useful, (task.limits.high[control] - task.limits.low[control]) / 2))


def _motors(task: Task) -> list[int]:
    """Return the controls that alone and at once set a joint's torque."""
    model, actuators = task.model, task.actuators
    return [
        control
        for control, (kind, joint) in enumerate(zip(actuators.kind, actuators.joint, strict=True))
        if kind == "effort"
        and joint >= 0
        and model.actuator_dyntype[actuators.actuator[control]] == mujoco.mjtDyn.mjDYN_NONE
        and np.count_nonzero(actuators.joint == joint) == 1
    ]


def _trackable(task: Task) -> list[int]:
    """Return the motors of fixed-base chains that are strong enough to hold any pose."""
    model, actuators, motors = task.model, task.actuators, _motors(task)
    tree_of = {control: model.dof_treeid[model.jnt_dofadr[actuators.joint[control]]] for control in motors}
    tied = model.eq_obj1id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT]
    passive = ~np.isin(model.dof_jntid, [*actuators.joint, *tied])
    unfit = set(model.dof_treeid[passive])
    random, data = np.random.default_rng(0), task.start(None)
    for _ in range(POSES_TRIED if set(tree_of.values()) - unfit else 0):
        for joint in actuators.joint[motors]:
            ends = model.jnt_range[joint] if model.jnt_limited[joint] else (-math.pi, math.pi)
            data.qpos[model.jnt_qposadr[joint]] = random.uniform(*ends)
        hold = actuators.hold(data)
        unfit |= {tree_of[c] for c in motors if not task.limits.low[c] < hold[c] < task.limits.high[c]}
    return [control for control in motors if tree_of[control] not in unfit]
