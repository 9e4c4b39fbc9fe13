"""The refinement schedule, the level rules and the points of PM-DA-MCTS's nets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_problems import QUICK, course, planner_for

from pmda_ros.search.planners.nets import epsilon, global_ladder, grid_divisions, local_ladder
from pmda_ros.search.planners.pmda import net_level
from pmda_ros.search.tree.nodes import ROOT


def ladder(dimension=1, cap=64, rule="squared", seed=0):
    return global_ladder(dimension, 0.5, 1.0, cap, rule, seed)


@pytest.mark.parametrize(
    ("level", "dimension", "beta", "expected"),
    [(1, 1, 1.0, 0.5), (2, 1, 1.0, 0.39685), (4, 1, 1.0, 0.25), (3, 2, 1.0, 0.35355), (5, 3, 0.5, 0.25)],
)
def test_schedule(level, dimension, beta, expected):
    assert epsilon(level, 0.5, dimension, beta) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("level", "points"), [(1, 3), (4, 5), (7, 9)])
def test_the_papers_example_is_levels_1_4_and_7(level, points):
    assert grid_divisions(epsilon(level, 0.5, 1, 1.0)) + 1 == points
    assert set(np.linspace(0, 1, points)) <= set(ladder().points[: ladder().sizes[level - 1], 0])


# The grids of levels 1 to 7 have 3, 4, 5, 5, 7, 8 and 9 points; level 4 adds nothing, so it is skipped.
@pytest.mark.parametrize(
    ("visits", "level"), [(0, 1), (9, 1), (10, 2), (16, 2), (17, 3), (25, 3), (26, 5), (49, 5), (50, 6), (65, 7)]
)
def test_a_node_refines_once_its_visits_exceed_the_squared_size(visits, level):
    assert net_level(ladder().last_visit, visits) + 1 == level


def test_the_doubling_rule_adds_a_level_per_doubling():
    last_visit = ladder(rule="doubling").last_visit
    assert [net_level(last_visit, visits) for visits in (3, 4, 6, 7, 12, 13)] == [0, 1, 1, 2, 2, 3]


def test_a_fixed_net_never_refines():
    assert ladder(rule="fixed").sizes[net_level(ladder(rule="fixed").last_visit, 10**12)] == 3


def test_a_node_keeps_the_union_of_its_levels():
    # Halves; then thirds; then quarters, twice; then the two sixths that are new.
    assert ladder().sizes[:5].tolist() == [3, 5, 7, 7, 9]


@pytest.mark.parametrize(("simulations", "actions"), [(10, 3), (17, 5), (26, 7)])
def test_the_root_of_a_search_follows_the_rule(simulations, actions):
    planner = planner_for(course, "pmda", "paper")
    planner.search(simulations=simulations)
    assert planner.searches[0].tree.edge_count[ROOT] == actions


@QUICK
@given(st.integers(1, 2), st.integers(0, 7), st.integers(0, 1000))
def test_a_level_covers_the_box_to_within_its_epsilon(dimension, level, seed):
    nets = ladder(dimension, cap=100, seed=seed)
    probes = np.random.default_rng(seed).random((200, 1, dimension))
    gaps = np.abs(probes - nets.points[: nets.sizes[level]]).max(axis=2).min(axis=1)
    assert gaps.max() <= nets.epsilons[level] / 2


def test_a_net_in_high_dimension_stops_at_the_cap():
    points = ladder(dimension=17).points
    assert points.shape == (64, 17)
    assert ((points >= 0) & (points <= 1)).all()
    assert np.abs(points.mean(axis=0) - 0.5).max() < 0.15


def test_a_warm_net_grows_as_a_power_of_the_visits():
    nets = local_ladder(2, 0.5, 1.0, 1.1)  # 1 + 1.1 sqrt(n)
    assert [nets.sizes[net_level(nets.last_visit, visits)] for visits in (1, 4, 16, 64)] == [2, 3, 5, 9]
