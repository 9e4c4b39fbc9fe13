"""The search tree, as preallocated arrays. Nodes are states; edges are actions; both hang in linked lists."""

import math

import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.search.problem import DIVERGED

MOST_TREE_BYTES = 2 * 2**30
ROOT = 0
NONE = -1
DEAD = -math.inf  # the value of an edge that led to a failed simulation; no rule selects it again


class Tree(Record):
    nodes: int  # in use
    state: Matrix  # (nodes, state size)
    reward: Vector  # of the step into the node
    status: Ints  # of that step
    visits: Ints
    value: Vector
    newest_edge: Ints
    edge_count: Ints
    sibling: Ints  # the next older successor of the same edge
    mark: Ints  # the planner's own number for the node; 0 when new

    edges: int  # in use
    action: Matrix  # (edges, action size)
    edge_visits: Ints
    edge_value: Vector
    older_edge: Ints  # of the same node
    child: Ints  # the newest successor
    child_count: Ints


def bytes_per_node(state_size: int, action_size: int) -> int:
    return 8 * (state_size + action_size + 13)


def check_tree_memory(nodes: int, state_size: int, action_size: int) -> None:
    needed = nodes * bytes_per_node(state_size, action_size)
    if needed > MOST_TREE_BYTES:
        raise InputError(
            f"planner.tree_nodes: {nodes} nodes need {needed >> 20} MB; "
            f"the limit is {MOST_TREE_BYTES >> 20} MB per thread"
        )


def new_tree(capacity: int, state_size: int, action_size: int) -> Tree:
    counters = ("status", "visits", "newest_edge", "edge_count", "sibling", "mark")
    edge_counters = ("edge_visits", "older_edge", "child", "child_count")
    return Tree(
        state=np.zeros((capacity, state_size)),
        action=np.zeros((capacity, action_size)),
        **{name: np.zeros(capacity) for name in ("reward", "value", "edge_value")},
        **{name: np.zeros(capacity, np.int64) for name in counters + edge_counters},
    )


@compiled
def room_left(tree: Tree) -> int:
    return len(tree.value) - max(tree.nodes, tree.edges)


@compiled
def add_node(tree: Tree, edge: int) -> int:
    """Add a successor of `edge`. It counts as diverged until a step says otherwise, since a step may never return."""
    node = tree.nodes
    tree.nodes += 1
    tree.status[node] = DIVERGED
    tree.reward[node] = tree.value[node] = 0.0
    tree.visits[node] = tree.edge_count[node] = tree.mark[node] = 0
    tree.newest_edge[node] = tree.sibling[node] = NONE
    if edge != NONE:
        tree.sibling[node] = tree.child[edge]
        tree.child[edge] = node
        tree.child_count[edge] += 1
    return node


@compiled
def add_edge(tree: Tree, node: int) -> int:
    """Add an edge to `node`; the caller fills in its action."""
    edge = tree.edges
    tree.edges += 1
    tree.edge_value[edge] = 0.0
    tree.edge_visits[edge] = tree.child_count[edge] = 0
    tree.child[edge] = NONE
    tree.older_edge[edge] = tree.newest_edge[node]
    tree.newest_edge[node] = edge
    tree.edge_count[node] += 1
    return edge


@compiled
def best_edge(tree: Tree, node: int, by_visits: bool) -> int:
    """Return the living edge with the highest value, or with the most visits and then the highest value."""
    best, best_rank = NONE, (0, DEAD)
    edge = tree.newest_edge[node]
    while edge != NONE:
        rank = (tree.edge_visits[edge] if by_visits else 0, tree.edge_value[edge])
        if tree.edge_visits[edge] > 0 and tree.edge_value[edge] > DEAD and rank >= best_rank:
            best, best_rank = edge, rank
        edge = tree.older_edge[edge]
    return best


@compiled
def child_by_visits(tree: Tree, edge: int, most: bool) -> int:
    chosen = child = tree.child[edge]
    while child != NONE:
        if (tree.visits[child] > tree.visits[chosen]) == most:
            chosen = child
        child = tree.sibling[child]
    return int(chosen)
