"""One step of a Riccati recursion whose inputs have bounds.

There are n numbers of state and m inputs, all as changes from a plan. A step is `look_back`, then adding the step's
own cost to `slope` and `curvature`, then `choose_gains` and `close_loop`. Gains are (m, n + 1): the inputs' answer to
the state, and last their change where the state has none.
"""

import numpy as np

from pmda_ros.native.algebra import add_products, add_scaled, dot, solve_positive
from pmda_ros.native.basics import clip, copy, fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector

SWEEPS = 6  # of coordinate descent, to find the inputs that end at a bound


class Riccati(Record):
    value_slope: Vector  # (n,): the cost to go, by the state
    value_curvature: Matrix
    slope: Vector  # (n + m,): that of one step earlier, by its state and inputs
    curvature: Matrix  # its lower triangle
    saving: float  # what the gains so far are expected to take off the cost

    # By input.
    low: Vector
    high: Vector
    low_follows: Ints  # the number of the state that the bound moves with, or -1
    high_follows: Ints
    damping: Vector  # a cost for straying from `fallback`
    fallback: Matrix  # (m, n): the gains under endless damping

    product: Matrix  # scratch
    system: Matrix
    rows: Matrix
    free: Ints
    change: Vector


def new_riccati(states: int, fallback: Matrix) -> Riccati:
    inputs = len(fallback)
    size = states + inputs
    return Riccati(
        value_slope=np.zeros(states),
        value_curvature=np.zeros((states, states)),
        slope=np.zeros(size),
        curvature=np.zeros((size, size)),
        fallback=fallback,
        product=np.zeros((size, states)),
        system=np.zeros((inputs, inputs)),
        rows=np.zeros((inputs, states + 1)),
        **{name: np.zeros(inputs) for name in ("low", "high", "damping", "free", "change")},
        **{name: np.full(inputs, -1) for name in ("low_follows", "high_follows")},
    )


@compiled
def look_back(riccati: Riccati, jacobian: Matrix) -> None:
    """Carry the cost to go through a step. A row of `jacobian` begins with the next state's answer to one number."""
    states = len(riccati.value_slope)
    for i in range(len(riccati.slope)):
        riccati.slope[i] = dot(jacobian[i], riccati.value_slope, states)
        fill(riccati.product[i], 0.0)
        fill(riccati.curvature[i], 0.0)
    add_products(riccati.product, jacobian, riccati.value_curvature, states, False)
    add_products(riccati.curvature, riccati.product, jacobian, states, True)


@compiled
def _hold_at_bounds(riccati: Riccati, gains: Matrix) -> int:
    """Write the gains of the inputs that end at a bound, list the others in `free`, and return their number."""
    states, inputs, change = len(riccati.value_slope), len(riccati.low), riccati.change
    fill(change, 0.0)
    for _ in range(SWEEPS):
        for i in range(inputs):
            row = riccati.curvature[states + i, states:]
            slope = riccati.slope[states + i] + dot(row, change, inputs) + riccati.damping[i] * change[i]
            change[i] = clip(change[i] - slope / (row[i] + riccati.damping[i]), riccati.low[i], riccati.high[i])
    count = 0
    for i in range(inputs):
        fill(gains[i], 0.0)
        if riccati.low[i] < change[i] < riccati.high[i]:
            riccati.free[count] = i
            count += 1
            continue
        gains[i, states] = change[i]
        follows = riccati.low_follows[i] if change[i] <= riccati.low[i] else riccati.high_follows[i]
        if follows >= 0:
            gains[i, follows] = 1.0
    return count


@compiled
def choose_gains(riccati: Riccati, gains: Matrix) -> bool:
    """Return false if the cost has no minimum."""
    states, inputs, curvature = len(riccati.value_slope), len(riccati.low), riccati.curvature
    for i in range(states, states + inputs):
        for j in range(states, i):
            curvature[j, i] = curvature[i, j]
    count = _hold_at_bounds(riccati, gains)
    for place in range(count):
        i, row = riccati.free[place], riccati.rows[place]
        for other in range(place + 1):
            riccati.system[place, other] = curvature[states + i, states + riccati.free[other]]
        riccati.system[place, place] += riccati.damping[i]
        for k in range(states):
            row[k] = riccati.damping[i] * riccati.fallback[i, k] - curvature[states + i, k]
        row[states] = -riccati.slope[states + i]
        for held in range(inputs if count < inputs else 0):
            add_scaled(row, -curvature[states + i, states + held], gains[held], states + 1)
    if not solve_positive(riccati.system, riccati.rows, count):
        return False
    for place in range(count):
        i = riccati.free[place]
        copy(gains[i], riccati.rows[place])
        gains[i, states] = clip(gains[i, states], riccati.low[i], riccati.high[i])
    return True


@compiled
def close_loop(riccati: Riccati, gains: Matrix) -> None:
    """Make the cost to go that of this step under the gains, without the damping."""
    states, inputs = len(riccati.value_slope), len(riccati.low)
    curvature, slope, rows = riccati.curvature, riccati.slope, riccati.rows
    for i in range(inputs):
        # The cost's slope by this input, once all inputs follow the gains.
        copy(rows[i], curvature[states + i, :states])
        rows[i, states] = slope[states + i]
        for j in range(inputs):
            add_scaled(rows[i], curvature[states + i, states + j], gains[j], states + 1)
        riccati.saving -= 0.5 * gains[i, states] * (rows[i, states] + slope[states + i])
    for k in range(states):
        value, total = riccati.value_curvature[k], slope[k]
        copy(value, curvature[k, : k + 1])
        for i in range(inputs):
            add_scaled(value, gains[i, k], rows[i], k + 1)
            add_scaled(value, curvature[states + i, k], gains[i], k + 1)
            total += gains[i, k] * rows[i, states] + curvature[states + i, k] * gains[i, states]
        riccati.value_slope[k] = total
        for j in range(k):
            riccati.value_curvature[j, k] = value[j]
