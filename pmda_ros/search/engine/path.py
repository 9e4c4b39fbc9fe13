"""One path from the start state: a rollout in flight, or the best found."""

import math

import numpy as np

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.search.problem import INFEASIBLE


class Path(Record):
    length: int  # actions taken, an infeasible last one included
    status: int  # of the last step
    value: float  # the discounted return; -inf for no path
    actions: Matrix  # (depth, action size)
    states: Matrix  # (depth + 1, state size); row k is the state before action k
    rewards: Vector  # (depth,)
    in_tree: int  # how many of the actions are edges of the tree
    edges: Ints  # (depth,)
    nodes: Ints  # (depth + 1,)


def new_path(depth: int, state_size: int, action_size: int) -> Path:
    return Path(
        value=-math.inf,
        actions=np.zeros((depth, action_size)),
        states=np.zeros((depth + 1, state_size)),
        rewards=np.zeros(depth),
        edges=np.zeros(depth, np.int64),
        nodes=np.zeros(depth + 1, np.int64),
    )


@compiled
def feasible_length(path: Path) -> int:
    return path.length - 1 if path.status == INFEASIBLE else path.length


@compiled
def reach(path: Path) -> int:
    return feasible_length(path) if path.status == INFEASIBLE else len(path.rewards)


@compiled
def is_better(path: Path, other: Path) -> bool:
    """A path that gets further before an infeasible action wins; otherwise the higher value does."""
    if other.value == -math.inf or path.value == -math.inf:
        return path.value > other.value
    return (reach(path), path.value) > (reach(other), other.value)


@compiled
def return_between(path: Path, first: int, last: int, discount: float) -> float:
    """Return the rewards of actions first .. last - 1, discounted to the first."""
    total = 0.0
    for depth in range(last - 1, first - 1, -1):
        total = path.rewards[depth] + discount * total
    return total


@compiled
def copy_path(target: Path, source: Path) -> None:
    target.length, target.status, target.value = source.length, source.status, source.value
    target.in_tree = source.in_tree
    target.nodes[0] = source.nodes[0]
    copy(target.states[0], source.states[0])
    for depth in range(source.length):
        copy(target.actions[depth], source.actions[depth])
        copy(target.states[depth + 1], source.states[depth + 1])
        target.rewards[depth] = source.rewards[depth]
        target.edges[depth], target.nodes[depth + 1] = source.edges[depth], source.nodes[depth + 1]
