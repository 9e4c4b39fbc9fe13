"""The rules of the baseline trees. HOO and DOO are compared with PyXAB's."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyXAB.algos.DOO import DOO
from PyXAB.algos.HOO import T_HOO
from small_problems import QUICK, actions_of, cliff, course, planner_for

from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Vector
from pmda_ros.native.stream import normal
from pmda_ros.search.problem import OK, Problem
from pmda_ros.search.tree.nodes import NONE, ROOT

SEEDS = range(8)


class Hills(Problem):
    peak: Vector
    noise: float


@Callback
def step_hills(problem: Hills, _state: Vector, action: Vector, _depth: int, _successor: Vector) -> int:
    problem.steps += 1
    problem.reward = 1.0 + (0.0 if problem.noiseless else problem.noise * normal(problem.stream))
    for axis in range(len(action)):
        away = action[axis] - problem.peak[axis]
        problem.reward -= (abs(away) + 0.2 * math.sin(10 * away) ** 2) / len(action)
    return OK


def hills(peak, noise=0.0):
    box = {"low": np.zeros(len(peak)), "high": np.ones(len(peak))}
    return Hills(
        **box, start=[0.0], depth=1, discount=1.0, stochastic=noise > 0, step=step_hills.address, peak=peak, noise=noise
    )


def regret(actions, peak):
    away = np.asarray(actions) - peak
    return (np.abs(away) + 0.2 * np.sin(10 * away) ** 2).mean(axis=-1)


def peak_of(seed, size):
    return np.random.default_rng(seed).uniform(0.1, 0.9, size)


def searched(problem, name, simulations, seed=0, **settings):
    planner = planner_for(problem, name, "paper", seed, **{"tree_nodes": 4 * simulations + 16} | settings)
    return actions_of(planner.search(simulations=simulations)), planner.searches[0]


def edges_of(tree, node=ROOT):
    edges = [tree.newest_edge[node]]
    while edges[-1] != NONE:
        edges.append(tree.older_edge[edges[-1]])
    return edges[:-1]


def pyxab_regrets(new_algorithm, peak, rounds, seed, noise=0.0):
    np.random.seed(seed)  # noqa: NPY002 - PyXAB draws its axes from the global generator
    algorithm, regrets = new_algorithm(domain=[[0.0, 1.0] for _ in peak]), []
    for round_, error in enumerate(np.random.default_rng(seed).normal(0, noise, rounds), 1):
        regrets.append(regret(algorithm.pull(round_), peak))
        algorithm.receive_reward(round_, 1 - regrets[-1] + error)
    return np.array(regrets)


@pytest.mark.parametrize("size", [1, 2])
def test_hoo_loses_as_much_per_round_as_pyxabs(size):
    rounds, noise, ours, theirs, blind = 250, 0.05, [], [], []
    for seed in SEEDS:
        peak = peak_of(seed, size)
        # PyXAB's bonus is fixed at sqrt(2 log N / n) for rewards in [0, 1]; ours is relative to their range.
        problem = functools.partial(hills, peak, noise)
        _, search = searched(problem, "hoot", rounds, seed, exploration=math.sqrt(2), cell_point="centre")
        tree = search.tree
        ours.append(np.average(regret(tree.action[: tree.edges], peak), weights=tree.edge_visits[: tree.edges]))
        hoo = functools.partial(T_HOO, nu=1, rho=0.5 ** (1 / size), rounds=rounds)
        theirs.append(pyxab_regrets(hoo, peak, rounds, seed, noise).mean())
        blind.append(regret(np.random.default_rng(seed).random((10_000, size)), peak).mean())
    assert np.mean(ours) == pytest.approx(np.mean(theirs), rel=0.15)
    assert np.mean(ours) < 0.85 * np.mean(blind)


def doo_with_bonus(bonus, domain):
    algorithm = DOO(domain=domain)
    algorithm.delta = lambda level: bonus * 0.5 ** (level / len(domain))
    return algorithm


@pytest.mark.parametrize(("size", "rounds"), [(1, 30), (2, 100), (4, 300)])
def test_doo_gets_as_close_to_the_peak_as_pyxabs(size, rounds):
    ours, theirs, blind = [], [], []
    for seed in SEEDS:
        peak = peak_of(seed, size)
        actions, search = searched(functools.partial(hills, peak), "doot", rounds, seed, cell_point="centre")
        ours.append(regret(actions[0], peak))
        doo = functools.partial(doo_with_bonus, search.highest[0] - search.lowest[0])
        theirs.append(pyxab_regrets(doo, peak, rounds, seed).min())
        blind.append(regret(np.random.default_rng(seed + 1).random((rounds, size)), peak).min())
    assert np.median(ours) <= np.median(theirs)
    assert np.median(ours) < np.median(blind)


@pytest.mark.parametrize("name", ["hoot", "poly_hoot", "doot"])
@pytest.mark.parametrize("problem", [course, cliff])
@QUICK
@given(seed=st.integers(0, 1000), simulations=st.integers(2, 300))
def test_the_outermost_cell_sums_up_its_nodes_edges(name, problem, seed, simulations):
    _, search = searched(problem, name, simulations, seed)
    tree, edges = search.tree, edges_of(search.tree)
    visits, values = tree.edge_visits[edges], tree.edge_value[edges]
    assert search.cells.visits[tree.mark[ROOT] - 1] == visits.sum() == simulations
    assert tree.value[ROOT] == pytest.approx(values.max() if name == "doot" else np.average(values, weights=visits))


def test_with_a_power_poly_hoot_backs_up_the_power_mean():
    _, search = searched(cliff, "poly_hoot", 500, power=3)
    tree, edges, floor = search.tree, edges_of(search.tree), search.lowest[0]
    mean_cube = np.average((tree.edge_value[edges] - floor) ** 3, weights=tree.edge_visits[edges])
    assert tree.value[ROOT] == pytest.approx(floor + np.cbrt(mean_cube))


def test_poly_hoot_plays_the_centres_of_cells_down_to_its_cap():
    _, search = searched(course, "poly_hoot", 1000, cell_levels=2, exploration=10, cell_point="centre")
    assert sorted(search.tree.action[edges_of(search.tree), 0]) == list(np.arange(-3, 4) / 4)


@pytest.mark.parametrize(("size", "points"), [(1, 9), (2, 64), (3, 64), (4, 64), (17, 64)])
def test_uct_keeps_to_a_grid_under_its_cap(size, points):
    _, search = searched(functools.partial(hills, peak_of(0, size)), "uct", 500)
    assert len(np.unique(search.tree.action[: search.tree.edges], axis=0)) == search.tree.edges == points


def test_uct_visits_its_actions_as_ucb1_does():
    peak = peak_of(0, 1)
    _, search = searched(functools.partial(hills, peak), "uct", 400, exploration=1.0)
    values, visits = 1 - regret(search.tree.action[:9], peak), np.ones(9)
    for total in range(9, 400):
        visits[np.argmax(values + np.ptp(values) * np.sqrt(math.log(total) / visits))] += 1
    assert list(search.tree.edge_visits[:9]) == list(visits)


@pytest.mark.parametrize(("scale", "exponent"), [(1, 0.5), (2, 0.3)])
def test_pw_widens_over_actions_and_successors(scale, exponent):
    _, search = searched(cliff, "pw", 2000, action_scale=scale, action_exponent=exponent)
    tree, edges = search.tree, edges_of(search.tree)
    assert len(edges) == math.ceil(scale * 2000**exponent)
    assert list(tree.child_count[edges]) == list(np.ceil(np.sqrt(tree.edge_visits[edges])))


@pytest.mark.parametrize("name", ["uct", "pw", "hoot", "poly_hoot", "doot"])
@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_a_warm_search_improves_a_plan_of_17_numbers(name, noise):
    peak = peak_of(0, 17)
    planner, actions = planner_for(functools.partial(hills, peak, noise), name, tree_nodes=1000), peak[None] + 0.08
    for _ in range(20):
        actions = actions_of(planner.search(actions, simulations=200))
    assert regret(actions[0], peak) < 0.8 * regret(peak + 0.08, peak)
