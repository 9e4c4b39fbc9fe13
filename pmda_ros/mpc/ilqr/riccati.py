"""One step of a Riccati recursion whose inputs have bounds.

All numbers are changes from a plan. A step's outcome and cost depend on n numbers of state and m inputs. Its bounds may
also depend on the last step's inputs, of which l are remembered. A step is `look_back`, then adding the step's own cost
to `slope` and `curvature`, then `choose_gains` and `close_loop`. Gains are (m, n + l + 1): the inputs' answer to the
state and to what is remembered, and last their change where those have none.
"""

import numpy as np

from pmda_ros.native.algebra import add_products, add_scaled, dot, solve_positive
from pmda_ros.native.basics import clip, copy, fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector

SWEEPS = 6  # of coordinate descent, to find the inputs that end at a bound


class Riccati(Record):
    remembered: Ints  # (l,): inputs, in rising order
    value: Matrix  # (n + l + 1, n + l + 1): the curvature of the cost to go, with its slope in the last row
    slope: Vector  # (n + m,): that of one step earlier, by its state and inputs
    curvature: Matrix  # its lower triangle
    saving: float  # what the gains so far are expected to take off the cost

    # By input.
    low: Vector
    high: Vector
    low_follows: Ints  # the column of the gains that the bound moves with, or -1
    high_follows: Ints
    damping: Vector  # a cost for straying from `fallback`
    fallback: Matrix  # (m, n): the gains under endless damping

    product: Matrix  # scratch
    by_inputs: Matrix  # the inputs' own block of `curvature`, whole
    system: Matrix
    rows: Matrix
    left: Matrix
    right: Matrix
    free: Ints
    change: Vector


def new_riccati(fallback: Matrix, remembered: Ints) -> Riccati:
    inputs, states = fallback.shape
    size, columns = states + inputs, states + len(remembered) + 1
    return Riccati(
        remembered=remembered,
        value=np.zeros((columns, columns)),
        slope=np.zeros(size),
        curvature=np.zeros((size, size)),
        fallback=fallback,
        product=np.zeros((size, states)),
        rows=np.zeros((inputs, columns)),
        **{name: np.zeros((inputs, inputs)) for name in ("by_inputs", "system")},
        **{name: np.zeros((columns, 2 * inputs)) for name in ("left", "right")},
        **{name: np.zeros(inputs) for name in ("low", "high", "damping", "free", "change")},
        **{name: np.full(inputs, -1) for name in ("low_follows", "high_follows")},
    )


@compiled
def clear_step(riccati: Riccati) -> None:
    fill(riccati.slope, 0.0)
    for i in range(len(riccati.slope)):
        fill(riccati.product[i], 0.0)
        fill(riccati.curvature[i], 0.0)


@compiled
def look_back(riccati: Riccati, jacobian: Matrix) -> None:
    """Carry the cost to go through a step. A row of `jacobian` begins with the next state's answer to one number."""
    states, value, remembered = riccati.fallback.shape[1], riccati.value, riccati.remembered
    clear_step(riccati)
    for i in range(len(riccati.slope)):
        riccati.slope[i] = dot(jacobian[i], value[-1], states)
    add_products(riccati.product, jacobian, value[:states], states, False)
    for k in range(len(remembered)):
        own, by_memory = states + remembered[k], value[states + k]
        riccati.slope[own] += value[-1, states + k]
        add_scaled(riccati.product[own], 1.0, by_memory, states)
        for i in range(own, len(riccati.slope)):
            riccati.curvature[i, own] += dot(jacobian[i], by_memory, states)
        for later in range(k, len(remembered)):
            riccati.curvature[states + remembered[later], own] += by_memory[states + later]
    add_products(riccati.curvature, riccati.product, jacobian, states, True)


@compiled
def _hold_at_bounds(riccati: Riccati, gains: Matrix) -> int:
    """Write the gains of the inputs that end at a bound, and return how many do not. `free` lists those first."""
    states, inputs, change = riccati.fallback.shape[1], len(riccati.low), riccati.change
    fill(change, 0.0)
    for _ in range(SWEEPS):
        for i in range(inputs):
            row = riccati.by_inputs[i]
            slope = riccati.slope[states + i] + dot(row, change, inputs) + riccati.damping[i] * change[i]
            change[i] = clip(change[i] - slope / (row[i] + riccati.damping[i]), riccati.low[i], riccati.high[i])
    count = 0
    for i in range(inputs):
        if riccati.low[i] < change[i] < riccati.high[i]:
            riccati.free[count] = i
            count += 1
            continue
        riccati.free[inputs - 1 - i + count] = i
        fill(gains[i], 0.0)
        gains[i, -1] = change[i]
        follows = _followed(riccati, i)
        if follows >= 0:
            gains[i, follows] = 1.0
    return count


@compiled
def _followed(riccati: Riccati, held: int) -> int:
    return int(riccati.low_follows[held] if riccati.change[held] <= riccati.low[held] else riccati.high_follows[held])


@compiled
def choose_gains(riccati: Riccati, gains: Matrix) -> bool:
    """Return false if the cost has no minimum."""
    states, inputs, by_inputs = riccati.fallback.shape[1], len(riccati.low), riccati.by_inputs
    for i in range(inputs):
        for j in range(i + 1):
            by_inputs[i, j] = by_inputs[j, i] = riccati.curvature[states + i, states + j]
    count = _hold_at_bounds(riccati, gains)
    for place in range(count):
        i, row = riccati.free[place], riccati.rows[place]
        for other in range(place + 1):
            riccati.system[place, other] = by_inputs[i, riccati.free[other]]
        riccati.system[place, place] += riccati.damping[i]
        for k in range(states):
            row[k] = riccati.damping[i] * riccati.fallback[i, k] - riccati.curvature[states + i, k]
        fill(row[states:], 0.0)
        row[-1] = -riccati.slope[states + i]
        for held in riccati.free[count:]:
            row[-1] -= by_inputs[i, held] * gains[held, -1]
            follows = _followed(riccati, held)
            if follows >= 0:
                row[follows] -= by_inputs[i, held]
    if not solve_positive(riccati.system, riccati.rows, count):
        return False
    for place in range(count):
        i = riccati.free[place]
        copy(gains[i], riccati.rows[place])
        gains[i, -1] = clip(gains[i, -1], riccati.low[i], riccati.high[i])
    return True


@compiled
def take_value(riccati: Riccati) -> None:
    """Make the cost to go that of this step with unchanged inputs."""
    states, value = riccati.fallback.shape[1], riccati.value
    for k in range(len(value)):
        fill(value[k], 0.0)
    copy(value[-1], riccati.slope[:states])
    for k in range(states):
        for j in range(k + 1):
            value[k, j] = value[j, k] = riccati.curvature[k, j]


@compiled
def close_loop(riccati: Riccati, gains: Matrix) -> None:
    """Make the cost to go that of this step under the gains, without the damping.

    For gains K, and slopes S of the cost by the inputs, that adds K'(S + by_inputs K) + S'K, here as one product.
    """
    states, inputs, value = riccati.fallback.shape[1], len(riccati.low), riccati.value
    left, right, last = riccati.left, riccati.right, len(riccati.value) - 1
    for k in range(len(value)):
        for i in range(inputs):
            slope = riccati.curvature[states + i, k] if k < states else riccati.slope[states + i] if k == last else 0.0
            left[k, i] = right[k, inputs + i] = gains[i, k]
            right[k, i] = left[k, inputs + i] = slope
    add_products(right, left, riccati.by_inputs, inputs, False)
    take_value(riccati)
    add_products(value, left, right, 2 * inputs, True)
    riccati.saving -= 0.5 * value[last, last]
    for k in range(last):
        for j in range(k):
            value[j, k] = value[k, j]
