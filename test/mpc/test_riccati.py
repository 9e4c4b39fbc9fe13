"""The small algebra and the Riccati recursion, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize

from pmda_ros.mpc.ilqr.riccati import expand_q, new_riccati, solve_box_qp, update_value
from pmda_ros.native.algebra import add_products, solve_positive

SEEDS = range(12)


def positive(random, size):
    root = random.normal(size=(size, size))
    return root @ root.T / size + np.eye(size)


def unbounded(states, inputs, remembered=()):
    riccati = new_riccati(np.zeros((inputs, states)), np.array(remembered, int))
    riccati.low[:], riccati.high[:] = -np.inf, np.inf
    return riccati


def step_back(riccati, dynamics, hessian, gradient=0.0):
    expand_q(riccati, np.ascontiguousarray(dynamics.T))
    riccati.hessian[:] += hessian
    riccati.gradient[:] += gradient
    gains = np.zeros_like(riccati.rows)
    assert solve_box_qp(riccati, gains)
    update_value(riccati, gains)
    return gains


@pytest.mark.parametrize("seed", SEEDS)
def test_products_and_solutions_are_numpys(seed):
    random = np.random.default_rng(seed)
    rows, others, count = random.integers(1, 12, 3)
    first, second = random.normal(size=(rows, count + 2)), random.normal(size=(others, count + 1))
    target = np.ones((rows, others))
    add_products(target, first, second, count, False)
    np.testing.assert_allclose(target, 1 + first[:, :count] @ second[:, :count].T, atol=1e-12)
    system, columns = positive(random, rows), first.copy()
    assert solve_positive(np.tril(system), columns, rows)
    np.testing.assert_allclose(system @ columns, first, atol=1e-10)
    assert not solve_positive(-system, columns, rows)
    assert not solve_positive(np.nan * system, columns, rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_settles_on_the_algebraic_riccati_equations_solution(seed):
    random = np.random.default_rng(seed)
    states, inputs = random.integers(1, 7, 2)
    a, b = random.normal(size=(states, states)) / states**0.5, random.normal(size=(states, inputs))
    q, r = positive(random, states), positive(random, inputs)
    riccati = unbounded(states, inputs)
    for _ in range(200):
        gains = step_back(riccati, np.hstack([a, b]), scipy.linalg.block_diag(q, r))
    value = scipy.linalg.solve_discrete_are(a, b, q, r)
    np.testing.assert_allclose(riccati.value[:-1, :-1], value, rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(gains[:, :-1], -np.linalg.solve(r + b.T @ value @ b, b.T @ value @ a), atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_bounded_change_and_its_saving_are_those_of_least_squares(seed):
    random = np.random.default_rng(seed)
    inputs = random.integers(1, 7)
    hessian, gradient = positive(random, 2 + inputs), 2 * random.normal(size=2 + inputs)
    riccati = unbounded(2, inputs)
    riccati.low[:], riccati.high[:] = -random.random(inputs), random.random(inputs)
    change = step_back(riccati, np.zeros((2, 2 + inputs)), hessian, gradient)[:, -1]
    root = np.linalg.cholesky(hessian[2:, 2:])
    best = scipy.optimize.lsq_linear(
        root.T, -np.linalg.solve(root, gradient[2:]), (riccati.low, riccati.high), "bvls"
    ).x
    np.testing.assert_allclose(change, best, atol=1e-6)
    assert riccati.expected_reduction == pytest.approx(-gradient[2:] @ best - best @ hessian[2:, 2:] @ best / 2)


def test_an_input_at_a_moving_bound_follows_it():
    riccati = unbounded(2, 1)
    riccati.high[0], riccati.high_follows[0] = 0.1, 1
    assert step_back(riccati, np.zeros((2, 3)), np.eye(3), np.array([0, 0, -5.0])).tolist() == [[0.0, 1.0, 0.1]]


@pytest.mark.parametrize("seed", SEEDS)
def test_remembered_inputs_act_as_a_part_of_the_state_would(seed):
    random = np.random.default_rng(seed)
    states, inputs = random.integers(2, 6, 2)
    kept = np.sort(random.choice(inputs, random.integers(1, inputs + 1), replace=False))
    own = np.r_[:states, states + len(kept) + np.arange(inputs)]
    lean, whole = unbounded(states, inputs, kept), unbounded(states + len(kept), inputs)
    for _ in range(5):
        dynamics, hessian = random.normal(size=(states, len(own))) / 2, positive(random, len(own))
        gradient, size = 2 * random.normal(size=len(own)), len(own) + len(kept)
        padded = np.zeros((size - inputs, size)), np.zeros((size, size)), np.zeros(size)
        padded[0][:states, own], padded[1][np.ix_(own, own)], padded[2][own] = dynamics, hessian, gradient
        padded[0][states + np.arange(len(kept)), size - inputs + kept] = 1
        for riccati in (lean, whole):
            riccati.low[kept], riccati.high[kept] = -0.2, 0.2
            riccati.low_follows[kept] = riccati.high_follows[kept] = states + np.arange(len(kept))
        np.testing.assert_allclose(step_back(lean, dynamics, hessian, gradient), step_back(whole, *padded), atol=1e-9)
    np.testing.assert_allclose(np.tril(lean.value), np.tril(whole.value), atol=1e-9)


def test_endless_damping_leaves_the_fallback():
    riccati = unbounded(2, 1)
    riccati.fallback[:], riccati.regularisation[:] = [[-3.0, -0.5]], 1e12
    np.testing.assert_allclose(step_back(riccati, np.ones((2, 3)), np.eye(3), 1.0), [[-3.0, -0.5, 0.0]], atol=1e-9)
