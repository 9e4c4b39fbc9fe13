"""The compiled step of a MuJoCo task.

A level of the tree is a stretch of the horizon. Its action is an offset from the reference inputs (the last plan),
in half-ranges, reached by a ramp from the level before. Since the reference keeps every planning step, shifting a
plan in time loses nothing.

A state is MuJoCo's integration state, a serial number, the last action and inputs, a trace of the stretch that led
to it, and that stretch's residuals, averaged in a few blocks. A row of a trace is one step's inputs and ctrl, the
position and velocity of each steered joint before it, and the drawn point.
"""

import math

from pmda_ros.native.basics import clip, copy, fill, real_at
from pmda_ros.native.jit import Callback, compiled, inlined
from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.native.stream import normal
from pmda_ros.physics.library import INTEGRATION, mj_getState, mj_mulM, mj_resetData, mj_setState, mj_step1, mj_step2
from pmda_ros.search.path import Path
from pmda_ros.search.problem import DIVERGED, OK, OUT_OF_TIME, Problem, out_of_time
from pmda_ros.tasks.channels import DIRECT, JOINT_VELOCITY, SETPOINT_RATE, Channels
from pmda_ros.tasks.cost_kernel import Costs, add_residuals, planning_cost

RUNAWAY_SPEED = 1e4  # rad/s or m/s, summed over the joints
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
    serial: float  # of the state that the mjData holds
    next_serial: float
    stepping: bool  # still set on entry if a MuJoCo error cut the last call short
    warnings: Ints  # mjData's counters
    inputs: Vector  # scratch (controls,)
    acceleration: Vector  # scratch (nv,)
    force: Vector
    qfrc_bias: Vector
    qfrc_passive: Vector
    qfrc_gravcomp: Vector
    qfrc_applied: Vector
    mocap_pos: Vector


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
            wanted = clip(force / channels.force_per_ctrl[control], ctrl[control] - change, ctrl[control] + change)
            ctrl[control] = clip(wanted, channels.ctrl_low[control], channels.ctrl_high[control])


@inlined
def _drive(problem: RobotProblem, step: int, before: Vector, action: Vector, blend: float, row: Vector) -> None:
    """Set the inputs and ctrl of one planning step, within every limit, and trace them as of the step's end."""
    channels, ctrl, inputs, timestep = problem.channels, problem.costs.ctrl, problem.inputs, problem.timestep
    qpos, qvel, reference = problem.costs.qpos, problem.costs.qvel, problem.reference[step]
    for control in range(len(ctrl)):
        low, high = channels.input_low[control], channels.input_high[control]
        offset = before[control] + blend * (action[control] - before[control])
        wanted = reference[control] + 0.5 * (high - low) * offset
        column = channels.steered_at[control]
        if column:
            row[column], row[column + 1] = qpos[channels.place[control]], qvel[channels.dof[control]]
            if problem.steers:
                wanted += channels.stiffness[control] * (reference[column] - row[column])
                wanted += channels.damping[control] * (reference[column + 1] - row[column + 1])
        wanted = clip(wanted, low, high)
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


@compiled
def _advance_noisily(problem: RobotProblem, noise: float) -> None:
    ctrl, qvel = problem.costs.ctrl, problem.costs.qvel
    for control in range(len(ctrl)):
        ctrl[control] += noise * problem.ctrl_noise[control] * normal(problem.stream)
    mj_step2(problem.model, problem.data)
    for dof in range(len(qvel) if problem.qvel_noise > 0.0 else 0):
        qvel[dof] += noise * problem.qvel_noise * normal(problem.stream)


@compiled
def _warning_sum(problem: RobotProblem) -> int:
    total = 0
    for counter in problem.warnings:
        total += counter
    return total


@compiled
def _run_stretch(
    problem: RobotProblem, state: Vector, action: Vector, depth: int, successor: Vector, noise: float
) -> int:
    costs, controls, row_size = problem.costs, len(action), problem.channels.row_size
    action_at = problem.physics_size + 1
    inputs_at, trace_at = action_at + controls, action_at + 2 * controls
    before, trace, residuals = state[action_at:inputs_at], successor[trace_at:], successor[problem.residual_at :]
    held, problem.serial = problem.serial, math.nan
    if state[problem.physics_size] != held:
        mj_setState(problem.model, problem.data, state.ctypes.data, INTEGRATION)
        mj_step1(problem.model, problem.data)
    copy(problem.inputs, state[inputs_at:trace_at])
    for axis in range(3):
        problem.sketches[problem.sketched % len(problem.sketches), axis] = real_at(problem.drawn_at + 8 * axis)
    first, last = problem.boundaries[depth], problem.boundaries[depth + 1]
    total = cost = 0.0
    fill(residuals, 0.0)
    width = len(costs.errors)
    blocks = min(len(residuals) // width, last - first)
    share = math.sqrt(blocks / (last - first))
    for step in range(first, last):
        if (problem.steps & problem.clock_mask == 0 or problem.steps >= problem.step_limit) and out_of_time(problem):
            return OUT_OF_TIME
        row = trace[(step - first) * row_size :]
        _drive(problem, step, before, action, (step + 1 - first) / (last - first) if depth else 1.0, row)
        # The second half of one step and the first of the next leave sensors and body poses current, at no cost.
        problem.steps += 1
        if noise:
            _advance_noisily(problem, noise)
        else:
            mj_step2(problem.model, problem.data)
        for control in range(controls):
            costs.ctrl[control] = row[controls + control]
        speed = 0.0
        for velocity in costs.qvel:
            speed += abs(velocity)
        if not speed < RUNAWAY_SPEED:
            return DIVERGED
        for axis in range(len(problem.mocap_pos)):
            problem.mocap_pos[axis] += problem.mocap_velocity[axis] * problem.timestep
        mj_step1(problem.model, problem.data)
        for axis in range(3):
            row[row_size - 3 + axis] = real_at(problem.drawn_at + 8 * axis)
        cost = planning_cost(costs)
        total += cost
        add_residuals(costs, share, residuals[(step - first) * blocks // (last - first) * width :])
    if depth == problem.depth - 1:
        total += problem.terminal_steps * cost
    problem.reward = -total / (len(problem.reference) + problem.terminal_steps)
    return OK


@compiled
def _sketch(problem: RobotProblem, steps: int, trace: Vector) -> None:
    sketch, width = problem.sketches[problem.sketched % len(problem.sketches)], problem.channels.row_size
    points = len(sketch) // 3 - 1
    for point in range(1, points + 1):
        end = width * ((point * steps + points - 1) // points)
        for axis in range(3):
            sketch[3 * point + axis] = trace[end - 3 + axis]
    problem.sketched += 1


@Callback
def step_robot(problem: RobotProblem, state: Vector, action: Vector, depth: int, successor: Vector) -> int:
    """Simulate one stretch.

    To hedge against noise, it is also run with one draw of the noise and with that draw's opposite, and earns their
    mean. The plan goes on from the noiseless run, as later plans will correct the error. Every trial of a search meets
    the same draws, so that their differences are not lost in the noise.
    """
    serial, controls = problem.physics_size, len(action)
    action_at, inputs_at, trace_at = serial + 1, serial + 1 + controls, serial + 1 + 2 * controls
    if problem.stepping:
        mj_resetData(problem.model, problem.data)
    problem.stepping = True
    warnings = _warning_sum(problem)
    status, hedged = OK, 0.0
    for run in range(-2 if problem.hedges else 0, 1):
        noise = 1.0 if problem.stochastic and not problem.noiseless else 0.0
        if run < 0:
            noise = 1.0 if run == -1 else -1.0
            problem.stream.counter = problem.scenario + depth
        status = _run_stretch(problem, state, action, depth, successor, noise)
        if status != OK:
            break
        hedged += 0.5 * problem.reward if run < 0 else 0.0
    if problem.hedges:
        problem.reward = hedged
    problem.stepping = False
    if status != OK:
        return status
    if _warning_sum(problem) != warnings:
        return DIVERGED
    mj_getState(problem.model, problem.data, successor.ctypes.data, INTEGRATION)
    _sketch(problem, problem.boundaries[depth + 1] - problem.boundaries[depth], successor[trace_at:])
    problem.next_serial += 1.0
    successor[serial] = problem.serial = problem.next_serial
    copy(successor[action_at:inputs_at], action)
    copy(successor[inputs_at:trace_at], problem.inputs)
    return OK


@compiled
def gather_trace(problem: RobotProblem, path: Path, rows: Matrix) -> None:
    """Fill rows 1.. with a path's trace, and row 0 with what came before it."""
    controls, width = len(problem.inputs), rows.shape[1]
    trace_at = problem.physics_size + 1 + 2 * controls
    for depth in range(problem.depth):
        first = problem.boundaries[depth]
        for step in range(problem.boundaries[depth + 1] - first):
            copy(
                rows[1 + first + step], path.states[depth + 1, trace_at + step * width : trace_at + (step + 1) * width]
            )
    copy(rows[0], rows[1])
    copy(rows[0], problem.start[trace_at : trace_at + 2 * controls])


@compiled
def _row_at(rows: Matrix, place: float, row: Vector) -> None:
    before = min(int(place), len(rows) - 2)
    share = min(place - before, 1.0)
    for column in range(rows.shape[1]):
        row[column] = rows[before, column] + share * (rows[before + 1, column] - rows[before, column])


@compiled
def begin_plan(problem: RobotProblem, source: int, earlier: Matrix, shift: float, warm: bool) -> None:
    """Start from the mjData at `source`, and carry on the rows of an earlier plan from `shift` steps into it."""
    channels, start, controls = problem.channels, problem.start, len(problem.inputs)
    inputs_at = problem.physics_size + 1 + controls
    # The start's own trace holds what came before the plan.
    _row_at(earlier, shift, start[inputs_at + controls :])
    copy(start[inputs_at:], start[inputs_at + controls : inputs_at + 2 * controls])
    problem.steers = warm
    for step in range(len(problem.reference)):
        row = problem.reference[step]
        _row_at(earlier, shift + step + 1, row)
        for control in range(controls):
            if not warm:
                row[control] = 0.5 * (channels.input_low[control] + channels.input_high[control])
            elif channels.steered_at[control] and shift + step >= len(earlier) - 1:
                row[channels.steered_at[control] + 1] = 0.0  # past its end, the last plan holds its pose
    mj_getState(problem.model, source, start.ctypes.data, INTEGRATION)
    copy(start[problem.ctrl_at :], start[inputs_at + 2 * controls : inputs_at + 3 * controls])
    for dof in range(len(problem.extra_force)):
        start[problem.ctrl_at + controls + dof] += problem.extra_force[dof]
    fill(start[problem.physics_size : inputs_at], 0.0)
    problem.serial, problem.sketched = math.nan, 0
