"""One step of a Riccati recursion whose inputs have bounds.

All numbers are changes from the nominal trajectory. A step depends on n numbers of state x and m inputs u. Its bounds
may also depend on the last step's inputs, of which l are remembered. With V' the next step's cost to go:

    expand_q       Q_z = l_z + f_z' V'_x and Q_zz = l_zz + f_z' V'_xx f_z, for z = (x, u); the caller adds l's part
    solve_box_qp   k = argmin Q_u'k + k'(Q_uu + mu) k / 2 within the bounds;
                   K = -(Q_uu + mu)^-1 (Q_ux - mu K_0) where free
    update_value   V_x = Q_x + K'(Q_uu k + Q_u) + Q_ux'k and V_xx = Q_xx + K'(Q_uu K + Q_ux) + Q_ux'K

Gains are (m, n + l + 1): K for the state and for what is remembered, and then k.
"""

import numpy as np

from pmda_ros.native.algebra import add_products, add_scaled, dot, solve_positive
from pmda_ros.native.basics import clip, copy, fill
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector

SWEEPS = 6  # of coordinate descent, to find the inputs that end at a bound


class Riccati(Record):
    remembered: Ints  # (l,): inputs, in rising order
    value: Matrix  # (n + l + 1, n + l + 1): V_xx, with V_x in the last row
    gradient: Vector  # (n + m,): Q_x and Q_u
    hessian: Matrix  # the lower triangle of Q_zz
    expected_reduction: float  # of the cost, under the gains so far

    # By input.
    low: Vector
    high: Vector
    low_follows: Ints  # the column of the gains that the bound moves with, or -1
    high_follows: Ints
    regularisation: Vector  # mu: a cost for straying from `fallback`
    fallback: Matrix  # (m, n): K_0, the gains under endless regularisation

    product: Matrix  # scratch
    q_uu: Matrix  # both triangles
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
        gradient=np.zeros(size),
        hessian=np.zeros((size, size)),
        fallback=fallback,
        product=np.zeros((size, states)),
        rows=np.zeros((inputs, columns)),
        **{name: np.zeros((inputs, inputs)) for name in ("q_uu", "system")},
        **{name: np.zeros((columns, 2 * inputs)) for name in ("left", "right")},
        **{name: np.zeros(inputs) for name in ("low", "high", "regularisation", "free", "change")},
        **{name: np.full(inputs, -1) for name in ("low_follows", "high_follows")},
    )


@compiled
def clear_step(riccati: Riccati) -> None:
    fill(riccati.gradient, 0.0)
    for i in range(len(riccati.gradient)):
        fill(riccati.product[i], 0.0)
        fill(riccati.hessian[i], 0.0)


@compiled
def expand_q(riccati: Riccati, jacobian: Matrix) -> None:
    """Carry the cost to go through a step. A row of `jacobian` begins with the next state's answer to one number."""
    states, value, remembered = riccati.fallback.shape[1], riccati.value, riccati.remembered
    clear_step(riccati)
    for i in range(len(riccati.gradient)):
        riccati.gradient[i] = dot(jacobian[i], value[-1], states)
    add_products(riccati.product, jacobian, value[:states], states, False)
    for k in range(len(remembered)):
        own, by_memory = states + remembered[k], value[states + k]
        riccati.gradient[own] += value[-1, states + k]
        add_scaled(riccati.product[own], 1.0, by_memory, states)
        for i in range(own, len(riccati.gradient)):
            riccati.hessian[i, own] += dot(jacobian[i], by_memory, states)
        for later in range(k, len(remembered)):
            riccati.hessian[states + remembered[later], own] += by_memory[states + later]
    add_products(riccati.hessian, riccati.product, jacobian, states, True)


@compiled
def _hold_at_bounds(riccati: Riccati, gains: Matrix) -> int:
    """Write the gains of the inputs that end at a bound, and return how many do not. `free` lists those first."""
    states, inputs, change = riccati.fallback.shape[1], len(riccati.low), riccati.change
    fill(change, 0.0)
    for _ in range(SWEEPS):
        for i in range(inputs):
            row = riccati.q_uu[i]
            gradient = riccati.gradient[states + i] + dot(row, change, inputs) + riccati.regularisation[i] * change[i]
            change[i] = clip(
                change[i] - gradient / (row[i] + riccati.regularisation[i]), riccati.low[i], riccati.high[i]
            )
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
def solve_box_qp(riccati: Riccati, gains: Matrix) -> bool:
    """Return false if the cost has no minimum."""
    states, inputs, q_uu = riccati.fallback.shape[1], len(riccati.low), riccati.q_uu
    for i in range(inputs):
        for j in range(i + 1):
            q_uu[i, j] = q_uu[j, i] = riccati.hessian[states + i, states + j]
    count = _hold_at_bounds(riccati, gains)
    for place in range(count):
        i, row = riccati.free[place], riccati.rows[place]
        for other in range(place + 1):
            riccati.system[place, other] = q_uu[i, riccati.free[other]]
        riccati.system[place, place] += riccati.regularisation[i]
        for k in range(states):
            row[k] = riccati.regularisation[i] * riccati.fallback[i, k] - riccati.hessian[states + i, k]
        fill(row[states:], 0.0)
        row[-1] = -riccati.gradient[states + i]
        for held in riccati.free[count:]:
            row[-1] -= q_uu[i, held] * gains[held, -1]
            follows = _followed(riccati, held)
            if follows >= 0:
                row[follows] -= q_uu[i, held]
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
    copy(value[-1], riccati.gradient[:states])
    for k in range(states):
        for j in range(k + 1):
            value[k, j] = value[j, k] = riccati.hessian[k, j]


@compiled
def update_value(riccati: Riccati, gains: Matrix) -> None:
    """Make the cost to go that of this step under the gains, without the regularisation, by one product."""
    states, inputs, value = riccati.fallback.shape[1], len(riccati.low), riccati.value
    left, right, last = riccati.left, riccati.right, len(riccati.value) - 1
    for k in range(len(value)):
        for i in range(inputs):
            gradient = (
                riccati.hessian[states + i, k] if k < states else riccati.gradient[states + i] if k == last else 0.0
            )
            left[k, i] = right[k, inputs + i] = gains[i, k]
            right[k, i] = left[k, inputs + i] = gradient
    add_products(right, left, riccati.q_uu, inputs, False)
    take_value(riccati)
    add_products(value, left, right, 2 * inputs, True)
    riccati.expected_reduction -= 0.5 * value[last, last]
    for k in range(last):
        for j in range(k):
            value[j, k] = value[k, j]
