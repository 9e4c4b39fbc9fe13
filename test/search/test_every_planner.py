"""What every planner promises. A new name in PLANNER_NAMES is tested here without further ado."""

import functools
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_problems import QUICK, TRAPS, TREES, actions_of, cliff, course, course_optimum, course_return, planner_for

from pmda_ros import PlanningError
from pmda_ros.search.registry import PLANNER_NAMES

WARM = [(name, "warm") for name in PLANNER_NAMES]
EVERY = list(dict.fromkeys(WARM + TREES))
STILL = np.zeros((3, 1))

every_planner = pytest.mark.parametrize(("name", "variant"), EVERY)
one_and_two_threads = pytest.mark.parametrize("threads", [1, 2])


@every_planner
@one_and_two_threads
def test_repeated_searches_reach_the_known_optimum(name, variant, threads):
    planner, actions = planner_for(course, name, variant, threads=threads, choice="best_path"), STILL
    for _ in range(6 if variant == "warm" else 1):
        outcome = planner.search(actions, steps=3000 if variant == "warm" else 20_000)
        actions = actions_of(outcome)
    assert outcome.path.value == pytest.approx(course_return(actions[:, 0]))
    assert outcome.path.value > course_optimum()[1] - 0.05


@every_planner
@one_and_two_threads
@pytest.mark.parametrize("problem", [course, cliff])
def test_a_seed_and_a_step_budget_give_one_plan(name, variant, threads, problem):
    def result(seed):
        planner = planner_for(problem, name, variant, seed, threads)
        outcome = planner.search(STILL[:2], steps=2000)
        return actions_of(outcome).tolist(), outcome.simulations, outcome.steps, planner.searches[0].stream.counter

    assert result(1) == result(1) == result(1)
    assert result(1) != result(2)


@every_planner
@QUICK
@given(low=st.floats(-3, 3), width=st.floats(0.01, 3), seed=st.integers(0, 1000))
def test_actions_stay_in_the_box(name, variant, low, width, seed):
    planner = planner_for(functools.partial(course, low, low + width), name, variant, seed, tree_nodes=1000)
    actions = actions_of(planner.search(steps=600))
    assert len(actions) == 3
    assert low <= actions.min() <= actions.max() <= low + width + 1e-12


@every_planner
@one_and_two_threads
@pytest.mark.parametrize("problem", [course, cliff])
@pytest.mark.parametrize("steps", [25, 101, 3000])
def test_the_step_budget_is_kept(name, variant, threads, problem, steps):
    assert 0 < planner_for(problem, name, variant, threads=threads).search(STILL[:2], steps=steps).steps <= steps


@every_planner
@one_and_two_threads
def test_an_expired_deadline_still_gives_a_whole_plan(name, variant, threads):
    outcome = planner_for(course, name, variant, threads=threads).search(STILL, deadline=time.monotonic() - 1)
    assert outcome.simulations == threads
    assert outcome.path.value == pytest.approx(course_return(actions_of(outcome)[:, 0]))


@every_planner
@pytest.mark.parametrize("problem", [course, cliff])
def test_a_deadline_alone_ends_a_search(name, variant, problem):
    planner = planner_for(problem, name, variant, threads=2, tree_nodes=1000)
    outcome = planner.search(STILL[:2], deadline=time.monotonic() + 0.01)
    assert outcome.path.length > 0
    assert np.isfinite(outcome.path.value)


@pytest.mark.parametrize(("name", "variant"), WARM)
@one_and_two_threads
@QUICK
@given(start=st.lists(st.floats(-1, 1), min_size=3, max_size=3), steps=st.integers(1, 200))
def test_a_plan_is_never_worse_than_its_warm_start(name, variant, threads, start, steps):
    planner = planner_for(course, name, variant, threads=threads)
    for actions in (np.array(start), course_optimum(points=21)[0]):
        assert planner.search(actions[:, None], steps=steps).path.value >= course_return(actions) - 1e-12


@every_planner
@pytest.mark.parametrize("problem", [course, cliff])
def test_a_full_tree_stays_within_its_arrays_and_gives_a_plan(name, variant, problem):
    planner = planner_for(problem, name, variant, tree_nodes=16)
    outcome, tree = planner.search(STILL[:2], steps=5000), planner.searches[0].tree
    assert max(tree.nodes, tree.edges) <= len(tree.value) == 16
    assert outcome.path.length > 0
    assert np.isfinite(outcome.path.value)


@every_planner
def test_a_full_tree_keeps_its_best_plan(name, variant):
    def value(simulations):
        planner = planner_for(course, name, variant, tree_nodes=16, choice="best_path")
        outcome = planner.search(STILL, simulations=simulations)
        assert outcome.simulations == simulations
        return outcome.path.value

    values = [value(simulations) for simulations in (1, 5, 20, 21, 22, 100, 1000)]
    assert values == sorted(values)
    assert values[-1] > values[0]


@every_planner
@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize("start", [0.0, 0.6], ids=["sound_start", "failing_start"])
def test_a_failed_step_is_never_chosen_whatever_its_reward(name, variant, trap, start):
    problem = functools.partial(course, trap_above=0.5, **TRAPS[trap])
    outcome = planner_for(problem, name, variant).search(STILL + start, steps=5000)
    assert actions_of(outcome).max() <= 0.5
    assert outcome.path.value == pytest.approx(course_return(actions_of(outcome)[:, 0]))


@every_planner
@one_and_two_threads
def test_when_every_step_fails_the_search_ends_and_says_so(name, variant, threads):
    problem = functools.partial(course, trap_above=-2.0, **TRAPS["diverged"])
    with pytest.raises(PlanningError, match="no rollout gave a valid plan"):
        planner_for(problem, name, variant, threads=threads).search(STILL, steps=500)
