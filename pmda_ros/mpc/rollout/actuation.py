"""How one planning step gets its inputs and ctrl."""

import math

from pmda_ros.mpc.rollout.layout import row_ctrl, row_inputs, row_steered, row_vector
from pmda_ros.mpc.rollout.parameterisation import DIRECT, JOINT_VELOCITY, SETPOINT_RATE
from pmda_ros.mpc.rollout.problem import RobotProblem, call_feedback_law
from pmda_ros.mpc.rollout.state_vector import read_state_vector
from pmda_ros.native.basics import clip
from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import Vector
from pmda_ros.physics.capi import mj_mulM

TRACKING_STEPS = 2.0  # the time constant of JOINT_VELOCITY


@compiled
def _track_velocities(problem: RobotProblem) -> None:
    inputs, actuation, simulation = problem.inputs, problem.actuation, problem.simulation
    qvel, ctrl = simulation.qvel, simulation.ctrl
    for control in range(len(ctrl)):
        if inputs.mode[control] == JOINT_VELOCITY:
            dof, most = inputs.dof[control], inputs.input_rate[control]
            wanted = (actuation.applied[control] - qvel[dof]) / (TRACKING_STEPS * simulation.timestep)
            actuation.acceleration[dof] = clip(wanted, -most, most)
    mj_mulM(simulation.model, simulation.data, actuation.force.ctypes.data, actuation.acceleration.ctypes.data)
    for control in range(len(ctrl)):
        if inputs.mode[control] == JOINT_VELOCITY:
            dof, change = inputs.dof[control], inputs.ctrl_rate[control] * simulation.timestep
            force = actuation.force[dof] + simulation.qfrc_bias[dof] - simulation.qfrc_passive[dof]
            force -= simulation.qfrc_applied[dof]
            force -= inputs.compensated[control] * simulation.qfrc_gravcomp[dof]
            wanted = clip(force / inputs.unit[control], ctrl[control] - change, ctrl[control] + change)
            ctrl[control] = clip(wanted, inputs.ctrl_low[control], inputs.ctrl_high[control])


@inlined
def drive(
    problem: RobotProblem,
    step: int,
    before: Vector,
    action: Vector,
    blend: float,
    row: Vector,
    alpha: float,
    gain: float,
) -> None:
    """Set the inputs and ctrl of one planning step, and begin its row. Feedback takes the place of steering."""
    inputs, layout, actuation, nominal = problem.inputs, problem.layout, problem.actuation, problem.nominal[step]
    qpos, qvel, nominal_inputs = problem.simulation.qpos, problem.simulation.qvel, row_inputs(nominal, len(action))
    if layout.linearised:
        read_state_vector(problem, row_vector(layout, row))
    if gain and not call_feedback_law(actuation.feedback_law, problem, step, row, alpha):
        gain = 0.0
    for control in range(len(action)):
        offset = before[control] + blend * (action[control] - before[control])
        wanted = nominal_inputs[control] + 0.5 * (inputs.input_high[control] - inputs.input_low[control]) * offset
        if gain:
            wanted += gain * actuation.correction[control]
        if inputs.steered[control]:
            joint, target = row_steered(layout, row, control), row_steered(layout, nominal, control)
            joint[0], joint[1] = qpos[inputs.place[control]], qvel[inputs.dof[control]]
            if actuation.steers:
                wanted += (1.0 - gain) * inputs.stiffness[control] * (target[0] - joint[0])
                wanted += (1.0 - gain) * inputs.damping[control] * (target[1] - joint[1])
        if inputs.lead[control] < math.inf:
            # Further out, no change to the setpoint would have any effect, and the search could not bring it back.
            lead = inputs.lead[control] + inputs.lead_per_speed[control] * abs(qvel[inputs.dof[control]])
            here = qpos[inputs.place[control]] / inputs.unit[control]
            wanted = clip(wanted, here - lead, here + lead)
        actuation.wanted[control] = wanted
    apply_inputs(problem, row)


@inlined
def apply_inputs(problem: RobotProblem, row: Vector) -> None:
    """Follow the wanted inputs within every limit, and record inputs and ctrl as of the step's end."""
    inputs, simulation, applied = problem.inputs, problem.simulation, problem.actuation.applied
    qpos, qvel, ctrl, timestep = simulation.qpos, simulation.qvel, simulation.ctrl, simulation.timestep
    for control in range(len(ctrl)):
        wanted = clip(problem.actuation.wanted[control], inputs.input_low[control], inputs.input_high[control])
        if inputs.approach[control]:
            here, slope = qpos[inputs.place[control]], inputs.approach[control]
            back = slope * min(inputs.travel_low[control] - here, 0.0)
            forth = slope * max(inputs.travel_high[control] - here, 0.0)
            wanted = clip(wanted, min(back, forth), max(back, forth))
        change = inputs.input_rate[control] * timestep
        if inputs.mode[control] != DIRECT:
            # No faster than it can brake before the end of its range.
            here = ctrl[control]
            if inputs.mode[control] == JOINT_VELOCITY:
                here = qpos[inputs.place[control]] + TRACKING_STEPS * timestep * qvel[inputs.dof[control]]
            ahead = inputs.travel_high[control] - here if wanted > 0.0 else here - inputs.travel_low[control]
            room = 2.0 * inputs.input_rate[control] * max(ahead, 0.0)
            if abs(wanted) * (abs(wanted) + 2.0 * change) > room:
                wanted = math.copysign(math.sqrt(change * change + room) - change, wanted)
        applied[control] = clip(wanted, applied[control] - change, applied[control] + change)
        if inputs.mode[control] == DIRECT:
            ctrl[control] = applied[control]
    if inputs.tracks:
        _track_velocities(problem)
    own_inputs, own_ctrl = row_inputs(row, len(ctrl)), row_ctrl(row, len(ctrl))
    for control in range(len(ctrl)):
        after = ctrl[control]
        if inputs.mode[control] == SETPOINT_RATE:
            after = clip(after + applied[control] * timestep, inputs.ctrl_low[control], inputs.ctrl_high[control])
        own_inputs[control], own_ctrl[control] = applied[control], after
        # A servo's spring must see setpoint and joint at the same instant, or a moving arm seems to lag by a step.
        if simulation.springs_at_step_end:
            ctrl[control] = after
