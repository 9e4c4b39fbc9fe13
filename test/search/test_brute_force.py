"""Every tree, in both variants, against exhaustive search."""

import numpy as np
import pytest
from small_problems import (
    EDGE,
    TREES,
    WAYPOINTS,
    actions_of,
    cliff,
    cliff_values,
    course,
    course_optimum,
    course_return,
    planner_for,
)

pytestmark = pytest.mark.slow

POOR_START = -0.5
TOLERANCE = 0.05


def test_the_course_needs_foresight():
    greedy = np.clip(np.diff(WAYPOINTS, prepend=0), -1, 1)
    assert course_return(greedy) < course_optimum()[1] - 5 * TOLERANCE


@pytest.mark.parametrize(("name", "variant"), TREES)
def test_a_tree_finds_the_best_plan(name, variant):
    _, best = course_optimum()
    for seed in range(3):
        planner = planner_for(course, name, variant, seed, choice="best_path")
        outcome = planner.search(np.zeros((3, 1)), simulations=10_000)
        assert course_return(actions_of(outcome)[:, 0]) > best - TOLERANCE


@pytest.mark.parametrize("choice", ["best_path", "max_q", "visits"])
def test_a_fixed_net_finds_exactly_the_best_plan_on_its_grid(choice):
    # The power mean nears the maximum only slowly at p = 2, so the statistics need a large p to single out one plan.
    planner = planner_for(course, "pmda", "paper", epsilon=0.25, level_rule="fixed", power=200, choice=choice)
    assert planner.search(simulations=100_000).path.value == pytest.approx(course_optimum(points=5)[1])


def regrets_under_noise(name, variant, **settings):
    """Return, by seed, how much the first action loses against the best one, in expectation."""
    actions, values = cliff_values()
    planners = (planner_for(cliff, name, variant, seed, **settings) for seed in range(9))
    outcomes = (planner.search(np.full((2, 1), POOR_START), simulations=20_000) for planner in planners)
    return values.max() - np.interp([actions_of(outcome)[0, 0] for outcome in outcomes], actions, values)


def test_the_cliff_punishes_ignoring_the_noise_and_keeping_the_warm_start():
    actions, values = cliff_values()
    assert np.interp([EDGE, POOR_START], actions, values).max() < values.max() - 0.5


@pytest.mark.parametrize(("name", "variant"), TREES)
def test_under_noise_a_tree_usually_finds_a_good_first_action(name, variant):
    assert np.median(regrets_under_noise(name, variant)) < 0.2


def test_under_noise_a_small_net_comes_close_to_the_best_first_action():
    assert regrets_under_noise("pmda", "paper", cap=9).mean() < TOLERANCE
