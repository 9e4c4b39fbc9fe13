"""Voronoi cells and the draws from them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_problems import QUICK, course, planner_for

from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Vector
from pmda_ros.native.stream import new_stream
from pmda_ros.search.planners.voronoi import draw_in_cell, in_cell
from pmda_ros.search.problem import Problem


@Callback
def around_the_circle(_problem: Problem, first: Vector, second: Vector) -> float:
    apart = abs(first[0] - second[0])
    return min(apart, 1.0 - apart)


def belongs(problem, points, candidate):
    """Is the candidate in the first point's cell?"""
    return in_cell(problem, np.array(points, float), np.arange(len(points)), 0, np.array(candidate, float))


def draws(points, count, boxed, seed=0):
    problem, stream = Problem(low=np.zeros(points.shape[1]), high=np.ones(points.shape[1])), new_stream(seed)
    drawn = np.zeros((count, points.shape[1]))
    for candidate in drawn:
        draw_in_cell(problem, stream, points, np.arange(len(points)), 0, candidate, boxed)
    return drawn


@pytest.mark.parametrize(("candidate", "inside"), [(0.29, False), (0.31, True), (0.69, True), (0.71, False)])
def test_a_cell_ends_halfway_to_its_neighbours(candidate, inside):
    assert belongs(Problem(low=[0], high=[1]), [[0.5], [0.1], [0.9]], [candidate]) == inside


def test_distances_are_relative_to_the_box():
    points, candidate = [[0, 0], [1, 10]], [0.1, 9]
    assert belongs(Problem(low=[0, 0], high=[1, 100]), points, candidate)
    assert not belongs(Problem(low=[0, 0], high=[100, 100]), points, candidate)


def test_a_problem_may_bring_its_own_distance():
    points, candidate = [[0.05], [0.6]], [0.95]
    assert belongs(Problem(low=[0], high=[1], distance=around_the_circle.address), points, candidate)
    assert not belongs(Problem(low=[0], high=[1]), points, candidate)


@pytest.mark.parametrize("boxed", [False, True])
def test_draws_reach_every_part_of_the_cell(boxed):
    counts, _ = np.histogram(draws(np.array([[0.5], [0.1], [0.9]]), 2000, boxed), bins=8, range=(0.3, 0.7))
    assert counts.sum() == 2000
    assert counts.min() > 100


@QUICK
@given(st.integers(1, 20), st.integers(2, 200), st.integers(0, 1000), st.booleans())
def test_a_draw_is_new_in_the_box_and_nearest_to_the_best_point(dimension, count, seed, boxed):
    points = np.random.default_rng(seed).random((count, dimension))
    drawn = draws(points, 20, boxed, seed)
    distances = np.linalg.norm(drawn[:, None] - points, axis=2)
    assert (distances.argmin(axis=1) == 0).all()
    assert (distances[:, 0] > 0).all()
    assert ((drawn >= 0) & (drawn <= 1)).all()


def share_drawn_from_the_best_cell(omega):
    def last_step():
        problem = course()
        problem.depth = 1
        return problem

    planner = planner_for(last_step, "voot", "paper", omega=omega, root_quota=0)
    planner.search(simulations=30)
    tree = planner.searches[0].tree
    actions, values = tree.action[: tree.edges, 0], tree.edge_value[: tree.edges]
    return np.mean([np.abs(actions[:n] - actions[n]).argmin() == values[:n].argmax() for n in range(1, tree.edges)])


def test_omega_is_the_share_of_uniform_draws():
    assert share_drawn_from_the_best_cell(omega=0) == 1
    assert share_drawn_from_the_best_cell(omega=1) < 0.4
