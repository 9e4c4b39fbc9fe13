"""The compiled cost of one state. The terms are data, so a change of weight or target needs no compiler."""

import math

from pmda_ros.native.basics import real_at
from pmda_ros.native.jit import by_address, compiled, inlined
from pmda_ros.native.record import IntMatrix, Ints, Matrix, Record, Vector
from pmda_ros.physics.capi import mju_mat2Quat, mju_subQuat
from pmda_ros.physics.collision.distances import FAR, Distances, geom_distance, margin_violation
from pmda_ros.physics.collision.sweep import Sweep, sweep_step

PLAIN, ANGLE, QUATERNION = range(3)  # how a component is compared; QUATERNION marks the first of four
QUADRATIC, L2, SMOOTH_L2, AT_LEAST, AT_MOST = range(5)
PENALTY = 10.0  # a violation of one margin multiplies the cost scale by this
KINK = 1e-3  # the width to which a linear model rounds off the corner of a norm


class Costs(Record):
    """Bound to one mjData. Fields that end in `_at` hold addresses of doubles."""

    distances: Distances
    sweep: Sweep
    qpos: Vector
    qvel: Vector
    ctrl: Vector
    sensordata: Vector

    first: Ints  # (terms + 1,): each term's components
    norm: Ints
    weight: Vector
    smoothing: Vector
    value_at: Ints  # (components,)
    target_at: Ints
    comparison: Ints

    derived: Vector
    rotations: IntMatrix  # rows: derived index, matrix address, target address, whether that is a matrix
    quaternions: Matrix  # (2, 4): scratch
    clearances: IntMatrix  # rows: derived index, first pair, end pair, address of a distance that is enough or 0
    pairs: IntMatrix  # (pairs, 2): geoms
    functions: IntMatrix  # rows: derived index, address, first param, end param
    params: Vector

    limit_at: Ints  # (limits,)
    limit: Matrix  # rows: low, high, the excess that counts as one margin

    errors: Vector  # results: each component's error and then the root of the penalty,
    by_term: Vector  # each term's cost,
    square: Vector  # and its squared distance to the target


@by_address
def call_function(address: int, qpos: Vector, qvel: Vector, ctrl: Vector, sensordata: Vector, params: Vector) -> float:
    raise NotImplementedError


@compiled
def _derive(costs: Costs) -> None:
    derived = costs.derived
    for row in range(len(costs.rotations)):
        own, target = costs.quaternions[0].ctypes.data, costs.quaternions[1].ctypes.data
        mju_mat2Quat(own, costs.rotations[row, 1])
        if costs.rotations[row, 3]:
            mju_mat2Quat(target, costs.rotations[row, 2])
        else:
            for i in range(4):
                costs.quaternions[1, i] = real_at(costs.rotations[row, 2] + 8 * i)
        mju_subQuat(derived[costs.rotations[row, 0] :].ctypes.data, own, target)
    for row in range(len(costs.clearances)):
        least = max(real_at(costs.clearances[row, 3]), 0.0) if costs.clearances[row, 3] else FAR
        for pair in range(costs.clearances[row, 1], costs.clearances[row, 2]):
            least = min(
                least, geom_distance(costs.distances, costs.pairs[pair, 0], costs.pairs[pair, 1], max(least, 0.0))
            )
        derived[costs.clearances[row, 0]] = least
    for row in range(len(costs.functions)):
        params = costs.params[costs.functions[row, 2] : costs.functions[row, 3]]
        derived[costs.functions[row, 0]] = call_function(
            costs.functions[row, 1], costs.qpos, costs.qvel, costs.ctrl, costs.sensordata, params
        )


@inlined
def task_cost(costs: Costs) -> float:
    """Return the sum of the terms. The mjData's position and velocity stages must be current."""
    if len(costs.derived):
        _derive(costs)
    value_at, target_at, comparison, first = costs.value_at, costs.target_at, costs.comparison, costs.first
    errors, total = costs.errors, 0.0
    for term in range(len(costs.norm)):
        norm = costs.norm[term]
        square = excess = 0.0
        flipped_until = 0
        for i in range(first[term], first[term + 1]):
            if comparison[i] == QUATERNION:
                # q and -q are one rotation.
                dot = 0.0
                for part in range(i, i + 4):
                    dot += real_at(value_at[part]) * real_at(target_at[part])
                flipped_until = i + 4 if dot < 0.0 else 0
            error = (-real_at(value_at[i]) if i < flipped_until else real_at(value_at[i])) - real_at(target_at[i])
            if comparison[i] == ANGLE:
                error -= math.tau * math.floor(error / math.tau + 0.5)
            if (norm == AT_LEAST and error > 0.0) or (norm == AT_MOST and error < 0.0):
                error = 0.0
            errors[i] = error
            square += error * error
            excess += abs(error)
        if norm == QUADRATIC:
            size = square
        elif norm == L2:
            size = math.sqrt(square)
        elif norm == SMOOTH_L2:
            size = math.sqrt(square + costs.smoothing[term] ** 2) - costs.smoothing[term]
        else:
            size = excess
        costs.square[term], costs.by_term[term] = square, costs.weight[term] * size
        total += costs.by_term[term]
    return total


@inlined
def steepness(costs: Costs, cost: float) -> float:
    """Return the penalty for a violation of one margin."""
    scale = abs(cost)
    for weight in costs.weight:
        scale += 0.1 * weight
    return PENALTY * scale


@inlined
def _penalised(costs: Costs, cost: float, violation: float) -> float:
    for row in range(len(costs.limit_at)):
        value = real_at(costs.limit_at[row])
        violation += (max(0.0, costs.limit[row, 0] - value, value - costs.limit[row, 1]) / costs.limit[row, 2]) ** 2
    costs.errors[-1] = 0.0
    if violation > 0.0:
        penalty = steepness(costs, cost) * violation
        cost, costs.errors[-1] = cost + penalty, math.sqrt(penalty)
    return cost


@inlined
def planning_cost(costs: Costs) -> float:
    """Return the task's cost, raised steeply where a limit or a contact margin is broken.

    A penalty, unlike a refusal, leaves a way out for a robot that starts inside one. It grows with the task's own
    cost, so that no choice of weights or units can outbid it.
    """
    return _penalised(
        costs, task_cost(costs), margin_violation(costs.distances) if len(costs.distances.forbidden) else 0.0
    )


@inlined
def step_cost(costs: Costs, steps_left: float) -> tuple[float, float]:
    """Return the planning cost at the end of a step, and the penalty for the way there.

    A thin obstacle is passed in one step, which may pay for the rest of the horizon. So going into the inner half of
    a margin is charged for all the steps that are left.
    """
    cost, sweep = task_cost(costs), costs.sweep
    if not len(costs.distances.forbidden):
        return _penalised(costs, cost, 0.0), 0.0
    violation = sweep_step(sweep)
    on_the_way = sweep.dips + steps_left * sweep.intrusion
    return _penalised(costs, cost, violation), steepness(costs, cost) * on_the_way if on_the_way > 0.0 else 0.0


@inlined
def weigh_errors(costs: Costs, errors: Vector, weights: Vector) -> None:
    """Write the weights with which half the errors' squares have the planning cost's slope at these errors."""
    for term in range(len(costs.norm)):
        norm, weight, square = costs.norm[term], costs.weight[term], 0.0
        for i in range(costs.first[term], costs.first[term + 1]):
            square += errors[i] ** 2
        for i in range(costs.first[term], costs.first[term + 1]):
            if norm == QUADRATIC:
                weights[i] = 2.0 * weight
            elif norm == SMOOTH_L2:
                weights[i] = weight / math.sqrt(square + costs.smoothing[term] ** 2)
            else:
                weights[i] = weight / math.sqrt((square if norm == L2 else errors[i] ** 2) + KINK**2)
    weights[-1] = 2.0
