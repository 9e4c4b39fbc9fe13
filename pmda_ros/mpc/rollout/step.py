"""The compiled step of a MuJoCo task.

A level of the tree is a stretch of the horizon. Its action is an offset from the reference inputs (the last plan),
in half-ranges, reached by a ramp from the level before. Since the reference keeps every planning step, shifting a
plan in time loses nothing.

A state is MuJoCo's integration state, a serial number, the last action and inputs, and a trace of the stretch that led
to it.
"""

import math

from pmda_ros.mpc.rollout.actuation import RobotProblem, drive
from pmda_ros.native.basics import copy, real_at
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Vector
from pmda_ros.native.stream import normal
from pmda_ros.physics.capi import INTEGRATION, mj_getState, mj_resetData, mj_setState, mj_step1, mj_step2
from pmda_ros.physics.collision.sweep import begin_sweep
from pmda_ros.search.problem import DIVERGED, OK, OUT_OF_TIME, out_of_time
from pmda_ros.tasks.costs.kernel import step_cost

RUNAWAY_SPEED = 1e4  # rad/s or m/s, summed over the joints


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
    before, trace = state[action_at:inputs_at], successor[trace_at:]
    held, problem.serial = problem.serial, math.nan
    if state[problem.physics_size] != held:
        mj_setState(problem.model, problem.data, state.ctypes.data, INTEGRATION)
        mj_step1(problem.model, problem.data)
        if len(costs.distances.forbidden):
            begin_sweep(costs.sweep)
    copy(problem.inputs, state[inputs_at:trace_at])
    for axis in range(3):
        problem.sketches[problem.sketched % len(problem.sketches), axis] = real_at(problem.drawn_at + 8 * axis)
    first, last = problem.boundaries[depth], problem.boundaries[depth + 1]
    total = cost = 0.0
    for step in range(first, last):
        if (problem.steps & problem.clock_mask == 0 or problem.steps >= problem.step_limit) and out_of_time(problem):
            return OUT_OF_TIME
        row = trace[(step - first) * row_size :]
        drive(problem, step, before, action, (step + 1 - first) / (last - first) if depth else 1.0, row)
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
        cost, on_the_way = step_cost(costs, len(problem.reference) + problem.terminal_steps - step)
        total += cost + on_the_way
        if problem.channels.states:
            copy(row[problem.channels.errors_at :], costs.errors)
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
