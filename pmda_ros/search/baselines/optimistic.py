"""HOOT, POLY-HOOT and DOOT: an optimistic optimiser over a partition of the actions at every node."""

import math
from typing import Any

import numpy as np

from pmda_ros.native.jit import Callback
from pmda_ros.search.baselines.cells import (
    LOGARITHMIC,
    MOST_HALVINGS,
    NO_NOISE,
    POLYNOMIAL,
    CellSearch,
    appraise_cells,
    choose_cell,
    outermost_cell,
)
from pmda_ros.search.engine.state import Rules
from pmda_ros.search.planners.voot import edge_to_repeat, repeating_rules
from pmda_ros.search.problem import Problem
from pmda_ros.search.settings import SearchSettings
from pmda_ros.search.tree.descent import simulate
from pmda_ros.search.tree.nodes import NONE, best_edge

USUAL_EXPLORATION = {LOGARITHMIC: 0.5, POLYNOMIAL: 0.3, NO_NOISE: 0.0}
LEAST_TRUSTED_VISITS = 16  # of a cell that the plan is taken from


def new_hoot(problem: Problem, settings: SearchSettings, seed: int) -> CellSearch:
    search = _new_search(problem, settings, seed, LOGARITHMIC, {"power": 1.0, "recommend": most_visited_cell.address})
    # Truncated HOO: cells are split until their width ** beta is 1 / sqrt(visits).
    search.levels_per_doubling = len(search.axes) / (2 * settings.beta)
    return search


def new_poly_hoot(problem: Problem, settings: SearchSettings, seed: int) -> CellSearch:
    power = settings.power or 1.0
    rules = {"power": power, "running_mean": power > 1, "recommend": most_visited_cell.address}
    search = _new_search(problem, settings, seed, POLYNOMIAL, rules)
    search.level_cap = settings.cell_levels
    return search


def new_doot(problem: Problem, settings: SearchSettings, seed: int) -> CellSearch:
    return _new_search(problem, settings, seed, NO_NOISE, {})


def _new_search(problem: Problem, settings: SearchSettings, seed: int, rule: int, own: dict[str, Any]) -> CellSearch:
    warm = settings.variant == "warm"
    greedy = warm and not problem.stochastic
    axes = len(problem.low) + (warm and not greedy)
    widths = 0.5 ** (np.arange(MOST_HALVINGS * axes + 1) / axes)
    appraise = 0 if greedy else appraise_cells.address
    if greedy or rule == NO_NOISE:
        fields = repeating_rules(problem, settings, select_by_cells, appraise=appraise)
    else:
        fields = {"rules": Rules(iterate=simulate.address, select=select_by_cells.address, appraise=appraise, **own)}
    return CellSearch(
        rule=rule,
        exploration=USUAL_EXPLORATION[rule] if settings.exploration is None else settings.exploration,
        visits_exponent=settings.visits_exponent,
        count_exponent=settings.count_exponent,
        level_bonus=settings.cell_bonus * widths**settings.beta,
        centred=settings.cell_point == "centre",
        axes=np.random.default_rng(seed).permutation(axes),
        corner=np.zeros(axes),
        width=np.zeros(axes),
        **fields,
    )


@Callback
def select_by_cells(search: CellSearch, node: int, depth: int) -> int:
    tree, cells = search.tree, search.cells
    whole, edge, level_cap = outermost_cell(search, node, depth), NONE, math.inf
    if search.greedy:
        # Mirrored perturbations and iLQR's steps lie outside the partition, and may be the best.
        edge = edge_to_repeat(search, node, depth, best_edge(tree, node, False), 0)
    elif search.rule == NO_NOISE:
        best, feasible = (NONE, 0) if whole == NONE else (cells.top[whole], cells.feasible[whole])
        cells.latest[node] = edge = edge_to_repeat(search, node, depth, best, feasible)
    else:
        level_cap = search.level_cap + search.levels_per_doubling * math.log2(tree.visits[node] + 1.0)
    return choose_cell(search, node, depth, whole, level_cap) if edge == NONE else edge


@Callback
def most_visited_cell(search: CellSearch, node: int, depth: int) -> int:
    """HOO spreads its visits over neighbouring actions: follow the busier halves, and take the best action there."""
    cells, cell = search.cells, search.tree.mark[node] - 1
    if cell == NONE:
        return best_edge(search.tree, node, True)
    outermost_cell(search, node, depth)
    while True:
        busier, most = NONE, LEAST_TRUSTED_VISITS - 1
        for half in cells.halves[cell]:
            if half != NONE and cells.top[half] != NONE and cells.visits[half] > most:
                busier, most = half, cells.visits[half]
        if busier == NONE:
            return int(cells.top[cell])
        cell = busier
