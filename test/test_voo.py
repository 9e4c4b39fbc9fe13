"""`maximize`, as its callers use it."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_problems import QUICK

from pmda_ros import InputError
from pmda_ros.voo import maximize

SQUARE = [[-1, 1], [-1, 1]]


def bowl(x):
    return -((x - 0.3) ** 2).sum()


@pytest.mark.parametrize("statement", ["import pmda_ros", "import pmda_ros.voo"])
def test_either_import_gives_maximize_without_mujoco(statement):
    script = f"import sys; {statement}; print(pmda_ros.voo.maximize(len, [[0, 1]], 5).value, 'mujoco' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1.0", "False"]


def test_it_finds_the_top_of_a_bowl():
    assert maximize(bowl, [[-1, 2]] * 5, 600).x == pytest.approx(0.3, abs=1e-3)


@QUICK
@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6)), min_size=1, max_size=8), st.integers(1, 80))
def test_the_history_is_what_f_saw_and_the_result_is_its_best(axes, budget):
    bounds, seen = np.cumsum(axes, axis=1), []
    x, value, (points, values) = maximize(lambda x: seen.append(x) or bowl(x), bounds, budget)
    assert np.array_equal(points, seen)
    assert values.tolist() == [bowl(point) for point in points]
    assert len(points) == budget
    assert ((bounds[:, 0] <= points) & (points <= bounds[:, 1])).all()
    assert value == values.max() == bowl(x)


@pytest.mark.parametrize(("omega", "least", "most"), [(0, 1, 1), (0.5, 0.35, 0.7), (1, 0, 0.2)])
def test_all_but_a_share_omega_of_draws_are_nearest_to_the_best_point(omega, least, most):
    points, values = maximize(bowl, [[-1, 1]] * 6, 150, omega=omega).history
    nearest = [np.linalg.norm(points[:n] - points[n], axis=1).argmin() == values[:n].argmax() for n in range(1, 150)]
    assert least <= np.mean(nearest) <= most


def test_a_seed_gives_one_run_which_a_larger_budget_continues():
    short, long, other = (maximize(bowl, SQUARE, *run).history.points for run in [(30, 1), (60, 1), (30, 2)])
    assert np.array_equal(short, long[:30])
    assert not np.array_equal(short, other)


@pytest.mark.parametrize("f", [bowl, sum, lambda _: 0.0])
def test_no_point_is_evaluated_twice(f):
    assert len(np.unique(maximize(f, [[-1, 1]], 500).history.points)) == 500


@pytest.mark.parametrize("bad", [math.nan, -math.inf])
def test_a_point_without_a_value_is_never_the_best(bad):
    result = maximize(lambda x: bowl(x) if min(x) > 0.2 else bad, SQUARE, 300)
    assert not np.isfinite(result.history.values[0])
    assert result.x == pytest.approx(0.3, abs=1e-3)
    with pytest.raises(InputError, match="at all 20 points"):
        maximize(lambda _: bad, SQUARE, 20)


def test_equal_ends_fix_an_axis():
    result = maximize(bowl, [[-1, 1], [5, 5], [-1, 1]], 100)
    assert (result.history.points[:, 1] == 5).all()
    assert result.x == pytest.approx([0.3, 5, 0.3], abs=1e-2)
    assert maximize(sum, [[2, 2], [3, 3]], 100).history.values.tolist() == [5]


def test_f_may_change_its_argument():
    def spoil(x):
        value = bowl(x)
        x[:] = math.nan
        return value

    assert np.array_equal(maximize(spoil, SQUARE, 50).history.points, maximize(bowl, SQUARE, 50).history.points)


def test_an_exception_passes_through_with_the_best_so_far():
    values = iter([1.0, 7.0, 2.0])
    with pytest.raises(StopIteration, match=r"evaluation 4 of f, at \[.*best so far was 7.0 at \["):
        maximize(lambda _: next(values), SQUARE, 10)


@pytest.mark.parametrize("value", [2, np.float32(2), np.array(2.0), np.array([2.0])])
def test_f_may_return_any_one_real_number(value):
    assert maximize(lambda _: value, SQUARE, 3).value == 2.0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("f", f) for f in [3, lambda _: None, lambda x: x, lambda _: 1j, lambda _: "1"]),
        *(("bounds", box) for box in [[0, 1], [], np.zeros((0, 2)), np.zeros((2, 3)), [[0, 1], [0]], "ab", None]),
        *(("bounds", [ends]) for ends in [(1, 0), (0, math.inf), (math.nan, 1), (-1e308, 1e308), (0, None), (0, 1j)]),
        *(("budget", budget) for budget in [0, -1, 2.5, True, "9", None, 100_001]),
        *(("seed", seed) for seed in [-1, 0.5, None]),
        *(("omega", omega) for omega in [-0.1, 2, math.nan, None]),
    ],
)
def test_bad_input_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name}"):
        maximize(**{"f": bowl, "bounds": SQUARE, "budget": 5, name: value})


def test_the_limit_falls_in_high_dimension():
    with pytest.raises(InputError, match="from 1 to 2000 for d = 1000"):
        maximize(bowl, [[0, 1]] * 1000, 2001)
