"""The polynomial bonus of PM-DA-MCTS, and what it does to a choice."""

import numpy as np
import pytest
from small_problems import cliff, course, give_edges, planner_for

from pmda_ros.native.jit import compiled
from pmda_ros.search.engine.state import call_select
from pmda_ros.search.planners.pmda import polynomial_bonus
from pmda_ros.search.tree.nodes import NONE, ROOT, add_node


@compiled
def select_at_root(search):
    return call_select(search.rules.select, search, ROOT, 0)


def published_search(**settings):
    return planner_for(course, "pmda", "paper", **settings).searches[0]


@pytest.mark.parametrize(
    ("settings", "node_visits", "edge_visits", "expected"),
    [
        ({"exploration": 1}, 16, 4, 1.0),
        ({"exploration": 2}, 81, 25, 1.2),
        ({"exploration": 1, "visits_exponent": 0.5, "count_exponent": 1}, 100, 4, 2.5),
    ],
)
def test_bonus_by_hand(settings, node_visits, edge_visits, expected):
    assert polynomial_bonus(published_search(**settings), node_visits, edge_visits) == pytest.approx(expected)


# With 16 visits and returns that span s, the scores are s (1 + 2C/3), s (0.8 + C) and s (0 + 2C/sqrt(3)).
@pytest.mark.parametrize("span", [1.0, 1000.0])
@pytest.mark.parametrize(("exploration", "edge"), [(0, 0), (0.59, 0), (0.61, 1), (5.1, 1), (5.2, 2)])
def test_the_highest_value_plus_bonus_is_selected(exploration, edge, span):
    search = published_search(exploration=exploration, level_rule="fixed")
    give_edges(search.tree, add_node(search.tree, NONE), span * np.array([1.0, 0.8, 0.0]), [9, 4, 3])
    search.lowest[0], search.highest[0] = 0.0, span
    assert select_at_root(search) == edge


@pytest.mark.parametrize("problem", [course, cliff])
def test_the_epsilon_term_is_inert_as_published(problem):
    def visits(**settings):
        planner = planner_for(problem, "pmda", "paper", **settings)
        planner.search(simulations=500)
        tree = planner.searches[0].tree
        return tree.edge_visits[: tree.edges].tolist()

    assert visits(lipschitz=0) == visits(lipschitz=10)
    assert visits(exploration=0.3) != visits(exploration=3)
