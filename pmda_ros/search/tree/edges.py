"""New edges. A planner says where; the edge is made here."""

import math

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import compiled
from pmda_ros.search.engine.state import Search
from pmda_ros.search.local.perturbation import begin_perturbation, extend_perturbation, goes_wide
from pmda_ros.search.problem import displace, repair
from pmda_ros.search.tree.nodes import add_edge


@compiled
def add_nominal_edge(search: Search, node: int, depth: int) -> int:
    edge = add_edge(search.tree, node)
    copy(search.tree.action[edge], search.nominal[depth])
    return edge


@compiled
def add_edge_at_point(search: Search, node: int, depth: int) -> int:
    """Add the action that `search.point` stands for in the unit box, or a feasible one in its place."""
    problem, edge = search.problem, add_edge(search.tree, node)
    action = search.tree.action[edge]
    for axis in range(len(action)):
        action[axis] = problem.low[axis] + search.point[axis] * (problem.high[axis] - problem.low[axis])
    repair(problem, search.stream, search.tree.state[node], depth, action)
    return edge


@compiled
def draw_radius(search: Search, depth: int) -> float:
    """Begin a perturbation, which may be a wide one."""
    return begin_perturbation(search.perturbation, search.stream, depth, goes_wide(search.perturbation, search.stream))


@compiled
def add_offset_edge(search: Search, node: int, depth: int) -> int:
    edge = add_edge(search.tree, node)
    displace(search.problem, search.nominal[depth], search.perturbation.offset[depth], search.tree.action[edge])
    return edge


@compiled
def add_perturbed_edge(search: Search, node: int, depth: int, radius: float, in_unit_box: bool) -> int:
    """Finish a perturbation in the direction of `search.point`: a point of the unit box, or else a normal draw."""
    point, offset = search.point, search.perturbation.offset[depth]
    for axis in range(len(point)):
        # Either way, the radius is the standard deviation.
        offset[axis] = radius * math.sqrt(3.0) * (2.0 * point[axis] - 1.0) if in_unit_box else radius * point[axis]
    extend_perturbation(search.perturbation, search.stream, radius)
    return add_offset_edge(search, node, depth)
