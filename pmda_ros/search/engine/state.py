"""All that one worker's search holds. A planner subclasses Search with its own fields and rules."""

from pmda_ros.native.jit import by_address
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.native.stream import Stream
from pmda_ros.search.engine.path import Path
from pmda_ros.search.local.perturbation import Perturbation
from pmda_ros.search.problem import Problem
from pmda_ros.search.tree.nodes import Tree

# How the plan is taken from a finished search.
BEST_PATH, MOST_VISITED, HIGHEST_VALUE, NOMINAL = range(4)


class SharedIncumbent(Record):
    """Where workers show each other their best path."""

    lock: Ints  # (1,)
    path: Path


class Rules(Record):
    """What tells one planner from another. The first six are addresses of Callbacks."""

    iterate: int  # one simulation
    select: int  # the edge to take from a node; for planners that grow the tree
    restart: int  # optional: called when the tree or the search starts afresh
    conclude: int  # optional: called before the plan is taken
    appraise: int  # optional: a node's value after a visit, in place of a power mean over all its edges
    recommend: int  # optional, as `select`: the most visited edge, where neighbours share their visits
    keeps_rollouts: bool  # every rollout joins the tree
    power: float  # of the backup
    running_mean: bool  # edges average the values that passed through them, rather than take the latest
    successor_scale: float  # a stochastic edge has at most scale * visits ** exponent successors
    successor_exponent: float
    drop_margin: float
    choice: int


class SearchBudget(Record):
    """The limits of one search, and how far it has got."""

    deadline: float
    step_limit: int
    simulation_limit: int
    pause_at: int  # steps after which to return, so that workers can merge
    shares: bool  # merge through the incumbent after every simulation

    simulations: int
    idle: int  # simulations that needed no step; each is charged one, so that a step budget ends
    began: float  # on the monotonic clock
    first_steps: int  # of the first simulation
    longest_steps: int  # of one simulation
    longest_seconds: float
    in_flight: bool
    started: bool
    finished: bool


class Search(Record):
    problem: Problem
    rules: Rules
    budget: SearchBudget
    stream: Stream
    tree: Tree
    rollout: Path  # in flight
    best: Path
    incumbent: SharedIncumbent
    perturbation: Perturbation
    warm: bool
    greedy: bool  # warm on a deterministic Problem: the nominal actions follow the best path
    nominal: Matrix  # (depth, action size): the actions that warm searches stay near and roll out
    nominal_length: int  # its valid rows; later actions are drawn at random
    point: Vector  # scratch (action size,), for a planner's next point
    lowest: Vector  # (depth + 1,): the range of the returns seen from each depth
    highest: Vector


@by_address
def call_refine(address: int, problem: Problem, search: Search) -> None: ...


@by_address
def call_select(address: int, search: Search, node: int, depth: int) -> int:
    """Return an edge of the node, which may be new, or NONE if all are dead."""
    raise NotImplementedError


@by_address
def call_appraise(address: int, search: Search, node: int, depth: int) -> float:
    raise NotImplementedError


@by_address
def call_hook(address: int, search: Search) -> None: ...
