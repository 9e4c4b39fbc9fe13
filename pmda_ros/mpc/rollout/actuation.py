"""The Problem of a MuJoCo task, and how one of its planning steps gets its inputs and ctrl.

A row of a trace is one step's inputs and ctrl, the position and velocity of each steered joint before it, for a guided
task the point before it and the cost's errors after it, and the drawn point. A point is all that a step depends on:
qpos, qvel, act, the ramped setpoints and the last of the inputs that have a rate limit.
"""

import math

from pmda_ros.mpc.rollout.parameterisation import DIRECT, JOINT_VELOCITY, SETPOINT_RATE, Channels
from pmda_ros.native.algebra import dot
from pmda_ros.native.basics import clip, copy
from pmda_ros.native.jit import compiled, inlined
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.physics.capi import mj_mulM
from pmda_ros.physics.state_calls import mj_differentiatePos
from pmda_ros.search.problem import Problem
from pmda_ros.tasks.costs.kernel import Costs

TRACKING_STEPS = 2.0  # the time constant of JOINT_VELOCITY


class RobotProblem(Problem):
    model: int
    data: int
    costs: Costs
    channels: Channels
    timestep: float
    springs_at_step_end: bool  # as in the discrete integrator
    clock_mask: int  # small models step so fast that the clock is read only every few steps
    terminal_steps: float
    boundaries: Ints  # (depth + 1,): each level's first step
    reference: Matrix  # (steps, row size): the last plan's trace
    steers: bool
    gains: Matrix  # the linear model's for each step, as in mpc/ilqr/riccati.py
    gained_steps: int  # those that have gains
    extra_force: Vector  # (nv,): what the model lacks
    mocap_velocity: Vector  # (3 * nmocap,)
    ctrl_noise: Vector
    qvel_noise: float
    hedges: bool  # see `step_robot`
    scenario: int  # the seed of this search's noise
    drawn_at: int  # address of the point whose path is traced
    sketches: Matrix  # a ring of the latest stretches, each as a few points
    sketched: int

    physics_size: int  # of MuJoCo's part of a state
    ctrl_at: int  # where ctrl lies in that part; qfrc_applied follows it
    biased_places: Ints  # see mpc/rollout/step_bias.py
    biased_dofs: Ints
    bias_seconds: float
    serial: float  # of the state that the mjData holds
    next_serial: float
    stepping: bool  # still set on entry if a MuJoCo error cut the last call short
    warnings: Ints  # mjData's counters
    inputs: Vector  # scratch (controls,)
    wanted: Vector
    deviation: Vector  # scratch: a row of `gains`
    acceleration: Vector  # scratch (nv,)
    force: Vector
    qfrc_bias: Vector
    qfrc_passive: Vector
    qfrc_gravcomp: Vector
    qfrc_applied: Vector
    mocap_pos: Vector
    act: Vector


@compiled
def _track_velocities(problem: RobotProblem) -> None:
    channels, qvel, ctrl = problem.channels, problem.costs.qvel, problem.costs.ctrl
    for control in range(len(ctrl)):
        if channels.mode[control] == JOINT_VELOCITY:
            dof, most = channels.dof[control], channels.input_rate[control]
            wanted = (problem.inputs[control] - qvel[dof]) / (TRACKING_STEPS * problem.timestep)
            problem.acceleration[dof] = clip(wanted, -most, most)
    mj_mulM(problem.model, problem.data, problem.force.ctypes.data, problem.acceleration.ctypes.data)
    for control in range(len(ctrl)):
        if channels.mode[control] == JOINT_VELOCITY:
            dof, change = channels.dof[control], channels.ctrl_rate[control] * problem.timestep
            force = problem.force[dof] + problem.qfrc_bias[dof] - problem.qfrc_passive[dof] - problem.qfrc_applied[dof]
            force -= channels.compensated[control] * problem.qfrc_gravcomp[dof]
            wanted = clip(force / channels.unit[control], ctrl[control] - change, ctrl[control] + change)
            ctrl[control] = clip(wanted, channels.ctrl_low[control], channels.ctrl_high[control])


@inlined
def read_point(problem: RobotProblem, point: Vector) -> None:
    costs, channels = problem.costs, problem.channels
    copy(point, costs.qpos)
    copy(point[len(costs.qpos) :], costs.qvel)
    rest = point[len(costs.qpos) + len(costs.qvel) :]
    copy(rest, problem.act)
    for i in range(len(channels.ramped)):
        rest[len(problem.act) + i] = costs.ctrl[channels.ramped[i]]
    for i in range(len(channels.limited)):
        rest[len(problem.act) + len(channels.ramped) + i] = problem.inputs[channels.limited[i]]


@compiled
def write_point(problem: RobotProblem, row: Vector) -> None:
    """Go to the point of a trace's row, with the inputs and ctrl that it had already set."""
    costs, channels, controls = problem.costs, problem.channels, len(problem.inputs)
    copy(problem.inputs, row[:controls])
    copy(costs.ctrl, row[controls : 2 * controls])
    at = channels.point_at
    for part in (costs.qpos, costs.qvel, problem.act):
        copy(part, row[at : at + len(part)])
        at += len(part)
    for i in range(len(channels.ramped)):
        costs.ctrl[channels.ramped[i]] = row[at + i]


@inlined
def points_apart(problem: RobotProblem, point: Vector, origin: Vector, change: Vector, count: int) -> None:
    positions, dofs = len(problem.costs.qpos), len(problem.costs.qvel)
    mj_differentiatePos(problem.model, change.ctypes.data, 1.0, origin.ctypes.data, point.ctypes.data)
    for i in range(count - dofs):
        change[dofs + i] = point[positions + i] - origin[positions + i]


@inlined
def drive(problem: RobotProblem, step: int, before: Vector, action: Vector, blend: float, row: Vector) -> None:
    """Set the inputs and ctrl of one planning step, and begin its row. Feedback takes the place of steering."""
    channels, reference, deviation = problem.channels, problem.reference[step], problem.deviation
    feedback = problem.feedback if step < problem.gained_steps else 0.0
    if channels.states:
        read_point(problem, row[channels.point_at :])
    if feedback:
        points_apart(problem, row[channels.point_at :], reference[channels.point_at :], deviation, len(deviation) - 1)
        deviation[-1] = problem.lead
    for control in range(len(action)):
        offset = before[control] + blend * (action[control] - before[control])
        wanted = reference[control] + 0.5 * (channels.input_high[control] - channels.input_low[control]) * offset
        if feedback:
            wanted += feedback * dot(problem.gains[step * len(action) + control], deviation, len(deviation))
        column = channels.steered_at[control]
        if column:
            row[column] = problem.costs.qpos[channels.place[control]]
            row[column + 1] = problem.costs.qvel[channels.dof[control]]
            if problem.steers:
                wanted += (1.0 - feedback) * channels.stiffness[control] * (reference[column] - row[column])
                wanted += (1.0 - feedback) * channels.damping[control] * (reference[column + 1] - row[column + 1])
        if channels.lead[control] < math.inf:
            # Further out, no change to the setpoint would have any effect, and the search could not bring it back.
            lead = channels.lead[control] + channels.lag[control] * abs(problem.costs.qvel[channels.dof[control]])
            here = problem.costs.qpos[channels.place[control]] / channels.unit[control]
            wanted = clip(wanted, here - lead, here + lead)
        problem.wanted[control] = wanted
    apply_inputs(problem, row)


@inlined
def apply_inputs(problem: RobotProblem, row: Vector) -> None:
    """Follow the wanted inputs within every limit, and trace inputs and ctrl as of the step's end."""
    channels, ctrl, inputs, timestep = problem.channels, problem.costs.ctrl, problem.inputs, problem.timestep
    qpos, qvel = problem.costs.qpos, problem.costs.qvel
    for control in range(len(ctrl)):
        wanted = clip(problem.wanted[control], channels.input_low[control], channels.input_high[control])
        if channels.approach[control]:
            here, slope = qpos[channels.place[control]], channels.approach[control]
            back = slope * min(channels.travel_low[control] - here, 0.0)
            forth = slope * max(channels.travel_high[control] - here, 0.0)
            wanted = clip(wanted, min(back, forth), max(back, forth))
        change = channels.input_rate[control] * timestep
        if channels.mode[control] != DIRECT:
            # No faster than it can brake before the end of its range.
            here = ctrl[control]
            if channels.mode[control] == JOINT_VELOCITY:
                here = qpos[channels.place[control]] + TRACKING_STEPS * timestep * qvel[channels.dof[control]]
            ahead = channels.travel_high[control] - here if wanted > 0.0 else here - channels.travel_low[control]
            room = 2.0 * channels.input_rate[control] * max(ahead, 0.0)
            if abs(wanted) * (abs(wanted) + 2.0 * change) > room:
                wanted = math.copysign(math.sqrt(change * change + room) - change, wanted)
        inputs[control] = clip(wanted, inputs[control] - change, inputs[control] + change)
        if channels.mode[control] == DIRECT:
            ctrl[control] = inputs[control]
    if channels.tracks:
        _track_velocities(problem)
    for control in range(len(ctrl)):
        after = ctrl[control]
        if channels.mode[control] == SETPOINT_RATE:
            after = clip(after + inputs[control] * timestep, channels.ctrl_low[control], channels.ctrl_high[control])
        row[control], row[len(ctrl) + control] = inputs[control], after
        # A servo's spring must see setpoint and joint at the same instant, or a moving arm seems to lag by a step.
        if problem.springs_at_step_end:
            ctrl[control] = after
