"""All that one worker's search holds. A planner subclasses Search with its own fields and rules."""

from pmda_ros.mpc.ilqr.schedule import Guide
from pmda_ros.native.jit import by_address
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.native.stream import Stream
from pmda_ros.search.engine.path import Path
from pmda_ros.search.local.perturbation import Moves
from pmda_ros.search.problem import Problem
from pmda_ros.search.tree.nodes import Tree

# How the plan is taken from a finished search.
BEST_PATH, MOST_VISITED, HIGHEST_VALUE, CENTRE = range(4)


class Board(Record):
    """Where workers show each other their best path."""

    lock: Ints  # (1,)
    path: Path


class Search(Record):
    problem: Problem
    stream: Stream
    tree: Tree
    trial: Path
    best: Path
    moves: Moves
    guide: Guide
    board: Board

    centre: Matrix  # (depth, action size): the plan that warm searches stay near and roll out
    centre_length: int  # its valid rows; later actions are drawn at random
    lowest: Vector  # (depth + 1,): the range of the returns seen from each depth
    highest: Vector

    # The planner's rules.
    iterate: int  # address: one simulation
    select: int  # address: the edge to take from a node; for planners that grow the tree
    restart: int  # address, optional: called when the tree or the search starts afresh
    conclude: int  # address, optional: called before the plan is taken
    appraise: int  # address, optional: a node's value after a visit, in place of a power mean over all its edges
    recommend: int  # address, optional, as `select`: the most visited edge, where neighbours share their visits
    warm: bool
    greedy: bool  # warm on a deterministic Problem: the centre follows the best path
    keeps_rollouts: bool  # every rollout joins the tree
    power: float  # of the backup
    running_mean: bool  # edges average the values that passed through them, rather than take the latest
    successor_scale: float  # a stochastic edge has at most scale * visits ** exponent successors
    successor_exponent: float
    drop_margin: float
    choice: int

    # The budget and the progress of the search.
    deadline: float
    step_limit: int
    simulation_limit: int
    pause_at: int  # steps after which to return, so that workers can merge
    shares: bool  # merge through the board after every simulation
    simulations: int
    idle: int  # simulations that needed no step; each is charged one, so that a step budget ends
    began: float  # on the monotonic clock
    first_steps: int  # of the first simulation
    longest_steps: int  # of one simulation
    longest_seconds: float
    in_flight: bool
    started: bool
    finished: bool


@by_address
def call_iterate(address: int, search: Search) -> None:
    raise NotImplementedError


@by_address
def call_select(address: int, search: Search, node: int, depth: int) -> int:
    """Return an edge of the node, which may be new, or NONE if all are dead."""
    raise NotImplementedError


@by_address
def call_appraise(address: int, search: Search, node: int, depth: int) -> float:
    raise NotImplementedError


@by_address
def call_hook(address: int, search: Search) -> None:
    raise NotImplementedError
