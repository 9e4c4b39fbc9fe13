"""The test functions, VOO's rivals, and the Problem and the fit of the rate experiment."""

import math

import numpy as np
import pytest
from scipy.optimize import differential_evolution

from pmda_ros.bench.functions import experiment as functions
from pmda_ros.bench.functions.problems import BOUNDS, griewank, instance, rastrigin, shekel, shekel_maximum
from pmda_ros.bench.functions.rivals import OPTIMISERS, values_seen
from pmda_ros.bench.papers import rate
from pmda_ros.bench.papers.rate_problem import cusp
from pmda_ros.search.engine.parallel import ParallelSearch
from pmda_ros.search.registry import PlannerSettings

SHEKEL_5 = np.array([[4.0] * 4, [1] * 4, [8] * 4, [6] * 4, [3, 7, 3, 7]]), np.array([0.1, 0.2, 0.2, 0.4, 0.4])


@pytest.mark.parametrize(
    ("f", "x", "value"),
    [
        (rastrigin, [0, 0, 0], 0),
        (rastrigin, [1, -2, 0.5], 1 + 4 + 20.25),
        (rastrigin, [4.52299366] * 2, 80.70658039),  # its known maximum
        (griewank, [0, 0, 0], 0),
        (griewank, [math.pi, math.pi * math.sqrt(2)], 3 * math.pi**2 / 4000),
        (griewank, [0, 0, math.pi * math.sqrt(3)], 2 + 3 * math.pi**2 / 4000),
    ],
)
def test_known_values(f, x, value):
    assert f(np.array(x, float)) == pytest.approx(value)


def test_the_classic_shekel_function_has_its_known_maximum():
    assert shekel_maximum(*SHEKEL_5) == pytest.approx(10.1532, abs=1e-4)
    assert shekel(np.ones(4), *SHEKEL_5) == pytest.approx(5.0552, abs=1e-4)


@pytest.mark.parametrize("name", BOUNDS)
def test_an_instance_has_its_stated_maximum_off_the_centre(name):
    f, maximum = instance(name, 1, 0)
    places = np.linspace(0, 1, 20001)
    top = places[np.argmax([f(place) for place in places[:, None]])]
    assert -differential_evolution(lambda x: -f(x), [(top - 1e-4, top + 1e-4)], seed=0).fun == pytest.approx(
        maximum, abs=1e-4
    )
    assert 0.01 < abs(top - 0.5) < 0.21


@pytest.mark.parametrize("name", OPTIMISERS)
def test_an_optimiser_keeps_to_the_budget_and_the_box_and_repeats_itself(name):
    seen = []

    def bowl(x):
        seen.append(x.copy())
        return -100 * float(((x - 0.37) ** 2).sum())

    budget = 30 if name == "GP-UCB" else 200
    first, second = (values_seen(name, functions.SETTINGS["griewank"][name], bowl, 3, budget, 0) for _ in range(2))
    assert len(seen) == 2 * budget
    assert np.array_equal(first, second)
    assert 0 <= np.min(seen) <= np.max(seen) <= 1
    assert len(np.unique(seen, axis=0)) == budget
    assert (first.max() > -0.05) == (name != "random")


@pytest.mark.parametrize(
    ("function", "dimension", "median"),
    [("rastrigin", 10, 46), ("rastrigin", 20, 124), ("griewank", 10, 2.1), ("griewank", 20, 7.1)],
)
def test_voo_is_as_good_as_a_separate_implementation_within_the_quartiles(function, dimension, median):
    budget = functions.BUDGETS[function][dimension]
    rows = [
        functions.regrets(function, dimension, "VOO", functions.SETTINGS[function]["VOO"], budget, seed)
        for seed in range(100, 120)
    ]
    assert np.percentile([row[f"regret_{budget}"] for row in rows], 25) <= median


def test_the_cusp_pays_its_distance_plus_noise():
    problem = cusp(3, 0.5, 0.1, 0)
    planner = ParallelSearch([problem], PlannerSettings(name="voot", variant="paper", repeats=1, omega=1), 0)
    planner.search(simulations=1000)
    tree = planner.searches[0].tree
    noise = tree.reward[tree.child[:1000]] + np.linalg.norm(tree.action[:1000] - problem.peak, axis=1) ** 0.5
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.1), abs=0.01)


def test_the_fit_recovers_a_power_law():
    budgets = np.array([10, 100, 1000])
    assert rate.slope(budgets, -np.outer([1, 2, 3], budgets**-0.25)) == pytest.approx((-0.25, 0))
    assert rate.regret_exponent(2, 1) == -1 / (2 / 1 + 2)


def test_only_a_net_that_refines_gains_actions():
    squared, doubling = (rate.measure(f"{rule}, cap 4096", 4, 1.0, 1000, 0) for rule in ("squared", "doubling"))
    assert squared["actions"] == 3**4 < doubling["actions"]
    assert doubling["best_tried_regret"] < squared["best_tried_regret"] <= squared["regret"]


def test_on_a_fixed_net_the_bias_falls_but_no_faster_than_theorem_3_says():
    def bias(budget, seed):
        problem = cusp(1, 1.0, 0.1, seed)
        problem.peak = [0.5]  # a point of the net
        settings = PlannerSettings(variant="paper", level_rule="fixed", successor_exponent=1, tree_nodes=budget + 16)
        planner = ParallelSearch([problem], settings, seed)
        planner.search(simulations=budget)
        return planner.searches[0].tree.value[0]

    budgets = [1024, 4096, 16384, 65536]
    biases = np.array([[bias(budget, seed) for budget in budgets] for seed in range(5)])
    assert -0.5 < rate.slope(budgets, biases)[0] < -0.3
