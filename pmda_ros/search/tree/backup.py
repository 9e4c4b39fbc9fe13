"""Value estimates: how returns travel up the tree."""

import math

from pmda_ros.native.jit import compiled
from pmda_ros.search.tree.nodes import DEAD, NONE, Tree


@compiled
def power_mean(tree: Tree, node: int, power: float, floor: float) -> float:
    """Return eq. 4 over the node's living edges, weighted by their visits. An infinite power is the maximum.

    The mean needs values >= 0, so it is taken of (value - floor), scaled to at most 1 against overflow.
    """
    top = DEAD
    edge = tree.newest_edge[node]
    while edge != NONE:
        if tree.edge_visits[edge] > 0 and tree.edge_value[edge] > DEAD:
            top, floor = max(top, tree.edge_value[edge]), min(floor, tree.edge_value[edge])
        edge = tree.older_edge[edge]
    if power == math.inf or top <= floor:
        return top
    total, visits = 0.0, 0
    edge = tree.newest_edge[node]
    while edge != NONE:
        if tree.edge_visits[edge] > 0 and tree.edge_value[edge] > DEAD:
            share = (tree.edge_value[edge] - floor) / (top - floor)
            total += tree.edge_visits[edge] * (share * share if power == 2.0 else math.pow(share, power))
            visits += tree.edge_visits[edge]
        edge = tree.older_edge[edge]
    return floor + (top - floor) * math.pow(total / visits, 1.0 / power)


@compiled
def expected_return(tree: Tree, edge: int, discount: float) -> float:
    """Return the mean over the edge's successors, each weighted by its visits."""
    total, visits = 0.0, 0
    child = tree.child[edge]
    while child != NONE:
        total += tree.visits[child] * (tree.reward[child] + discount * tree.value[child])
        visits += tree.visits[child]
        child = tree.sibling[child]
    return total / visits
