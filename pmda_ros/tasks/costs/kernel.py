"""The compiled cost of one state. The terms are data, so a change of weight or target needs no compiler."""

import math

from pmda_ros.native.basics import real_at
from pmda_ros.native.jit import by_address, inlined
from pmda_ros.native.record import IntMatrix, Ints, Matrix, Record, Vector
from pmda_ros.physics.collision.distances import Distances, margin_violation
from pmda_ros.physics.collision.sweep import Sweep, sweep_step
from pmda_ros.tasks.signals.source import ANGLE, QUATERNION

QUADRATIC, L2, SMOOTH_L2, AT_LEAST, AT_MOST = range(5)
PENALTY = 10.0  # a violation of one margin multiplies the cost scale by this
KINK = 1e-3  # the width to which a linear model rounds off the corner of a norm


class Costs(Record):
    """Bound to one mjData. Fields that end in `_at` hold addresses of doubles."""

    distances: Distances
    sweep: Sweep

    first: Ints  # (terms + 1,): each term's components
    norm: Ints
    weight: Vector
    smoothing: Vector
    value_at: Ints  # (components,)
    target_at: Ints
    comparison: Ints

    derivations: IntMatrix  # rows: the addresses of a Derivation's `compute`, and of itself

    limit_at: Ints  # (limits,)
    limit: Matrix  # rows: low, high, the excess that counts as one margin

    errors: Vector  # results: each component's error and then the root of the penalty,
    by_term: Vector  # each term's cost,
    square: Vector  # and its squared distance to the target


@by_address
def _derive(address: int, derivation: int) -> None: ...


@inlined
def task_cost(costs: Costs) -> float:
    """Return the sum of the terms. The mjData's position and velocity stages must be current."""
    for row in range(len(costs.derivations)):
        _derive(costs.derivations[row, 0], costs.derivations[row, 1])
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
