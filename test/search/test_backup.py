"""The power mean and the mean over successors."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_problems import QUICK, give_edges

from pmda_ros.search.tree.backup import expected_return, power_mean
from pmda_ros.search.tree.nodes import DEAD, NONE, ROOT, add_node, new_tree


def root_with(values, visits):
    tree = new_tree(16, 1, 1)
    give_edges(tree, add_node(tree, NONE), values, visits)
    return tree


@pytest.mark.parametrize(
    ("power", "expected"), [(1.0, 1.5), (2.0, math.sqrt(3)), (3.0, 7.5 ** (1 / 3)), (math.inf, 3.0)]
)
def test_power_mean_by_hand(power, expected):
    assert power_mean(root_with([1, 3], [3, 1]), ROOT, power, 0.0) == pytest.approx(expected)


def test_negative_values_are_measured_from_the_floor():
    assert power_mean(root_with([-9, -7], [3, 1]), ROOT, 2.0, -10.0) == pytest.approx(math.sqrt(3) - 10)


def test_dead_and_untried_edges_do_not_count():
    assert power_mean(root_with([1, DEAD, 3, 50], [3, 4, 1, 0]), ROOT, 2.0, 0.0) == pytest.approx(math.sqrt(3))


def test_a_large_power_does_not_overflow():
    assert power_mean(root_with([1e6, 2e6], [1, 1]), ROOT, 1000.0, 0.0) == pytest.approx(2e6 * 0.5**0.001)


@QUICK
@given(st.lists(st.tuples(st.floats(0, 100), st.integers(1, 1000)), min_size=1, max_size=8), st.floats(1, 20))
def test_power_mean_agrees_with_numpy(edges, power):
    values, visits = np.array(edges).T
    expected = np.average(values**power, weights=visits) ** (1 / power)
    assert power_mean(root_with(values, visits), ROOT, power, 0.0) == pytest.approx(expected, abs=1e-9)


def test_successors_are_weighted_by_their_visits():
    tree = root_with([0], [4])
    for reward, value, visits in [(1, 2, 3), (-2, 8, 1)]:
        child = add_node(tree, 0)
        tree.reward[child], tree.value[child], tree.visits[child] = reward, value, visits
    assert expected_return(tree, 0, 0.25) == pytest.approx((3 * 1.5 + 0) / 4)
