"""The compiled step of a MuJoCo task.

One step of the Problem is one segment of the horizon. Its action is an offset from the nominal inputs (the last plan),
in half-ranges, reached by a ramp from the segment before. Since the nominal trajectory keeps every planning step,
shifting a plan in time loses nothing.
"""

import math

from pmda_ros.mpc.rollout.actuation import drive
from pmda_ros.mpc.rollout.layout import Layout, last_action, last_inputs, row_ctrl, row_errors, row_point, segment_row
from pmda_ros.mpc.rollout.problem import RobotProblem, Simulation, Sketches
from pmda_ros.native.basics import copy, real_at
from pmda_ros.native.jit import Callback, compiled, inlined
from pmda_ros.native.record import Vector
from pmda_ros.native.stream import normal
from pmda_ros.physics.capi import INTEGRATION, mj_getState, mj_resetData, mj_setState, mj_step1, mj_step2
from pmda_ros.physics.collision.sweep import begin_sweep
from pmda_ros.physics.moving_bodies import extrapolate
from pmda_ros.search.problem import DIVERGED, OK, OUT_OF_TIME, call_step_with_feedback, out_of_time
from pmda_ros.tasks.costs.kernel import step_cost

RUNAWAY_SPEED = 1e4  # rad/s or m/s, summed over the joints


@compiled
def _advance_noisily(problem: RobotProblem, sign: float) -> None:
    simulation, noise = problem.simulation, problem.noise
    for control in range(len(simulation.ctrl)):
        simulation.ctrl[control] += sign * noise.ctrl[control] * normal(problem.stream)
    mj_step2(simulation.model, simulation.data)
    for dof in range(len(simulation.qvel) if noise.qvel > 0.0 else 0):
        simulation.qvel[dof] += sign * noise.qvel * normal(problem.stream)


@inlined
def _read_point(sketches: Sketches, point: Vector) -> None:
    for axis in range(3):
        point[axis] = real_at(sketches.point_at + 8 * axis)


@compiled
def _run_segment(
    problem: RobotProblem,
    state: Vector,
    action: Vector,
    depth: int,
    successor: Vector,
    policy: tuple[float, float],
    sign: float,
) -> int:
    """`policy` is the line-search step and the gain. `sign` is that of the noise, or 0."""
    simulation, layout, costs, sketches = problem.simulation, problem.layout, problem.costs, problem.sketches
    held, simulation.serial = simulation.serial, math.nan
    if state[layout.serial_at] != held:
        mj_setState(simulation.model, simulation.data, state.ctypes.data, INTEGRATION)
        mj_step1(simulation.model, simulation.data)
        if len(costs.distances.forbidden):
            begin_sweep(costs.sweep)
    copy(problem.actuation.applied, last_inputs(layout, state))
    _read_point(sketches, sketches.ring[sketches.count % len(sketches.ring)])
    first, last, before = problem.boundaries[depth], problem.boundaries[depth + 1], last_action(layout, state)
    total = cost = 0.0
    for step in range(first, last):
        if (problem.steps & simulation.clock_mask == 0 or problem.steps >= problem.step_limit) and out_of_time(problem):
            return OUT_OF_TIME
        row, blend = segment_row(layout, successor, step - first), (step + 1 - first) / (last - first) if depth else 1.0
        drive(problem, step, before, action, blend, row, policy[0], policy[1])
        # The second half of one step and the first of the next leave sensors and body poses current, at no cost.
        problem.steps += 1
        if sign:
            _advance_noisily(problem, sign)
        else:
            mj_step2(simulation.model, simulation.data)
        copy(simulation.ctrl, row_ctrl(row, layout.controls))
        speed = 0.0
        for velocity in simulation.qvel:
            speed += abs(velocity)
        if not speed < RUNAWAY_SPEED:
            return DIVERGED
        extrapolate(simulation.bodies, simulation.timestep)
        mj_step1(simulation.model, simulation.data)
        _read_point(sketches, row_point(layout, row))
        cost, on_the_way = step_cost(costs, len(problem.nominal) + problem.terminal_steps - step)
        total += cost + on_the_way
        if layout.linearised:
            copy(row_errors(layout, row), costs.errors)
    if depth == problem.depth - 1:
        total += problem.terminal_steps * cost
    problem.reward = -total / (len(problem.nominal) + problem.terminal_steps)
    return OK


@compiled
def _sketch(sketches: Sketches, layout: Layout, steps: int, state: Vector) -> None:
    sketch = sketches.ring[sketches.count % len(sketches.ring)]
    points = len(sketch) // 3 - 1
    for point in range(1, points + 1):
        copy(sketch[3 * point :], row_point(layout, segment_row(layout, state, (point * steps - 1) // points)))
    sketches.count += 1


@compiled
def _warning_sum(simulation: Simulation) -> int:
    total = 0
    for counter in simulation.warnings:
        total += counter
    return total


@Callback
def simulate_segment(
    problem: RobotProblem, state: Vector, action: Vector, depth: int, successor: Vector, alpha: float, gain: float
) -> int:
    """With antithetic sampling, it is also run with one draw of the noise and with its opposite, and earns their mean.

    The plan goes on from the noiseless run, as later plans will correct the error. The rollouts of a search share
    common random numbers, so that their differences are not lost in the noise.
    """
    simulation, layout, noise = problem.simulation, problem.layout, problem.noise
    if simulation.stepping:
        mj_resetData(simulation.model, simulation.data)
    simulation.stepping = True
    status, mean_reward, warnings = OK, 0.0, _warning_sum(simulation)
    for run in range(-2 if noise.antithetic else 0, 1):
        sign = 1.0 if problem.stochastic and not problem.noiseless else 0.0
        if run < 0:
            sign = 1.0 if run == -1 else -1.0
            problem.stream.counter = noise.common_seed + depth
        status = _run_segment(problem, state, action, depth, successor, (alpha, gain), sign)
        if status != OK:
            break
        mean_reward += 0.5 * problem.reward if run < 0 else 0.0
    if noise.antithetic:
        problem.reward = mean_reward
    simulation.stepping = False
    if status != OK:
        return status
    if _warning_sum(simulation) != warnings:
        return DIVERGED
    mj_getState(simulation.model, simulation.data, successor.ctypes.data, INTEGRATION)
    _sketch(problem.sketches, layout, problem.boundaries[depth + 1] - problem.boundaries[depth], successor)
    simulation.next_serial += 1.0
    successor[layout.serial_at] = simulation.serial = simulation.next_serial
    copy(last_action(layout, successor), action)
    copy(last_inputs(layout, successor), problem.actuation.applied)
    return OK


@Callback
def step_robot(problem: RobotProblem, state: Vector, action: Vector, depth: int, successor: Vector) -> int:
    return call_step_with_feedback(problem.step_with_feedback, problem, state, action, depth, successor, 0.0, 0.0)
