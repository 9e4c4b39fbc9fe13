"""A binary partition of the actions at each node, with the upper bounds of HOO or DOO on its cells.

A cell is the edge whose action was drawn in it. It sums up the cells inside it, so choosing a cell and recording
a return each take one walk between the node's whole box and a leaf.
"""

import math

import numpy as np

from pmda_ros.native.basics import fill
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import IntMatrix, Ints, Record, Vector
from pmda_ros.native.stream import below, uniform
from pmda_ros.search.local.perturbation import LEAST_UNADAPTED_RADIUS
from pmda_ros.search.planners.voot import RepeatingSearch
from pmda_ros.search.problem import FEASIBILITY_DRAWS, INFEASIBLE, passing_part
from pmda_ros.search.tree.backup import power_mean
from pmda_ros.search.tree.edges import add_perturbed_edge, draw_radius
from pmda_ros.search.tree.nodes import DEAD, NONE, add_edge

LOGARITHMIC, POLYNOMIAL, NO_NOISE = range(3)  # the bounds of HOO, of POLY-HOOT's HOO, and of DOO
MOST_HALVINGS = 24  # of one axis


class Cells(Record):
    """Indexed by edge. A node's `mark` is one more than its outermost cell."""

    halves: IntMatrix  # (edges, 2): the lower and the upper one, or NONE
    parent: Ints
    level: Ints
    visits: Ints  # of all the edges inside, as are the next three
    total: Vector  # values times visits; a dead edge counts as one visit with the lowest return
    feasible: Ints
    top: Ints  # the living edge with the highest value, or NONE
    bound: Vector  # the B-value
    latest: Ints  # by node: the cell that it chose last


def new_cells(capacity: int) -> Cells:
    return Cells(
        halves=np.zeros((capacity, 2), np.int64),
        **{name: np.zeros(capacity) for name in ("total", "bound")},
        **{name: np.zeros(capacity, np.int64) for name in ("parent", "level", "visits", "feasible", "top", "latest")},
    )


class CellSearch(RepeatingSearch):
    cells: Cells
    rule: int
    exploration: float
    visits_exponent: float
    count_exponent: float
    level_bonus: Vector  # by level: how much better than its value the rest of a cell may be
    level_cap: int  # where HOO takes a cell's action again rather than split the cell
    levels_per_doubling: float  # of a node's visits, where the cap grows with them
    centred: bool  # a cell's action is its centre, not a random point
    axes: Ints  # the order of splitting. Warm under noise, a last axis holds the radius
    corner: Vector  # scratch: the chosen cell, in the unit box
    width: Vector


@compiled
def _sum_up(search: CellSearch, node: int, depth: int, cell: int) -> None:
    tree, cells = search.tree, search.cells
    spread = search.highest[depth] - search.lowest[depth]
    visits, value, top = tree.edge_visits[cell], tree.edge_value[cell], cell
    if value == DEAD or visits == 0:
        visits, value, top = 1, search.lowest[depth] if spread >= 0.0 else 0.0, NONE
    total, feasible = visits * value, int(tree.status[tree.child[cell]] < INFEASIBLE)
    inner_bound, missing = DEAD, 0
    for side in range(2):
        half = cells.halves[cell, side]
        if half == NONE:
            inner_bound, missing = math.inf, missing + 1
            continue
        visits, total = visits + cells.visits[half], total + cells.total[half]
        feasible, inner_bound = feasible + cells.feasible[half], max(inner_bound, cells.bound[half])
        rival = cells.top[half]
        if rival != NONE and (top == NONE or tree.edge_value[rival] > tree.edge_value[top]):
            top = rival
    cells.visits[cell], cells.total[cell], cells.feasible[cell], cells.top[cell] = visits, total, feasible, top
    finest = len(search.level_bonus) - 1
    scale, bonus = spread if spread > 0.0 else 1.0, search.level_bonus[min(cells.level[cell], finest)]
    if search.rule == NO_NOISE:
        own_bound = value + scale * bonus if cells.level[cell] < finest else DEAD
        cells.bound[cell] = own_bound if missing == 2 else inner_bound
        return
    if search.rule == POLYNOMIAL:
        doubt = math.pow(tree.visits[node], search.visits_exponent) / math.pow(visits, search.count_exponent)
    else:
        doubt = math.sqrt(math.log(tree.visits[node] + 1.0) / visits)
    cells.bound[cell] = min(total / visits + scale * (bonus + search.exploration * doubt), inner_bound)


@compiled
def _sum_up_latest(search: CellSearch, node: int, depth: int) -> None:
    cell = search.cells.latest[node]
    while cell != NONE:
        _sum_up(search, node, depth, cell)
        cell = search.cells.parent[cell]


@compiled
def _link(search: CellSearch, node: int, cell: int, parent: int, side: int) -> None:
    cells = search.cells
    cells.halves[cell, 0] = cells.halves[cell, 1] = NONE
    cells.parent[cell], cells.latest[node] = parent, cell
    if parent == NONE:
        cells.level[cell], search.tree.mark[node] = 0, cell + 1
    else:
        cells.level[cell], cells.halves[parent, side] = cells.level[parent] + 1, cell


@compiled
def outermost_cell(search: CellSearch, node: int, depth: int) -> int:
    """Bring the node's cells up to date and return the one that holds them all, or NONE."""
    tree = search.tree
    if tree.edge_count[node] == 0:
        return NONE
    adopts = tree.mark[node] == 0  # an edge of the warm start or of a rollout
    if adopts:
        _link(search, node, tree.newest_edge[node], NONE, 0)
    latest = search.cells.latest[node]
    if adopts or search.greedy or tree.edge_value[latest] == DEAD or tree.edge_visits[latest] == 0:
        _sum_up_latest(search, node, depth)  # otherwise `appraise_cells` has
    if not search.greedy and tree.visits[node] & (tree.visits[node] - 1) == 0:
        # Every bound depends on the node's visits and the range of returns; renewing all at doublings is enough.
        cell = tree.newest_edge[node]
        while cell != NONE:
            _sum_up(search, node, depth, cell)
            cell = tree.older_edge[cell]
    return int(tree.mark[node] - 1)


@compiled
def _share(search: CellSearch, axis: int, centred: bool) -> float:
    return float(search.corner[axis] + search.width[axis] * (0.5 if centred else uniform(search.stream)))


@compiled
def _add_point(search: CellSearch, node: int, depth: int) -> int:
    """Add an action from the chosen cell: a place in the box, or the direction of a perturbation."""
    tree, problem, size = search.tree, search.problem, len(search.problem.low)
    if depth < search.nominal_length:
        radius = draw_radius(search, depth)
        if len(search.axes) > size:
            radius = math.pow(LEAST_UNADAPTED_RADIUS, _share(search, size, search.centred))
        for axis in range(size):
            search.point[axis] = _share(search, axis, search.centred)
        return add_perturbed_edge(search, node, depth, radius, True)
    edge, passing = add_edge(tree, node), 0
    for draw in range(FEASIBILITY_DRAWS):
        for axis in range(passing, size):
            share = _share(search, axis, search.centred and draw == 0)
            tree.action[edge, axis] = problem.low[axis] + share * (problem.high[axis] - problem.low[axis])
        passing = passing_part(problem, tree.state[node], tree.action[edge], depth)
        if passing == size:
            break
    return edge


@compiled
def choose_cell(search: CellSearch, node: int, depth: int, cell: int, level_cap: float) -> int:
    """Follow the higher bounds from `cell` to an empty half and add its action, or to a sound cell at the cap."""
    tree, cells = search.tree, search.cells
    fill(search.corner, 0.0)
    fill(search.width, 1.0)
    parent, side = NONE, 0
    while cell != NONE:
        level, lower, upper = cells.level[cell], cells.halves[cell, 0], cells.halves[cell, 1]
        if level >= level_cap and tree.edge_value[cell] > DEAD and tree.status[tree.child[cell]] != INFEASIBLE:
            cells.latest[node] = cell
            return cell
        if lower == NONE or upper == NONE:
            side = below(search.stream, 2) if lower == upper else int(upper == NONE)
        elif cells.bound[lower] == cells.bound[upper]:
            side = int(cells.visits[upper] < cells.visits[lower])
        else:
            side = int(cells.bound[upper] > cells.bound[lower])
        axis = search.axes[(node + level) % len(search.axes)]
        search.width[axis] *= 0.5
        search.corner[axis] += side * search.width[axis]
        parent, cell = cell, cells.halves[cell, side]
    edge = _add_point(search, node, depth)
    _link(search, node, edge, parent, side)
    return edge


@Callback
def appraise_cells(search: CellSearch, node: int, depth: int) -> float:
    """Record the return of the node's latest choice. The mean and the maximum then need no pass over its edges."""
    tree, cells, whole = search.tree, search.cells, search.tree.mark[node] - 1
    if whole != NONE:
        _sum_up_latest(search, node, depth)
        if search.rules.power == 1.0:
            return float(cells.total[whole] / cells.visits[whole])
        if search.rules.power == math.inf and cells.top[whole] != NONE:
            return float(tree.edge_value[cells.top[whole]])
    return power_mean(tree, node, search.rules.power, search.lowest[depth])
